package imageops

import (
	_ "embed"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Invert returns the stage 1 − v.
func Invert() Stage { return call(invertSpec) }

//go:embed invert.cl
var invertSource string

var invertSpec = stage.Register(&stage.Spec{
	Name: "invert", Kind: stage.Point,
	Help: "the negative: 1 − v",
	Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
		out := pointwise(in[0], &graph.Op{
			Func:     graph.Func{Name: "stage_invert", Source: invertSource},
			Row:      eachSample(func(v float32) float32 { return 1 - v }),
			Rounding: graph.Rounding{Exact: true},
		})
		out.IsMask = in[0].IsMask
		return out, nil
	},
})
