package imageops

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Abs returns the stage |v|. After [Sub] it gives the size of a difference.
func Abs() Stage { return call(absSpec) }

//go:embed abs.cl
var absSource string

var absSpec = stage.Register(&stage.Spec{
	Name: "abs", Kind: stage.Point,
	Help: "the magnitude: |v|",
	Build: func(_ stage.Call, in ...*graph.Node) (*graph.Node, error) {
		out := pointwise(in[0], &graph.Op{
			Func:     graph.Func{Name: "stage_abs", Source: absSource},
			Row:      eachSample(func(v float32) float32 { return float32(math.Abs(float64(v))) }),
			Rounding: graph.Rounding{Exact: true, Spread: gainOp(1, 0)},
		})
		if in[0].Span.Low < 0 && in[0].Span.High > 0 {
			out.Span = out.Span.With(0)
		}
		return out, nil
	},
})
