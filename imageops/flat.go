package imageops

import (
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Flat is like [Div], and multiplies by the mean of the chain's result: it evens out the light
// that a picture of an empty field shows. The colours share one mean, so the light's tint goes too.
// Each page of a stack has its own.
func Flat(chain ...Stage) Stage { return branch(flatSpec, chain) }

var flatSpec = stage.Register(&stage.Spec{
	Name: "flat", Kind: stage.Branch,
	Help: "even out the light: the image so far × the bracketed one's mean ÷ the bracketed one",
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		ratio, err := divSpec.Build(c, in...)
		if err != nil {
			return nil, err
		}
		field := in[1]
		if field.Kernel != nil && field.Kernel.Name == "repeat" {
			field = field.In[0] // the same mean, for which no volume need be held whole
		}
		mean := field.Measure(graph.Kernel{Name: "mean", Params: struct{}{}}, 1, func(m ...graph.Image) graph.Image {
			return graph.Image{Colour: []*graph.Plane{meanOp.Of(m[0].Colour...)}}
		})
		mean.Unshared = true
		times := &graph.Op{Func: graph.Func{Name: "stage_mul", Source: branchSource}, Row: eachPair(func(a, b float32) float32 { return a * b })}
		return ratio.Then(func(m ...graph.Image) graph.Image { return m[0].MapColour(times, m[1].Colour[0]) }, mean), nil
	},
})

// meanOp is the Go form of the kernel "mean". It leaves out what is not finite.
var meanOp = &graph.Op{
	Whole: func(env graph.Env, planes ...graph.Field) (graph.Field, error) {
		var sum, count float64
		for _, plane := range planes {
			for _, v := range plane.Pix {
				if dtype.IsFinite(v) {
					sum, count = sum+float64(v), count+1
				}
			}
		}
		out := env.NewField(1, 1)
		out.Pix[0] = float32(sum / max(count, 1))
		return out, nil
	},
	Deep: true,
}
