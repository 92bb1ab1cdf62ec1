// Package plan cuts a chain into passes, and runs them on a device.
package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// Request is what a plan is made for.
type Request struct {
	// Root's one leaf without a picture is the input. If it is a table, the plan
	// serves only Count.
	Root  *graph.Node
	Input imageops.Shape
	Depth imageops.Depth // of the output
	// Opaque promises that the input's alpha is 1 everywhere.
	Opaque bool
	// Unfused stores the result of every stage.
	Unfused bool
}

// Plan is the passes that compute a chain for one shape of input. It is safe
// for many goroutines.
type Plan struct {
	Target target.Target
	Steps  []Step
	// Opaque says that the output's alpha is 1 everywhere.
	Opaque bool

	input, output *slot
	footprint     footprint
	compiled      atomic.Bool
	// What Apply and Run have been seen to take of a budget.
	applyNeed, runNeed budget.Need
}

// slot is something stored between passes: an image, or a measured table.
type slot struct {
	shape   imageops.Shape
	picture *imageops.Image // if the slot is a second picture
	fixed   []float32       // if it is a table that no pass has to measure
}

// Step is a pass, with what it reads and writes.
type Step struct {
	Pass   pass.Pass
	stages []string
	src    []*slot
	tables []*slot
	dst    *slot
}

// String describes the step for --explain.
func (s Step) String() string {
	var shapes []string
	for i, src := range s.src {
		if slices.Index(s.src, src) == i {
			shapes = append(shapes, src.shape.String())
		}
	}
	result := s.dst.shape.String()
	if _, measures := s.Pass.(pass.Measure); measures {
		result = "levels"
	}
	return fmt.Sprintf("%s: %s → %s (%s)", strings.Join(s.stages, ", "), strings.Join(shapes, " and "), result, s.Pass.Method())
}

// Output returns the shape of the result.
func (p *Plan) Output() imageops.Shape { return p.output.shape }

// Compile compiles all the passes, side by side where the driver allows.
func (p *Plan) Compile(ctx context.Context) error {
	if p.compiled.Load() {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, step := range p.Steps {
		group.Go(func() error { return step.Pass.Compile(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	p.compiled.Store(true)
	return nil
}

// Close frees the passes' tables on the device. Queued work still completes.
func (p *Plan) Close() {
	for _, step := range p.Steps {
		step.Pass.Close()
	}
}

// lastUses returns the slots that nothing reads after step i.
func (p *Plan) lastUses(i int) []*slot {
	return slices.DeleteFunc(slices.Clone(p.Steps[i].src), func(s *slot) bool {
		return slices.ContainsFunc(p.Steps[i+1:], func(later Step) bool { return slices.Contains(later.src, s) })
	})
}

// tablesOf joins the measured numbers that a step uses.
func tablesOf(step Step, measured map[*slot][]float32) []float32 {
	var numbers []float32
	for _, s := range step.tables {
		numbers = append(append(numbers, s.fixed...), measured[s]...)
	}
	return numbers
}
