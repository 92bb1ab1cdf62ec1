package imageops

import (
	_ "embed"
	"fmt"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

var lightParam = stage.Param{
	Name: "light", Type: stage.Choice, Choices: []string{"stored", "linear"},
	Help: "linear undoes sRGB's curve meanwhile, so that fine bright detail keeps its light",
}

func isInLinearLight(c stage.Call) bool { return c.Text("light") == "linear" }

//go:embed light.cl
var lightSource string

// inLinearLight applies a filter between sRGB's decoding and its encoding.
func inLinearLight(in *graph.Node, filter func(*graph.Node) *graph.Node) (*graph.Node, error) {
	if in.Kind != graph.Labels {
		if err := needFractions(in); err != nil {
			return nil, fmt.Errorf("light=linear is for sRGB levels: %w", err)
		}
	}
	linear := withKnee(in, 0.04045, 1/12.92, gainOp(1/1.055, 0.055/1.055), gammaOp(2.4))
	return withKnee(filter(linear), 0.0031308, 12.92, gammaOp(1/2.4), gainOp(1.055, -0.055)), nil
}

// withKnee returns the node that multiplies colours up to the knee by slope, and applies the ops to the others.
func withKnee(in *graph.Node, knee, slope float32, curve ...*graph.Op) *graph.Node {
	curved := in
	for _, op := range curve {
		curved = pointwise(curved, op).As(graph.Averages)
	}
	out := combined(in, curved, &graph.Op{
		Func: graph.Func{Name: "stage_knee", Source: lightSource}, Args: []float32{knee, slope}, Rounding: graph.Rounding{Gain: float64(slope)},
		Row: eachPair(func(v, curved float32) float32 {
			if v > knee {
				return curved
			}
			return v * slope
		}),
	}).As(graph.Averages)
	if in.Gaps {
		return out.KeepGaps(in)
	}
	return out
}
