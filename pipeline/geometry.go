package pipeline

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Geometry says how a pipeline moves, scales and turns an image, so that a resolution
// or a microscope's calibration can follow it.
type Geometry struct {
	// StepX and StepY are the ways (right, down) through the input, in its pixels,
	// that match one pixel to the right and one pixel down in the result. They
	// are (1, 0) and (0, 1) unless the chain resizes, flips or turns. After a warp in perspective,
	// which has no such steps, they and Origin are NaN.
	StepX, StepY [2]float64
	// Origin is the place in the input of the result's top left corner. That of the input
	// is (0, 0), so the result's point (x, y) lies at Origin + x × StepX + y × StepY.
	Origin [2]float64
}

// PixelSize returns the width and height of a pixel of the result, given those
// of a pixel of the input, in any unit.
func (g Geometry) PixelSize(width, height float64) (float64, float64) {
	return math.Hypot(g.StepX[0]*width, g.StepX[1]*height), math.Hypot(g.StepY[0]*width, g.StepY[1]*height)
}

// Geometry returns how an input of the given shape lies in the result. Stages in
// brackets do not count, and a reduced input stands for its full picture.
// It fails where [Pipeline.Output] does.
func (p *Pipeline) Geometry(in imageops.Shape) (Geometry, error) {
	g, err := p.graph(in)
	if err != nil {
		return Geometry{}, err
	}
	place := graph.Identity
	for n := g.Root; len(n.In) > 0; n = n.In[0] {
		if n.Place != nil {
			place = place.Then(*n.Place)
		}
	}
	if r := in.Reduced; r.Factor > 0 {
		by := float64(r.Factor)
		place = place.Then(graph.Affine{Origin: [2]float64{-float64(r.Left), -float64(r.Top)}, StepX: [2]float64{by, 0}, StepY: [2]float64{0, by}})
	}
	return Geometry{StepX: place.StepX, StepY: place.StepY, Origin: place.Origin}, nil
}

// Reduction returns the largest factor by which a picture of that shape may be reduced as it is
// decoded, for imageio's Reader.Reduced. It is 1 unless the chain starts with a fit or a cover
// that shrinks the picture a good deal, and no other stage reads it.
func (p *Pipeline) Reduction(in imageops.Shape) int {
	g, err := p.graph(in)
	if err != nil {
		return 1
	}
	var factors []int
	for _, n := range g.Root.Nodes() {
		if slices.ContainsFunc(n.In, func(from *graph.Node) bool { return len(from.In) == 0 && from.Picture == nil }) {
			factors = append(factors, n.Reducible)
		}
	}
	if len(factors) == 0 {
		return 1
	}
	return max(slices.Min(factors), 1)
}

// Effect says how far a pipeline's samples are from those of its input, so that a palette
// or a calibration can be kept where it still holds.
type Effect struct {
	Moves    bool // samples are only copied, by their places
	Selects  bool // samples are only copied, by their places or their order
	Blanks   bool // zeros or a fill can enter from outside the image
	Fills    bool // what enters is not all zeros
	Pictures bool // second pictures take part
	Channel  bool // a channel is picked out
}

// Effect returns the effect on an input of the given shape. It fails where [Pipeline.Output] does.
func (p *Pipeline) Effect(in imageops.Shape) (Effect, error) {
	g, err := p.graph(in)
	if err != nil {
		return Effect{}, err
	}
	return Effect{
		Moves: g.Effect == graph.Moves, Selects: g.Effect <= graph.Selects, Pictures: len(g.Pictures) > 0,
		Blanks:  slices.ContainsFunc(g.Root.Nodes(), func(n *graph.Node) bool { return n.Blanks }),
		Channel: slices.ContainsFunc(g.Root.Nodes(), func(n *graph.Node) bool { return n.Label == "channel" }),
		Fills:   slices.ContainsFunc(g.Root.Nodes(), func(n *graph.Node) bool { return n.Fills }),
	}, nil
}
