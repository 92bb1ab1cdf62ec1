package imageops

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Scatter returns the stage in which each pixel takes one from within ± radius,
// chosen by a hash of its position and the seed.
func Scatter(radius int, seed uint32) Stage {
	return call(scatterSpec).With("radius", float64(radius)).With("seed", float64(seed))
}

//go:embed scatter.cl
var scatterSource string

var scatterSpec = stage.Register(&stage.Spec{
	Name: "scatter", Kind: stage.Gather,
	Help: "frosted glass: each pixel takes a random one nearby",
	Params: []stage.Param{
		{Name: "radius", Type: stage.Integer, Max: 300, Default: 4, Help: "the farthest move along each axis"},
		{Name: "seed", Type: stage.Integer, Max: math.MaxUint32, Help: "the same seed gives the same picture on every device"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		radius, seed := uint32(c.Number("radius")), uint32(c.Number("seed"))
		gather := graph.Gather{
			Func: graph.Func{Name: "stage_scatter", Source: scatterSource},
			Args: []uint32{radius, seed}, Radius: int(radius),
		}
		out := in[0].Then(everyPlane(&graph.Op{
			Whole: func(env graph.Env, src ...graph.Field) (graph.Field, error) {
				return env.Fill(src[0].Width, src[0].Height, func(y int, row []float32) {
					for x := range row {
						dx, dy := scatterOffset(x, y, radius, seed)
						row[x] = env.At(src[0], x+dx, y+dy)
					}
				})
			},
			Rounding: graph.Rounding{Exact: true},
		}))
		out.As(graph.Moves).Reaching()
		if out.Fused, out.Gather, out.Copies = nil, &gather, true; in[0].Gaps {
			return out.GapsFrom(in[0]).KeepGaps(in[0]), nil // a gap neither moves nor is filled
		}
		return out, nil
	},
})

func scatterOffset(x, y int, radius, seed uint32) (dx, dy int) {
	hash := scatterMix(uint32(x) ^ scatterMix(uint32(y)^scatterMix(seed+0x9e3779b9)))
	choices := 2*radius + 1
	return int((hash&0xffff)*choices>>16) - int(radius), int((hash>>16)*choices>>16) - int(radius)
}

func scatterMix(h uint32) uint32 {
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
