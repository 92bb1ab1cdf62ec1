package imageops

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/local"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Canny returns the stage that makes a mask of edges one pixel wide, as OpenCV's Canny with
// L2gradient. It blurs a picture's luminance by [Gaussian], unless sigma is 0, and finds the ridges
// of [Sobel]'s magnitude. A ridge is an edge as far as it stays above low, if it passes high somewhere.
func Canny(sigma, low, high float64) Stage {
	return call(cannySpec).With("sigma", sigma).With("low", low).With("high", high)
}

var cannySpec = stage.Register(&stage.Spec{
	Name: "canny", Kind: stage.Objects,
	Help: "a mask of thin edges: the ridges of gauss and sobel, with hysteresis",
	Params: []stage.Param{
		{Name: "sigma", Max: maxSigma, Default: 1, Help: "the blur's width in pixels; 0 for none"},
		{Name: "low", Type: stage.Level, Max: largestLevel, Default: 0.1, Help: "an edge goes on while sobel is above it"},
		{Name: "high", Type: stage.Level, Max: largestLevel, Default: 0.2, Help: "an edge must pass it somewhere"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		low, high := c.Level("low", in[0]), c.Level("high", in[0])
		if low > high {
			return nil, fmt.Errorf("%w: low must not be above high", ErrRange)
		}
		if err := needPicture(in[0]); err != nil {
			return nil, err
		}
		grey := luminanceOf(onWhite(in[0]))
		if sigma := c.Number("sigma"); sigma > 0 {
			grey = gaussian(grey, sigma, 3*sigma)
		}
		grey, top := forSlopes(bridged(grey, 2))
		// A level that is meant to be whole must not fall just short of that.
		square := func(level float32) float32 { return level * top * level * top * (1 + 0x1p-22) }
		return edges(grey, local.Canny{Top: top, Low: square(low), High: square(high)}), nil
	},
})

// forSlopes returns a picture as it is to be stored, and its highest level, or 1 for floats. Fractions
// get 16 bits, which takes away the rounding errors that would make ridges on an even slope.
func forSlopes(grey *graph.Node) (stored *graph.Node, top float32) {
	if grey.Gaps || grey.Type.FullScale() == 1 || grey.Span.Low < 0 || grey.Span.High > 1 {
		return inFloats(grey), 1
	}
	as := grey.Type
	if slices.ContainsFunc(grey.Nodes(), func(n *graph.Node) bool { return n.Effect > graph.Selects || n.Type != as }) {
		as = dtype.Uint16
	}
	return inLevels(grey, as), as.FullScale()
}

func edges(grey *graph.Node, c local.Canny) *graph.Node {
	joined := region.Components{Goal: region.Marked, Corners: true}
	return exactly("canny", c, graph.Everywhere, func(env graph.Env, src ...graph.Field) (graph.Field, error) {
		marks, err := c.Ridges(env, src[0])
		if err != nil {
			return marks, err
		}
		return findComponents(env, joined, grey, marks)
	}, grey).AsMask()
}
