package imageops

import (
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Gain returns the stage v × by + offset.
func Gain(by, offset float64) Stage { return call(gainSpec).With("by", by).With("offset", offset) }

//go:embed gain.cl
var gainSource string

var gainSpec = stage.Register(&stage.Spec{
	Name: "gain", Kind: stage.Point,
	Help: "brightness and contrast: v × by + offset",
	Params: []stage.Param{
		factor("by", 1, "the factor"),
		level("offset", 0, "added afterwards"),
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		return pointwise(in[0], gainOp(c.Float("by"), c.Level("offset", in[0]))), nil
	},
})

func gainOp(by, offset float32) *graph.Op {
	return &graph.Op{
		Func:     graph.Func{Name: "stage_gain", Source: gainSource},
		Args:     []float32{by, offset},
		Row:      func(dst []float32, in [][]float32) { gainRow(dst, in[0], by, offset) },
		Rounding: graph.Rounding{Gain: math.Abs(float64(by))},
	}
}

// gainRow is a loop of its own since other stages end with a gain, and
// eachSample's call for each sample would cost more than the arithmetic.
func gainRow(dst, src []float32, by, offset float32) {
	for x, v := range src[:len(dst)] {
		dst[x] = fma(v, by, offset)
	}
}
