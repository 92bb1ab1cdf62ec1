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
// input: otsu, triangle, equalize, or normalize without given levels.
func (p *Pipeline) Measures() bool { return p != nil && p.chain.Measures() }

// Pipeline returns the pipeline that r runs. That of a runner from
// [Runner.Measure] has the measured levels, also for [Pipeline.Verify].
func (r *Runner) Pipeline() *Pipeline { return r.pipeline }

// Measure returns a new runner, to be closed on its own, whose normalize, equalize, otsu
// and triangle stages have fixed levels: those that each would find if its inputs
// for all the images were one picture. The pages of a stack then stay comparable.
//
// Measure ranges over images up to three times for each such stage, and never if
// there is none. It has done with an image when it asks for the next, so they may
// share memory. They may differ in shape, but otsu and triangle need one type of sample.
func (r *Runner) Measure(ctx context.Context, images iter.Seq2[*imageops.Image, error]) (*Runner, error) {
	if err := cmp.Or(r.pipeline.check(), r.cache.checkOpen(), ctx.Err()); err != nil {
		return nil, err
	}
	fixed := *r.pipeline
	fixed.levels, fixed.tables = nil, nil
	for fixed.Measures() && (fixed.levels == nil || len(fixed.levels) < len(fixed.tables)) {
		table, err := r.measureNext(ctx, &fixed, images)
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

// measureNext returns the numbers of the first table that p has not fixed. The first image
// tells p how many tables there are.
func (r *Runner) measureNext(ctx context.Context, p *Pipeline, images iter.Seq2[*imageops.Image, error]) ([]float32, error) {
	errEmpty := fmt.Errorf("%w: there are no images to measure", cl.ErrArgument)
	if images == nil {
		return nil, errEmpty
	}
	var counter *Runner
	defer func() { _ = counter.Close() }()
	for tally := levels.NewTally(); ; {
		var kernel *graph.Kernel
		for img, err := range images {
			if err = cmp.Or(err, img.Check()); err == nil && counter == nil {
				counter, err = r.counterFor(p, img.Shape)
			}
			if err == nil {
				kernel, err = counter.count(ctx, img, tally)
			}
			if err != nil {
				return nil, err
			}
		}
		if kernel == nil {
			return nil, errEmpty
		}
		if table := tally.EndSweep(kernel.Params); table != nil {
			return table, nil
		}
	}
}

// counterFor returns a runner whose chain ends at the next table of p.
func (r *Runner) counterFor(p *Pipeline, in imageops.Shape) (*Runner, error) {
	g, err := p.graph(in)
	if err != nil {
		return nil, err
	}
	p.tables = kindsOf(g.Root.Tables())
	cut := *p
	cut.endsAtTable = true
	return r.sibling(&cut), nil
}

// kindsOf tells apart the tables whose numbers cannot stand for one another.
func kindsOf(tables []*graph.Node) (kinds []string) {
	for _, table := range tables {
		h, _ := table.Kernel.Params.(graph.Histogram)
		kind := fmt.Sprint(table.Kernel.Name, h.Signed)
		if t, isThreshold := table.Kernel.Params.(*levels.Threshold); isThreshold {
			kind = fmt.Sprint(t.Stage, t.Type)
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// count adds an image to the tally, and returns the kernel of the table that it is for.
func (r *Runner) count(ctx context.Context, img *imageops.Image, tally *levels.Tally) (kernel *graph.Kernel, err error) {
	if r.dev == nil {
		g, err := r.hostGraphFor(ctx, img)
		if err != nil {
			return nil, err
		}
		return g.Root.Kernel, host.Count(ctx, g.Root, img, tally)
	}
	err = r.withCompiledPlan(ctx, img, func(p *cachedPlan) error {
		kernel = p.graph.Root.Kernel
		return r.withOwnQueue(ctx, p, func(ctx context.Context, m execute.Memory) error { return p.Count(ctx, m, img, tally) })
	})
	return kernel, err
}
