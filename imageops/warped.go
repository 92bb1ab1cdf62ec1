package imageops

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file has what rotate, shift and warp share.

// warpedAmongData is warped for an image that may have gaps, which take no part.
func warpedAmongData(c stage.Call, in *graph.Node, warp graph.Warp, width, height int, hasCorners bool) *graph.Node {
	if warp.Nearest {
		return warped(in, warp, width, height, hasCorners)
	}
	return in.Averaged(mostlyData, func(part *graph.Node, isWeights bool) *graph.Node {
		w := warp
		if in.Gaps && w.Fill != nil && (isWeights || !namesFill(c, in)) {
			w.Fill = slices.Clone(w.Fill)
			for i := range in.Colours() {
				w.Fill[i] = float32(arith.OneIf(namesFill(c, in)))
			}
		}
		return warped(part, w, width, height, hasCorners)
	})
}

// warped returns the node of a warp. hasCorners says that some of it lies outside the input.
func warped(in *graph.Node, w graph.Warp, width, height int, hasCorners bool) *graph.Node {
	out := in.Alone(graph.Kernel{Name: "warp", Params: w}, func(m ...graph.Image) graph.Image {
		source, weighted := m[0], !w.Nearest && in.Alpha
		if weighted {
			source = source.MapColour(weightOp, source.Alpha) // a fill's alpha is 1, or all of it is 0
		}
		planes := source.Planes()
		for c := range planes {
			planes[c] = warpOp(w, c, width, height).Of(planes[c])
		}
		result := graph.ImageOf(planes, in.Alpha)
		if weighted {
			return result.MapColour(unweightOp, result.Alpha)
		}
		return result
	}).As(graph.Averages)
	if out.Width, out.Height = width, height; w.Nearest {
		out.As(graph.Moves).Copies = true
	}
	if hasCorners {
		out.Filling(w.Fill)
	}
	// The warp maps the centres of pixels, which lie at halves.
	out.Place = new(graph.Affine)
	for i := range 2 {
		x, y := float64(w.StepX[i])/graph.WarpOne, float64(w.StepY[i])/graph.WarpOne
		if w.Perspective {
			x, y = math.NaN(), math.NaN()
		}
		out.Place.Origin[i], out.Place.StepX[i], out.Place.StepY[i] = float64(w.Origin[i])/graph.WarpOne+(1-x-y)/2, x, y
	}
	return out
}

func warpOp(w graph.Warp, channel, width, height int) *graph.Op {
	at := func(env graph.Env, src graph.Field, x, y int) float32 {
		if w.Fill != nil && (uint(x) >= uint(src.Width) || uint(y) >= uint(src.Height)) {
			return w.Fill[channel]
		}
		return env.At(src, x, y)
	}
	// split gives a coordinate's pixel, and its fraction to the 24 bits of a float32.
	split := func(u int64) (int, float32) { return int(u >> 32), float32(uint32(u)>>8) / (1 << 24) }
	read := func(env graph.Env, src graph.Field, u, v int64) float32 {
		if w.Nearest {
			return at(env, src, int((u+graph.WarpOne/2)>>32), int((v+graph.WarpOne/2)>>32))
		}
		x, fx := split(u)
		y, fy := split(v)
		return (1-fy)*((1-fx)*at(env, src, x, y)+fx*at(env, src, x+1, y)) +
			fy*((1-fx)*at(env, src, x, y+1)+fx*at(env, src, x+1, y+1))
	}
	return &graph.Op{
		Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
			return env.Fill(width, height, func(y int, row []float32) {
				for x := range row {
					u, v := w.At(x, y)
					row[x] = read(env, in[0], u, v)
				}
			})
		},
		Rounding: graph.Rounding{Exact: w.Nearest},
	}
}
