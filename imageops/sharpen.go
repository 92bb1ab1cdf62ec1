package imageops

import (
	_ "embed"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Sharpen returns the unsharp mask v + amount × (v − Gaussian(sigma)(v)).
func Sharpen(sigma, amount float64) Stage {
	return call(sharpenSpec).With("sigma", sigma).With("amount", amount)
}

//go:embed sharpen.cl
var sharpenSource string

var sharpenSpec = stage.Register(&stage.Spec{
	Name: "sharpen", Kind: stage.Window,
	Help: "unsharp mask: v + amount × (v − gauss(v))",
	Params: []stage.Param{
		sigmaParam,
		{Name: "amount", Max: 1000, Default: 1, Help: "how much of the detail is added"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		sigma, amount := c.Number("sigma"), c.Float("amount")
		return combined(in[0], gaussian(in[0], sigma, 3*sigma), &graph.Op{
			Func:     graph.Func{Name: "stage_sharpen", Source: sharpenSource},
			Args:     []float32{amount},
			Row:      eachPair(func(v, blurred float32) float32 { return v + amount*(v-blurred) }),
			Rounding: graph.Rounding{Gain: 1 + 2*float64(amount)},
		}), nil
	},
})
