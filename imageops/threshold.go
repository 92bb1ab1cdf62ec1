package imageops

import (
	_ "embed"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Threshold returns the stage that gives 1 where v ≥ at, and 0 elsewhere.
// WithCounts("at", 500) keeps a stored 500, at any depth.
func Threshold(at float64) Stage { return call(thresholdSpec).With("at", at) }

//go:embed threshold.cl
var thresholdSource string

var thresholdSpec = stage.Register(&stage.Spec{
	Name: "threshold", Kind: stage.Point, TakesLabels: true,
	Help:   "1 where v ≥ at, else 0",
	Params: []stage.Param{level("at", 0.5, "the lowest level kept; 500counts names a stored value")},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		src := asSamples(in[0])
		at := c.Level("at", src)
		mask := pointwise(src, &graph.Op{
			Func: graph.Func{Name: "stage_threshold", Source: thresholdSource},
			Args: []float32{at},
			Row: eachSample(func(v float32) float32 {
				if v >= at {
					return 1
				}
				return 0
			}),
			Rounding: graph.Rounding{Exact: true, Gain: steep},
		})
		if mask.IsMask = true; src != in[0] {
			return mask.AsMask(), nil
		}
		return asFractions(mask), nil
	},
})
