package imageops

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Channel returns the stage that keeps one channel, counted from 0, as a grey image. It may be alpha.
func Channel(index int) Stage { return call(channelSpec).With("index", float64(index)) }

// Its kind is Gather since the other channels' gaps do not count.
var channelSpec = stage.Register(&stage.Spec{
	Name: "channel", Kind: stage.Gather,
	Help:   "keep one channel, as grey: channel:1 is green",
	Params: []stage.Param{{Name: "index", Type: stage.Integer, Max: 3, Help: "counted from 0; it may be alpha's"}},
	Build: func(c stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in, index := nodes[0], c.Int("index")
		if index >= in.Channels {
			return nil, fmt.Errorf("%w: the image's channels are counted from 0 to %d", ErrShape, in.Channels-1)
		}
		out := in.Then(func(m ...graph.Image) graph.Image {
			plane := m[0].Planes()[index]
			if plane == graph.Opaque { // which only alpha may be
				plane = gainOp(1, 0).Of(plane)
			}
			return graph.Image{Colour: []*graph.Plane{plane}}
		}).As(graph.Moves)
		out.Channels, out.Alpha, out.Copies = 1, false, true
		if index == in.Colours() {
			out.Span, out.Gaps, out.IsMask = graph.Unbounded, false, false
			if !in.Type.IsCounts() {
				asFractions(out)
			}
		}
		return out, nil
	},
})
