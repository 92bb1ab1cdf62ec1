package imageops

import (
	_ "embed"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Saturate returns the stage grey + by × (v − grey), where grey is the pixel's [Luminance].
// 0 takes all colour away, and a grey image passes unchanged.
func Saturate(by float64) Stage { return call(saturateSpec).With("by", by) }

//go:embed saturate.cl
var saturateSource string

var saturateSpec = stage.Register(&stage.Spec{
	Name: "saturate", Kind: stage.Point,
	Help:   "colourfulness: lum + by × (v − lum)",
	Params: []stage.Param{{Name: "by", Max: 10, Default: 1, Help: "0 gives grey, and above 1 stronger colours"}},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		if in[0].Channels < 3 {
			return in[0], nil
		}
		by := c.Float("by")
		return withLuminance(in[0], &graph.Op{
			Func:     graph.Func{Name: "stage_saturate", Source: saturateSource},
			Args:     []float32{by},
			Row:      eachPair(func(colour, grey float32) float32 { return by*colour + (1-by)*grey }),
			Rounding: graph.Rounding{Gain: 2*float64(by) - 1},
		}, luminanceOf(in[0])), nil
	},
})
