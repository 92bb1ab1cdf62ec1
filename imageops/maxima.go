package imageops

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Maxima returns the stage that makes a mask of the local maxima. A maximum is a plateau of
// equal samples, or a single one, that is higher than all around it, and the highest in the
// odd square around each of its pixels. A constant image has none.
func Maxima(size int) Stage { return call(maximaSpec).With("size", float64(size)) }

var maximaSpec = registerObjects(stage.Spec{
	Name: "maxima", Help: "a mask of the plateaus that are the highest in their window, and higher than all around them",
	Params: []stage.Param{{Name: "size", Type: stage.Odd, Min: 3, Max: rank.MaxSize, Default: 3, Help: "the window's side"}},
}, func(c stage.Call, in *graph.Node) (*graph.Node, error) {
	return maxima(asSamples(in), c.Int("size")), nil
})

// member is a sample of a mask that does not mark its component: see masks.cl.
const member = 128.0 / 255

var (
	lowest = float32(math.Inf(-1))

	comparableOp = maskOp("comparable", func(v, _ float32) float32 { return fmax(v, lowest) })
	belowTopOp   = maskOp("below_top", func(v, top float32) float32 {
		if v < top {
			return v
		}
		return lowest
	})
	plateauOp = &graph.Op{
		Func: graph.Func{Name: "stage_plateau", Source: masksSource}, Rounding: graph.Rounding{Exact: true},
		Row: func(dst []float32, in [][]float32) {
			for x, v := range in[0] {
				switch top, spoiler := in[1][x], in[2][x]; {
				case v < top:
					dst[x] = 0
				case spoiler < v:
					dst[x] = member
				default:
					dst[x] = 1
				}
			}
		},
	}
)

// maxima finds the samples that are the top of their window. Those that touch are equal, and so
// each component of them is a plateau, or part of one. It is only a part, and no maximum, if
// it touches a sample as high that is not the top of its own window.
func maxima(in *graph.Node, size int) *graph.Node {
	floats := func(n *graph.Node) *graph.Node {
		n.Span = graph.Unbounded
		return n
	}
	v := floats(joinedBy(comparableOp, in))
	v.Discrete = true
	top := ranked(v, rank.Dilate, size)
	spoilers := ranked(floats(joinedBy(belowTopOp, v, top)), rank.Dilate, 3)
	plateaus := v.Then(func(m ...graph.Image) graph.Image {
		return m[0].MapColour(plateauOp, m[1].Colour[0], m[2].Colour[0])
	}, top, spoilers)
	return components(plateaus.AsMarks(), region.Peaks, true)
}
