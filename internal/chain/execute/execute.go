// Package execute runs a plan's passes on a device: on whole images or in bands, and
// within the device's memory budget.
package execute

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/clkit-go/clkit/internal/chain/plan"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// An Executor runs one plan. It is safe for many goroutines.
type Executor struct {
	*plan.Plan
	footprint footprint
	compiled  atomic.Bool
	// What Apply and Run have been seen to take of a budget.
	applyNeed, runNeed budget.Need
}

// New returns the executor of a plan. It compiles nothing yet.
func New(p *plan.Plan) *Executor { return &Executor{Plan: p, footprint: footprintOf(p)} }

// Compile compiles all the passes, side by side where the driver allows.
func (e *Executor) Compile(ctx context.Context) error {
	if e.compiled.Load() {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, step := range e.Steps {
		group.Go(func() error { return step.Pass.Compile(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	e.compiled.Store(true)
	return nil
}

// Close frees the passes' tables on the device. Queued work still completes.
func (e *Executor) Close() {
	for _, step := range e.Steps {
		step.Pass.Close()
	}
}

// tablesOf joins the measured numbers that a step uses.
func tablesOf(step plan.Step, measured map[*plan.Slot][]float32) []float32 {
	var numbers []float32
	for _, s := range step.Tables {
		numbers = append(append(numbers, s.Fixed...), measured[s]...)
	}
	return numbers
}
