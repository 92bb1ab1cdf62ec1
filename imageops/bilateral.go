package imageops

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/local"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Bilateral returns a blur that keeps edges, as OpenCV's bilateralFilter. Within a disc of radius
// ⌈2σ⌉, a pixel at the distance r has the weight exp(−r²/2σ² − d²/2ρ²). d is the sum of its
// channels' absolute differences from the centre's, and ρ is colorRange. σ is at most 10.
// Neighbours also count by their alpha, which stays as it is. A volume is filtered slice by slice.
func Bilateral(sigma, colorRange float64) Stage {
	return call(bilateralSpec).With("sigma", sigma).With("range", colorRange)
}

var bilateralSpec = stage.Register(&stage.Spec{
	Name: "bilateral", Kind: stage.Window,
	Help: "a blur that keeps edges: pixels count less the more their colours differ",
	Params: []stage.Param{
		{Name: "sigma", Min: 0.1, Max: 10, Default: 2, Help: "the blur's width in pixels; it reaches ⌈2σ⌉"},
		{Name: "range", Type: stage.Level, Min: 1e-9, Max: largestLevel, Default: 0.1, Help: "σ of the differences, which are summed over the channels"},
	},
	Build: func(c stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in, sigma := nodes[0], c.Number("sigma")
		falloff := func(sigma float64) float32 { return float32(-math.Log2E / (2 * sigma * sigma)) }
		b := local.Bilateral{
			Radius: int(math.Ceil(2 * sigma)), ByPlace: falloff(sigma), ByColour: falloff(float64(c.Level("range", in))),
			Finite: !in.Gaps && in.Span.Peak() <= math.MaxUint32,
		}
		out := in.Alone(graph.Kernel{Name: "bilateral", Params: b}, func(m ...graph.Image) graph.Image {
			all, out := bilateralOp(b, in.Colours()).Of(m[0].Planes()...), graph.Image{Alpha: m[0].Alpha}
			for c := range in.Colours() {
				out.Colour = append(out.Colour, everyNthOp(in.Colours(), c).Of(all))
			}
			return out
		}).As(graph.Averages).Reaching()
		out.Discrete = true // where the range is small, so is the error that changes a weight
		return out, nil
	},
})

// bilateralOp filters all the colours at once, since they share their weights, and interleaves them.
func bilateralOp(b local.Bilateral, colours int) *graph.Op {
	return &graph.Op{Local: true, RadiusY: b.Radius, Scratch: 4 * colours, Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
		if len(in) > colours {
			return b.Filter(env, in[:colours], &in[colours])
		}
		return b.Filter(env, in, nil)
	}}
}

// everyNthOp takes one of n interleaved planes.
func everyNthOp(n, first int) *graph.Op {
	return &graph.Op{Local: true, Rounding: graph.Rounding{Exact: true}, Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) {
		return env.Fill(in[0].Width/n, in[0].Height, func(y int, row []float32) {
			from := in[0].Row(y)
			for x := range row {
				row[x] = from[x*n+first]
			}
		})
	}}
}
