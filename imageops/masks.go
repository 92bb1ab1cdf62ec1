package imageops

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// This file has what the stages that find objects share.

// oneChannel returns the grey of an image without its alpha, and refuses colour.
func oneChannel(in *graph.Node) (*graph.Node, error) {
	if in.Colours() > 1 {
		return nil, fmt.Errorf("%w: it needs a mask or a grey picture, and this has %d channels; put lum before it, or have measure pick one with --channel",
			ErrShape, in.Colours())
	}
	if !in.Alpha {
		return in, nil
	}
	grey := in.Then(func(m ...graph.Image) graph.Image { return graph.Image{Colour: m[0].Colour} }).As(graph.Moves)
	grey.Channels, grey.Alpha = 1, false
	return grey, nil
}
