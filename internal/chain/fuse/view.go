package fuse

import (
	_ "embed"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

//go:embed view.cl
var viewSource string

func (l *layout) hasViews() bool {
	return slices.ContainsFunc(l.sources, func(s *source) bool { return s.view != nil })
}

// Reads returns the part of source i that a launch on a part of the output reads.
func (k *Kernel) Reads(i int, part image.Rectangle) image.Rectangle {
	if s := k.layout.sources[i]; s.view != nil {
		return s.view.Reads(part, s.bounds)
	}
	return part
}

// viewArguments names the kernel's arguments for a source's view, if it has one.
func viewArguments(s *source) (names []string) {
	for _, name := range []string{"width", "height", "left", "top", "step_y"} {
		if s.view != nil {
			names = append(names, fmt.Sprintf("src%d_%s", s.index, name))
		}
	}
	return names
}

// viewValues returns those arguments, for a part of the output and one of the source.
func viewValues(v *graph.View, out, src image.Rectangle) []any {
	origin := v.At(out.Min).Sub(src.Min)
	return []any{src.Dx(), src.Dy(), origin.X, origin.Y, v.Step.Y}
}

func (k *Kernel) writeView(c *code, s *source) {
	c.line("const raster src%d = raster_of(src%[1]d_bytes, src%[1]d_width, src%[1]d_height, %d, %s);", s.index, s.channels, k.target.Format(s.depth))
	c.line("const view view%d = {src%[1]d_left, src%[1]d_top, %d, src%[1]d_step_y, %[3]t, (int2)(width, height)};", s.index, s.view.Step.X, s.view.Blank)
}
