package imageops

import (
	"cmp"
	_ "embed"
	"fmt"
	"image"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Over returns the stage that lays the result of chain, of any size, on the image so far by its
// alpha: Over(-20, -20, Picture("logo.png", logo)). x and y are the pixels between their left
// and top edges, or if negative between their right and bottom ones. What sticks out is cut off.
// The picture is converted to the image's [Profile]. The other parameter is "opacity". See [Mul] for chain.
func Over(x, y int, chain ...Stage) Stage {
	return branch(overSpec, chain).With("x", float64(x)).With("y", float64(y))
}

//go:embed over.cl
var overSource string

// smallShare is the part of the image below which a picture is laid on a copy, in place of a blend of every pixel.
const smallShare = 4

var overSpec = stage.Register(&stage.Spec{
	Name: "over", Kind: stage.Branch, Overlays: true,
	Help: "lay the bracketed picture, of any size, on top by its alpha: over:-20:-20(file:logo.png)",
	Params: []stage.Param{
		{Name: "x", Type: stage.Integer, Min: -maxSide, Max: maxSide, Help: "pixels from the left edge; if negative, or -0, from the right"},
		{Name: "y", Type: stage.Integer, Min: -maxSide, Max: maxSide, Help: "likewise from the top, or the bottom"},
		{Name: "opacity", Max: 1, Default: 1, Help: "a factor for its alpha"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		below, above := in[0], in[1]
		if err := checkOver(below, above); err != nil {
			return nil, err
		}
		corner := func(name string, room int) int {
			if math.Signbit(c.Number(name)) {
				return room + c.Int(name)
			}
			return c.Int(name)
		}
		view := graph.From(image.Pt(-corner("x", below.Width-above.Width), -corner("y", below.Height-above.Height)))
		view.Blank = true
		o := graph.Overlay{View: view, Source: overSource, Opacity: c.Float("opacity"), Opaque: highestAlpha(below)}
		if above.Alpha {
			o.Opacity /= highestAlpha(above)
		}
		above, err := above.InUnitsOf(below)
		if err != nil {
			return nil, err
		}
		if above, err = inColoursOf(above, below, below.Colours() < 3 && above.Colours() < 3); err != nil {
			return nil, err
		}
		out := below.Through(view, above, laidOver(o, above)).As(graph.Averages)
		out.Channels += max(above.Colours()-(below.Colours()-1|1), 0)
		out.Span, out.Fills = below.Span.With(above.Span.Low, above.Span.High), true
		overlap := view.Shows(below.Bounds()).Intersect(above.Bounds()).Size()
		if smallShare*overlap.X*overlap.Y <= below.Width*below.Height && out.Channels == below.Channels && below.Colours()%2 == 1 && !above.Gaps {
			out.Kernel = &graph.Kernel{Name: "overlay", Params: o, AsStored: true}
		}
		return out, nil
	},
})

func checkOver(below, above *graph.Node) error {
	switch {
	case below.Slices != above.Slices:
		return checkPair(below, above)
	case above.Colours()%2 == 0:
		return fmt.Errorf("%w: the bracketed picture must be grey or RGB, and has %d channels without alpha", ErrShape, above.Channels)
	}
	return nil
}

// highestAlpha returns the alpha of an opaque pixel, as a node's planes hold it.
func highestAlpha(n *graph.Node) float32 {
	if _, most := n.Type.Range(); n.Type.IsCounts() {
		return float32(most)
	}
	return 1
}

// laidOver returns the arithmetic of over.cl. A band that follows the colours stays as it is.
func laidOver(o graph.Overlay, top *graph.Node) func(...graph.Image) graph.Image {
	op := func(name string, arg float32, f func(a, b float32) float32) *graph.Op {
		return &graph.Op{Func: graph.Func{Name: name, Source: overSource}, Args: []float32{arg}, Row: eachPair(f)}
	}
	coverOp := op("stage_over_cover", o.Opacity, func(alpha, inside float32) float32 {
		if inside == 0 {
			return 0
		}
		return fmin(fmax(alpha*o.Opacity, 0), 1)
	})
	alphaOp := op("stage_over_alpha", o.Opaque, func(below, cover float32) float32 { return below + cover*(o.Opaque-below) })
	shareOp := op("stage_over_share", o.Opaque, func(cover, alpha float32) float32 {
		if cover > 0 {
			return fmin(cover*o.Opaque/alpha, 1)
		}
		return 0
	})
	shareOp.Rounding = graph.Rounding{Gain: steep} // where both are faint
	mixOp := &graph.Op{Func: graph.Func{Name: "stage_over", Source: overSource}, Row: func(dst []float32, in [][]float32) {
		for x, share := range in[2] {
			switch below, above := in[0][x], in[1][x]; {
			case share <= 0:
				dst[x] = below
			case share >= 1:
				dst[x] = above
			default:
				dst[x] = below + share*(above-below)
			}
		}
	}}
	return func(in ...graph.Image) graph.Image {
		below, above := in[0], in[1]
		share := coverOp.Of(cmp.Or(above.Alpha, above.Inside), above.Inside)
		for _, colour := range above.Colour {
			if top.Gaps {
				share = weightOp.Of(share, top.HasData(colour))
			}
		}
		out := graph.Image{Alpha: below.Alpha}
		if below.Alpha != nil && below.Alpha != graph.Opaque {
			out.Alpha = alphaOp.Of(below.Alpha, share)
			share = shareOp.Of(share, out.Alpha)
		}
		visible, band := below.Visible()
		for c := range max(len(visible), len(above.Colour)) {
			out.Colour = append(out.Colour, mixOp.Of(visible[c%len(visible)], above.Colour[c%len(above.Colour)], share))
		}
		out.Colour = append(out.Colour, band...)
		return out
	}
}
