package build

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/units"
)

// This file tells data that an output's depth would flatten, which is refused, from a
// filter's own overshoot, which saturates.

// sources surveys the input and the second pictures.
func (g *Graph) sources(in *imageops.Image) units.Survey {
	s := units.Of(in)
	for _, picture := range g.Pictures {
		s = s.Add(units.Of(picture))
	}
	return s
}

// CheckInput refuses an input whose values are to be kept, and do not fit the output.
func (g *Graph) CheckInput(in *imageops.Image) error {
	from, to := g.Result.Type, dtype.ForImages[g.Output.Depth]
	if g.Result.Bits != 0 {
		from = dtype.ForImages[in.Depth]
	}
	isMixed := g.Effect <= graph.Selects && slices.ContainsFunc(g.Pictures, func(p *imageops.Image) bool { return p.Depth != in.Depth })
	switch {
	case to.IsFloat(), g.Result.IsMask, g.Result.Kind == graph.Labels, !isMixed && (from == to || !from.IsCounts() && !to.IsCounts()):
		return nil
	case from.IsFloat() && g.Effect == graph.Computes:
		return nil // only the result can tell
	}
	switch s := g.sources(in); {
	case !s.Fits(g.Output.Depth):
		return s.Refusal(g.Output.Depth)
	case areFractions(s):
		return g.errFractions()
	}
	return nil
}

func areFractions(s units.Survey) bool { return s.Broken > 0 && s.Low >= -1 && s.High <= 1 }

func (g *Graph) errFractions() error {
	return fmt.Errorf("%w: %v samples would round fractions to 0 and 1; scale them with gain first", imageops.ErrRange, g.Output.Depth)
}

// CheckOutput refuses a result of floats if storing them has left little but the output's
// limits, or has rounded fractions away.
func (g *Graph) CheckOutput(out, in *imageops.Image) error {
	isScaled, isFractions := dtype.ForImages[out.Depth].FullScale() > 1, g.Result.Units == graph.Fraction
	if !g.Result.Type.IsFloat() || out.Depth == imageops.Float32 || g.Result.IsMask || isScaled && isFractions || !isScaled && g.Effect < graph.Computes {
		return nil
	}
	s := units.Of(out)
	if isScaled && slices.ContainsFunc(g.Result.Nodes(), isDistance) { // the input's values say nothing of these
		return g.checkDistances(s)
	}
	if !isScaled && s.Low >= -1 && s.High <= 1 && (isFractions && s.Low < s.High || areFractions(g.sources(in))) {
		return g.errFractions()
	}
	// A result of zeros is flat too, if it is all that is left of negative values. Only a chain
	// that computes may mean it, as a difference or a window does, and a negative does not.
	mayBeMeant := g.Effect == graph.Computes && !slices.ContainsFunc(g.Result.Nodes(), func(n *graph.Node) bool { return n.Label == "invert" })
	if !s.IsFlat() && (mayBeMeant || s.Zeros < s.Count && !s.IsMostlySaturated()) {
		return nil
	}
	// A mask of 0 and 255 loses nothing, unless it is smoothed.
	if s := g.sources(in); s.PassesOvershoot() && (!isScaled || !s.IsMask() || g.Effect == graph.Averages) {
		return s.Refusal(out.Depth)
	}
	return nil
}

func isDistance(n *graph.Node) bool {
	return n.Kernel != nil && n.Kernel.Name == "distance" && n.Kind != graph.Labels
}

// checkDistances refuses distances that 8 or 16 bits have cut off at one pixel, unless the chain did that.
func (g *Graph) checkDistances(stored units.Survey) error {
	if span := g.Result.Span; !stored.IsMostlySaturated() || span.Low >= 0 && span.High <= 1 {
		return nil
	}
	return fmt.Errorf("%w: distances are in pixels, and %v samples hold only 0…1; keep them as floats in TIFF or .npy, "+
		"or end the chain with normalize to stretch them or with clamp to cut them off", imageops.ErrRange, g.Output.Depth)
}
