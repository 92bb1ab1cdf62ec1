// Package plan decides how a chain is cut into passes, and what is stored between them.
// It needs only a description of the device: package execute runs the passes.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// Request is what a plan is made for.
type Request struct {
	// Root's one leaf without a picture is the input. If it is a table, the plan
	// serves only Count.
	Root  *graph.Node
	Depth imageops.Depth // of the output
	// Opaque promises that the input's alpha is 1 everywhere.
	Opaque bool
	// Unfused stores the result of every stage.
	Unfused bool
}

// Plan is the passes that compute a chain for one shape of input.
type Plan struct {
	Target        target.Target
	Steps         []Step
	Input, Output *Slot
	Opaque        bool // the output's alpha is 1 everywhere
}

// Slot is something stored between passes: an image, or a measured table.
type Slot struct {
	Shape   imageops.Shape
	Picture *imageops.Image // if the slot is a second picture
	Fixed   []float32       // if it is a table that no pass has to measure
}

// Step is a pass, with what it reads and writes.
type Step struct {
	Pass    pass.Pass
	Stages  []string
	Src     []*Slot
	Tables  []*Slot
	Dst     *Slot
	Scratch int // bytes that the pass takes besides, on whole images
}

// String describes the step for --explain.
func (s Step) String() string {
	var shapes []string
	for i, src := range s.Src {
		if slices.Index(s.Src, src) == i {
			shapes = append(shapes, src.Shape.String())
		}
	}
	result := s.Dst.Shape.String()
	if _, measures := s.Pass.(pass.Measure); measures {
		result = "levels"
	}
	return fmt.Sprintf("%s: %s → %s (%s)", strings.Join(s.Stages, ", "), strings.Join(shapes, " and "), result, s.Pass.Method())
}

// LastUses returns the slots that nothing reads after step i.
func (p *Plan) LastUses(i int) []*Slot {
	return slices.DeleteFunc(slices.Clone(p.Steps[i].Src), func(s *Slot) bool {
		return slices.ContainsFunc(p.Steps[i+1:], func(later Step) bool { return slices.Contains(later.Src, s) })
	})
}
