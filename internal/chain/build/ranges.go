package build

import (
	"fmt"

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
	if from == to || to.IsFloat() || !from.IsCounts() && !to.IsCounts() {
		return nil
	}
	fractions := fmt.Errorf("%w: %v samples would round fractions to 0 and 1; scale them with gain first", imageops.ErrRange, g.Output.Depth)
	switch {
	case from.IsFloat() && g.Result.Units == graph.Fraction && g.Effect == graph.Computes && !g.Result.IsMask:
		return fractions
	case from.IsFloat() && g.Effect == graph.Computes:
		return nil // only the result can tell
	}
	switch s := g.sources(in); {
	case !s.Fits(g.Output.Depth):
		return s.Refusal(g.Output.Depth)
	case s.Broken > 0 && s.Low >= -1 && s.High <= 1:
		return fractions
	}
	return nil
}

// CheckOutput refuses a result of floats that were not fractions, if storing them has
// left little but the output's limits.
func (g *Graph) CheckOutput(out, in *imageops.Image) error {
	isScaled := dtype.ForImages[out.Depth].FullScale() > 1
	if !g.Result.Type.IsFloat() || out.Depth == imageops.Float32 || g.Result.Units == graph.Fraction || !isScaled && g.Effect < graph.Computes {
		return nil
	}
	// A result of zeros is flat too, if it is all that is left of negative values.
	if s := units.Of(out); !s.IsFlat() && (g.Effect == graph.Computes || s.Zeros < s.Count && !s.IsMostlySaturated()) {
		return nil
	}
	if s := g.sources(in); s.PassesOvershoot() {
		return s.Refusal(out.Depth)
	}
	return nil
}
