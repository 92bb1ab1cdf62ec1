package terraincmd

import (
	"cmp"
	"context"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/heightmap"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// outputs are the files that a call writes. Those with no path are not wanted.
type outputs struct {
	out, slope, flow heightmap.File
	preview, normal  picture
	levelRange       []float64 // nil unless given
	directX          bool
}

type picture struct {
	path   string
	format imageio.Format
}

// depths lists what each format can hold, with the default first.
var depths = map[string][]string{
	"png": {"16", "8"}, "r16": {"16"}, "raw": {"16", "8"}, "tiff": {"float", "16", "8"}, "npy": {"float"}, "obj": {"float"},
}

// formatOf returns the format that is given, or else the one of the file's name.
func formatOf(path, given string) string {
	format := strings.ToLower(cmp.Or(given, strings.TrimPrefix(filepath.Ext(path), ".")))
	if format == "tif" {
		return "tiff"
	} else if format == "" && console.IsBareStream(path) {
		return "png"
	}
	return format
}

func (o *outputs) parseOutputs(c *cli.Context) (err error) {
	o.out.Path, o.directX = c.Args().First(), c.Bool("directx")
	o.out.Format = formatOf(o.out.Path, c.String("format"))
	held, known := depths[o.out.Format]
	isEmpty := func(flag string) bool { return c.IsSet(flag) && c.String(flag) == "" }
	switch {
	case o.out.Path == "" || slices.ContainsFunc([]string{"preview", "normal", "slope", "flow", "from"}, isEmpty):
		return work.WrongCall("a file's name is empty")
	case !known:
		return work.WrongCall("cannot save heights as %q: the formats are png, r16, raw, npy, tiff and obj, by OUT's name or by --format", cmp.Or(o.out.Format, o.out.Path))
	case o.directX && !c.IsSet("normal"):
		return work.WrongCall("--directx needs --normal")
	}
	if o.out.Depth = strings.ToLower(cmp.Or(c.String("depth"), held[0])); !slices.Contains(held, o.out.Depth) {
		return work.WrongCall("--depth takes %s for %s, not %q", strings.Join(held, " or "), o.out.Format, o.out.Depth)
	}
	if c.IsSet("range") {
		r, _, ok := console.FiniteNumbers(c.String("range"), ",")
		if !ok || len(r) != 2 || r[0] >= r[1] || math.IsInf(r[1]-r[0], 0) {
			return work.WrongCall("--range takes LO,HI, two finite numbers with the lower first, not %q", c.String("range"))
		}
		o.levelRange = r
	}
	return cmp.Or(o.preview.parse(c, "preview"), o.normal.parse(c, "normal"), parseMap(c, "slope", &o.slope), parseMap(c, "flow", &o.flow))
}

func (p *picture) parse(c *cli.Context, flag string) (err error) {
	if p.path, p.format = c.String(flag), imageio.PNG; p.path == "" || console.IsBareStream(p.path) {
		return nil
	}
	if p.format, err = imageio.FormatOf(p.path); err != nil {
		return work.WrongCall("--%s: %w", flag, err)
	}
	return nil
}

func parseMap(c *cli.Context, flag string, file *heightmap.File) error {
	if file.Path = c.String(flag); file.Path == "" {
		return nil
	}
	file.Format = formatOf(file.Path, "")
	held, known := depths[file.Format]
	if !known || file.Format == "obj" {
		return work.WrongCall("--%s takes a .png, .r16, .raw, .npy or .tif file, not %q", flag, file.Path)
	}
	file.Depth = held[0]
	return nil
}

func (o *outputs) paths() []string {
	return []string{o.out.Path, o.preview.path, o.normal.path, o.slope.Path, o.flow.Path}
}

func (cmd command) checkOutputs(o *outputs, from string) error {
	var files []console.UsedFile
	var streamed []string
	for i, role := range []string{"OUT", "--preview", "--normal", "--slope", "--flow"} {
		if files = append(files, console.FilesAs(role, o.paths()[i])...); cmd.IsStandardOutput(o.paths()[i]) {
			streamed = append(streamed, role)
		}
	}
	if len(streamed) > 1 {
		return work.WrongCall("only one of %s can go to standard output", strings.Join(streamed, " and "))
	}
	err := cmd.KeepApart(files, console.FilesAs("--from", from))
	for _, path := range o.paths() {
		err = cmp.Or(err, console.CheckOutput(path))
	}
	return err
}

// levelRange returns the heights that the file's lowest and highest levels stand for.
func (cmd command) levelRange(job call, lowest, highest float64) [2]float64 {
	switch sea, hasSea := job.Land.SeaLevel(); {
	case !job.out.IsScaled():
		if job.levelRange != nil {
			cmd.Warn("--range has no effect on " + job.out.Format + " with " + job.out.Depth + " heights, which are saved unscaled")
		}
	case job.levelRange != nil:
		return [2]float64(job.levelRange)
	case job.Source != nil && job.Source.Levels > 0 && (job.out.Depth == "16" || job.Source.Levels == math.MaxUint8):
		return [2]float64{0, job.Source.Levels}
	case job.isTile:
		low, high := job.Land.Bounds()
		return [2]float64{float64(low), float64(high)}
	case hasSea && job.sea > 0 && job.sea < 1: // the least range that holds the map, and has the sea at its fraction
		span := max((float64(sea)-lowest)/job.sea, (highest-float64(sea))/(1-job.sea))
		return [2]float64{min(float64(sea)-span*job.sea, lowest), max(float64(sea)+span*(1-job.sea), highest)}
	}
	return [2]float64{lowest, highest}
}

// previewStyle spreads the colours over --range, or else the map's own range.
// Tiles must match, so theirs depend on the amplitude alone, with the coast at 0.
func (job *call) previewStyle(c *cli.Context, lowest, highest float64) heightfile.ReliefStyle {
	style := heightfile.ReliefStyle{Low: lowest, High: highest, Shadows: !job.isTile && !c.Bool("wrap")}
	if job.levelRange != nil {
		style.Low, style.High = job.levelRange[0], job.levelRange[1]
	} else if spread := 2.5 * c.Float64("amplitude"); job.isTile && spread > 0 {
		style.Low, style.High = -heightfile.SeaLevel*spread, (1-heightfile.SeaLevel)*spread
	}
	switch sea, hasSea := job.Land.SeaLevel(); {
	case hasSea:
		style.Sea = new(float64(sea))
	case job.Erodes || job.Source != nil: // whose rivers run to the rim
		style.Sea = new(math.Inf(-1))
	}
	if style.Span, style.Hurst = job.span, 1-c.Float64("roughness"); job.Erodes || job.Shaped || job.Source != nil {
		style.Span, style.Hurst = job.span/5, 1
	}
	return style
}

// saveOthers writes the files besides OUT.
func (cmd command) saveOthers(ctx context.Context, job call, saver heightmap.Saver, m heightmap.Maps, style heightfile.ReliefStyle) error {
	for _, output := range []struct {
		path string
		save func() error
	}{
		{job.slope.Path, func() error { return saver.SaveSlope(ctx, job.slope, m) }},
		{job.flow.Path, func() error { return saver.SaveFlow(ctx, job.flow, m) }},
		{job.normal.path, func() error {
			img, err := heightfile.DrawNormals(ctx, m.Normals, job.Width, job.directX)
			return cmd.savePicture(ctx, job.normal, img, err)
		}},
		{job.preview.path, func() error {
			defer trace.Span(ctx, "preview")()
			img, err := heightfile.DrawRelief(ctx, m.Heights, m.Flow, job.Width, style)
			return cmd.savePicture(ctx, job.preview, img, err)
		}},
	} {
		if output.path == "" {
			continue
		}
		if err := output.save(); err != nil {
			return err
		}
	}
	return nil
}

// savePicture writes a picture, unless drawing it failed.
func (cmd command) savePicture(ctx context.Context, to picture, img *imageops.Image, failure error) error {
	if failure != nil {
		return failure
	}
	return work.WriteWhole(ctx, cmd.Stdout, to.path, func(w io.Writer) error { return imageio.Encode(ctx, w, img, to.format) })
}
