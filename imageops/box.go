package imageops

import (
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Box returns the mean of an odd square, of side at most 51.
func Box(size int) Stage { return call(boxSpec).With("size", float64(size)) }

var boxSpec = stage.Register(&stage.Spec{
	Name: "box", Kind: stage.Window,
	Help:   "the mean of a square",
	Params: []stage.Param{sizeParam},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		return boxMean(in[0], c.Int("size")), nil
	},
})

func boxMean(in *graph.Node, size int) *graph.Node {
	deep := 2*int(float64(size)/in.Spacing/2) + 1 // the odd number of slices that is nearest to that length
	return blur(in, evenWeights(size), evenWeights(deep))
}
