package imageops

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/local"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// CLAHE returns the stage that raises local contrast, as OpenCV's does. Each of tiles × tiles parts
// of the picture is equalised, with no level counting for more than limit times the average, and a
// pixel blends the four nearest results. 8-bit pictures have 256 levels, and others 65536 from 0 to 1.
// Red, green and blue all change by as much as their [Luminance] does.
func CLAHE(tiles int, limit float64) Stage {
	return call(claheSpec).With("tiles", float64(tiles)).With("limit", limit)
}

var claheSpec = stage.Register(&stage.Spec{
	Name: "clahe", Kind: stage.WholeImage,
	NeedsFractions: func(stage.Call) bool { return true },
	Help:           "local contrast: equalize the grey or the luminance of each tile, within a limit",
	Params: []stage.Param{
		{Name: "tiles", Type: stage.Integer, Min: 1, Max: 64, Default: 8, Help: "how many there are across, and down"},
		{Name: "limit", Max: graph.HistogramLevels, Default: 2, Help: "about the most that contrast is multiplied by; 0 for no limit"},
	},
	Build: func(c stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in, as := nodes[0], dtype.Uint16
		if err := cmp.Or(needPicture(in), needFractions(in)); err != nil {
			return nil, err
		}
		if in.Type == dtype.Uint8 {
			as = in.Type
		}
		h := local.CLAHE{Tiles: c.Int("tiles"), Bins: int(as.FullScale()) + 1}
		h.Share = uint64(math.Ceil(min(cmp.Or(c.Number("limit")/float64(h.Bins), 1), 1) * (1 << 32)))
		if tile := h.Tile(image.Pt(in.Width, in.Height)); int64(tile.X)*int64(tile.Y) > math.MaxInt32 {
			return nil, fmt.Errorf("%w: past the limit of 2³¹ pixels in a tile; take more tiles", ErrShape)
		}
		grey := luminanceOf(in)
		if in.Gaps {
			grey = inFloats(grey)
		} else {
			grey = inLevels(grey, as)
		}
		equalized := grey.Alone(graph.Kernel{Name: "clahe", Params: h}, func(m ...graph.Image) graph.Image { return m[0].MapColour(claheOp(h)) })
		equalized.Span, equalized.Discrete = graph.Span{High: 1}, true
		return asFractions(withNewLuminance(in, grey, equalized)), nil
	},
})

func claheOp(h local.CLAHE) *graph.Op {
	return &graph.Op{Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
		out := env.Like(in[0])
		return out, h.Equalize(env.Context, image.Pt(out.Width, out.Height),
			func(y int, row []float32) { copy(row, in[0].Row(y)) }, func(y int, row []float32) { copy(out.Row(y), row) })
	}}
}

// withNewLuminance returns an image whose grey or luminance has gone from before to after.
func withNewLuminance(in, before, after *graph.Node) *graph.Node {
	if in.Channels == 1 {
		return after
	}
	join := func(name string, f func(a, b float32) float32) *graph.Op {
		return &graph.Op{Func: graph.Func{Name: "stage_" + name, Source: branchSource}, Row: eachPair(f)}
	}
	change := combined(after, before, join("sub", func(a, b float32) float32 { return a - b }))
	return withLuminance(in, join("add", func(a, b float32) float32 { return a + b }), change)
}
