package imageops

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Gaussian returns a separable blur with the weights exp(−x²/2σ²), scaled to
// sum to 1, out to ⌈3σ⌉ pixels or to With("radius", r). σ is at most 100.
func Gaussian(sigma float64) Stage { return call(gaussSpec).With("sigma", sigma) }

const maxSigma = 100

var sigmaParam = stage.Param{Name: "sigma", Type: stage.Positive, Max: maxSigma, Default: 1, Help: "the blur's width in pixels"}

var gaussSpec = stage.Register(&stage.Spec{
	Name: "gauss", Aliases: []string{"gaussian", "blur"}, Kind: stage.Window,
	Help: "Gaussian blur: weights exp(−x²/2σ²), scaled to sum to 1",
	Params: []stage.Param{
		sigmaParam,
		{Name: "radius", Type: stage.Integer, Max: 3 * maxSigma, Unset: "⌈3σ⌉", Help: "how far the weights reach"},
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		if c.Has("radius") {
			return gaussian(in[0], c.Number("sigma"), c.Number("radius")), nil
		}
		return gaussian(in[0], c.Number("sigma"), 3*c.Number("sigma")), nil
	},
})

// gaussian returns the blur whose weights reach so far, in pixels.
func gaussian(in *graph.Node, sigma, reach float64) *graph.Node {
	return blur(in, gaussWeights(sigma, reach), gaussWeights(sigma/in.Spacing, reach/in.Spacing))
}

func gaussWeights(sigma, reach float64) []float32 {
	radius := int(math.Ceil(reach))
	weights := make([]float64, 2*radius+1)
	for k := range weights {
		z := float64(k-radius) / sigma
		weights[k] = math.Exp(-z * z / 2)
		// The far tail would be denormal, which is slow on CPUs and zero on some GPUs.
		if weights[k] < 1e-14 {
			weights[k] = 0
		}
	}
	return normalized(weights)
}
