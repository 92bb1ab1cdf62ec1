package pipeline

import (
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Geometry says how a pipeline scales and turns an image, so that a resolution
// or a microscope's calibration can follow it.
type Geometry struct {
	// StepX and StepY are the ways (right, down) through the input, in its pixels,
	// that match one pixel to the right and one pixel down in the result. They
	// are (1, 0) and (0, 1) unless the chain resizes or rotates.
	StepX, StepY [2]float64
}

// PixelSize returns the width and height of a pixel of the result, given those
// of a pixel of the input, in any unit.
func (g Geometry) PixelSize(width, height float64) (float64, float64) {
	return math.Hypot(g.StepX[0]*width, g.StepX[1]*height), math.Hypot(g.StepY[0]*width, g.StepY[1]*height)
}

// Geometry returns how an input of the given shape lies in the result. Stages in
// brackets do not count. It fails where [Pipeline.Output] does.
func (p *Pipeline) Geometry(in imageops.Shape) (Geometry, error) {
	root, err := p.graph(in)
	if err != nil {
		return Geometry{}, err
	}
	g := Geometry{StepX: [2]float64{1, 0}, StepY: [2]float64{0, 1}}
	for n := root; len(n.In) > 0; n = n.In[0] {
		g = Geometry{StepX: stepBefore(n, g.StepX), StepY: stepBefore(n, g.StepY)}
	}
	return g, nil
}

// stepBefore returns the way through n's input that matches a way through n.
func stepBefore(n *graph.Node, step [2]float64) (before [2]float64) {
	switch k := n.Kernel.(type) {
	case graph.Resample:
		return [2]float64{step[0] * float64(k.X.In) / float64(k.X.Out), step[1] * float64(k.Y.In) / float64(k.Y.Out)}
	case graph.Warp:
		for i := range before {
			before[i] = (step[0]*float64(k.StepX[i]) + step[1]*float64(k.StepY[i])) / graph.WarpOne
		}
		return before
	default:
		return step
	}
}
