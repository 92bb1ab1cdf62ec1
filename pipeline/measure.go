package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/execute"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/host"
	"github.com/clkit-go/clkit/internal/chain/levels"
)

// Measures reports whether the chain has a stage that takes its levels from the
// input: equalize, or normalize without given levels.
func (p *Pipeline) Measures() bool { return p != nil && p.chain.Measurements() > 0 }

// Pipeline returns the pipeline that r runs. That of a runner from
// [Runner.Measure] has the measured levels, also for [Pipeline.Verify].
func (r *Runner) Pipeline() *Pipeline { return r.pipeline }

// Measure returns a new runner, to be closed on its own, whose normalize and
// equalize stages have fixed levels: those that each would find if its inputs
// for all the images were one picture. The pages of a stack then stay comparable.
//
// Measure ranges over images once or twice for each such stage, and never if
// there is none. It has done with an image when it asks for the next, so they may
// share memory. They may differ in shape.
func (r *Runner) Measure(ctx context.Context, images iter.Seq2[*imageops.Image, error]) (*Runner, error) {
	if err := cmp.Or(r.pipeline.check(), r.cache.checkOpen(), ctx.Err()); err != nil {
		return nil, err
	}
	fixed := *r.pipeline
	fixed.levels = nil
	for range fixed.chain.Measurements() {
		table, err := r.measureNext(ctx, fixed, images)
		if err != nil {
			return nil, err
		}
		fixed.levels = append(fixed.levels, table)
	}
	return r.sibling(&fixed), nil
}

// sibling returns a runner for another pipeline, in the same place as r.
func (r *Runner) sibling(p *Pipeline) *Runner {
	if r.dev == nil {
		return p.OnHost()
	}
	return newRunner(p, r.dev)
}

// measureNext returns the numbers of the first table that p has not fixed.
func (r *Runner) measureNext(ctx context.Context, p Pipeline, images iter.Seq2[*imageops.Image, error]) ([]float32, error) {
	p.endsAtTable = true
	counter := r.sibling(&p)
	defer counter.Close()
	tally := levels.NewTally()
	for {
		kernel, err := counter.sweep(ctx, images, tally)
		if err != nil {
			return nil, err
		}
		if table := tally.EndSweep(kernel); table != nil {
			return table, nil
		}
	}
}

// sweep counts all the images, and returns the kernel of the table they are for.
func (r *Runner) sweep(ctx context.Context, images iter.Seq2[*imageops.Image, error], tally *levels.Tally) (graph.Kernel, error) {
	errEmpty := fmt.Errorf("%w: there are no images to measure", cl.ErrArgument)
	if images == nil {
		return nil, errEmpty
	}
	var last imageops.Shape
	for img, err := range images {
		if err = cmp.Or(err, img.Check()); err == nil {
			err = r.count(ctx, img, tally)
		}
		if err != nil {
			return nil, err
		}
		last = img.Shape
	}
	if last == (imageops.Shape{}) {
		return nil, errEmpty
	}
	table, err := r.pipeline.graph(last)
	if err != nil {
		return nil, err
	}
	return table.Kernel, nil
}

func (r *Runner) count(ctx context.Context, img *imageops.Image, tally *levels.Tally) error {
	if r.dev != nil {
		return r.withOwnQueue(ctx, img, func(ctx context.Context, p *execute.Executor, m execute.Memory) error {
			return p.Count(ctx, m, img, tally)
		})
	}
	table, err := r.hostGraph(ctx, img.Shape)
	if err != nil {
		return err
	}
	return host.Count(ctx, table, img, r.pipeline.rule(), tally)
}
