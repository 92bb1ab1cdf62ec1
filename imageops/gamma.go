package imageops

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Gamma returns the stage max(v, 0)^(1/value). A value above 1 brightens.
func Gamma(value float64) Stage { return call(gammaSpec).With("value", value) }

//go:embed gamma.cl
var gammaSource string

var gammaSpec = stage.Register(&stage.Spec{
	Name: "gamma", Kind: stage.Point,
	Help: "a power curve: max(v, 0)^(1/value)",
	Params: []stage.Param{
		{Name: "value", Min: 0.001, Max: 1000, Default: 1, Help: "above 1 brightens, below 1 darkens"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		return pointwise(in[0], gammaOp(float32(1/c.Number("value")))), nil
	},
})

func gammaOp(exponent float32) *graph.Op {
	return &graph.Op{
		Func: graph.Func{Name: "stage_gamma", Source: gammaSource},
		Args: []float32{exponent},
		Row: eachSample(func(v float32) float32 {
			return float32(math.Pow(float64(fmax(v, 0)), float64(exponent)))
		}),
		Rounding: graph.Rounding{Gain: steep},
	}
}
