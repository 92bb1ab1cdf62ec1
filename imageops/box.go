package imageops

import (
	"slices"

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
		return blur(in[0], normalized(slices.Repeat([]float64{1}, c.Int("size")))), nil
	},
})
