package imageops

import (
	_ "embed"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Clamp returns the stage that limits samples to 0…1. NaN becomes 0.
func Clamp() Stage { return call(clampSpec) }

//go:embed clamp.cl
var clampSource string

var clampSpec = stage.Register(&stage.Spec{
	Name: "clamp", Kind: stage.Point,
	Help: "limit samples to 0…1",
	Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
		return asFractions(pointwise(in[0], &graph.Op{
			Func:     graph.Func{Name: "stage_clamp", Source: clampSource},
			Row:      eachSample(func(v float32) float32 { return fmin(fmax(v, 0), 1) }),
			Rounding: graph.Rounding{Exact: true},
		})), nil
	},
})
