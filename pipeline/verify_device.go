package pipeline

import (
	"context"
	"fmt"
	"image"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/execute"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/plan"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// Verify is [Pipeline.Verify] for a result of this runner, and also suits chains that find
// objects. There, one pixel that rounding has put on the other side of a threshold can
// renumber every label. So it runs the chain again up to each such stage, checks that image,
// and has the Go form go on from it.
func (r *Runner) Verify(ctx context.Context, input, output image.Image) error {
	return r.pipeline.verify(ctx, input, output, func(g *build.Graph, in *imageops.Image) error {
		if r.dev == nil {
			return nil
		}
		// Each is computed from the input, as in the whole chain, before any is replaced.
		nodes := g.Root.Rounded()
		results := make([]*imageops.Image, len(nodes))
		for i, n := range nodes {
			var err error
			if results[i], err = r.compute(ctx, n, in); err != nil {
				return err
			}
		}
		for i, n := range nodes {
			if err := compare(ctx, n, in, results[i]); err != nil {
				return fmt.Errorf("after %s: %w", n.Label, err)
			}
			n.Replace(results[i])
		}
		return nil
	})
}

// compute returns one node's samples, as floats.
func (r *Runner) compute(ctx context.Context, n *graph.Node, in *imageops.Image) (*imageops.Image, error) {
	planned, err := plan.New(target.New(ctx, r.dev, *r.limits.Load(), schedule.For(ctx, r.dev)), plan.Request{
		Root: n, Depth: imageops.Float32, Opaque: r.scansAlpha && isOpaque(ctx, in), Unfused: r.pipeline.unfused,
	})
	if err != nil {
		return nil, err
	}
	if planned.Input == nil { // it is made of second pictures alone
		planned.Input = &plan.Slot{Shape: in.Shape}
	}
	p := &cachedPlan{Executor: execute.New(planned), graph: &build.Graph{Root: n, Output: planned.Output.Shape}, key: planKey{shape: in.Shape}}
	defer p.Close()
	out, err := imageops.NewImage(planned.Output.Shape)
	if err != nil {
		return nil, err
	}
	return out, r.withOwnQueue(ctx, p, func(ctx context.Context, m execute.Memory) error { return p.Apply(ctx, m, out, in) })
}
