package pipeline

import (
	"context"
	"fmt"
	"image"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/execute"
	"github.com/clkit-go/clkit/internal/chain/host"
)

// Apply returns the pipeline's result for img, which it does not change. It is
// [Runner.ApplyInto] with a new image, except that it returns at once when ctx
// ends: a CPU device may then go on reading img for the rest of a pass.
func (r *Runner) Apply(ctx context.Context, img image.Image) (*imageops.Image, error) {
	in, err := imageops.FromImage(img)
	if err != nil {
		return nil, err
	}
	shape, err := r.pipeline.Output(in.Shape)
	if err != nil {
		return nil, err
	}
	out, err := imageops.NewImage(shape)
	if err != nil {
		return nil, err
	}
	if err := r.apply(ctx, out, in, false); err != nil {
		return nil, err
	}
	return out, nil
}

// ApplyInto writes the pipeline's result for src to dst, which has the size, channels
// and depth that [Pipeline.Output] gives and does not overlap src. dst takes the result's
// NoAlpha, NoData and Profile. After an error, its samples are undefined.
//
// An [*imageops.Image] goes to and from the device as it is, and a CPU device
// works on both images in place. They may lie in [cl.Pinned] memory. Calls from
// several goroutines overlap their uploads, kernels and downloads.
//
// Neither image is in use after the call. When ctx ends, it therefore waits for
// the transfer under way, or on a CPU device for the pass.
func (r *Runner) ApplyInto(ctx context.Context, dst *imageops.Image, src image.Image) error {
	in, err := imageops.FromImage(src)
	if err != nil {
		return err
	}
	if err := dst.Check(); err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	if overlaps(dst.Pix, in.Pix) {
		return errOverlap
	}
	return r.apply(ctx, dst, in, true)
}

// apply fills dst. With settle, it waits until a failed call has let go of the images.
func (r *Runner) apply(ctx context.Context, dst, in *imageops.Image, settle bool) error {
	if err := r.pipeline.check(); err != nil {
		return err
	}
	r.pipeline.handOn(&dst.Profile, in.Profile)
	if r.dev == nil {
		g, err := r.hostGraphFor(ctx, in)
		if err != nil {
			return err
		}
		return checked(ctx, g, dst, in, func(ctx context.Context) error { return host.Run(ctx, g.Root, dst, in) })
	}
	return r.withCompiledPlan(ctx, in, func(p *cachedPlan) error {
		return checked(ctx, p.graph, dst, in, func(ctx context.Context) error {
			return r.withOwnQueue(ctx, p, func(ctx context.Context, m execute.Memory) error {
				err := p.Apply(ctx, m, dst, in)
				if err != nil && settle && p.Target.SharesMemory() {
					_ = m.Queue.Close() // waits, even after a failure, which says more
				}
				return err
			})
		})
	})
}

// checked calls run, which fills dst, unless dst does not suit the result.
func checked(ctx context.Context, g *build.Graph, dst, in *imageops.Image, run func(context.Context) error) error {
	if err := adopt(&dst.Shape, g.Output); err != nil {
		return err
	}
	if err := g.CheckInput(in); err != nil {
		return err
	}
	if err := reportingLevels(ctx, g, run); err != nil {
		return err
	}
	return g.CheckOutput(dst, in)
}

// withCompiledPlan calls use with the compiled plan for an image in host memory.
func (r *Runner) withCompiledPlan(ctx context.Context, in *imageops.Image, use func(*cachedPlan) error) error {
	units, err := r.pipeline.unitsFor(in)
	if err != nil {
		return err
	}
	// A GPU with memory of its own filters alpha faster than the host can read it.
	opaque := r.scansAlpha && isOpaque(ctx, in)
	return r.withPlan(ctx, in.Shape, opaque, r.pipeline.meaning(units, in.Profile), func(p *cachedPlan) error {
		if err := p.Compile(ctx); err != nil {
			return err
		}
		return use(p)
	})
}

// withOwnQueue calls use with a queue, and a share of the device's memory for the plan.
func (r *Runner) withOwnQueue(ctx context.Context, p *cachedPlan, use func(context.Context, execute.Memory) error) error {
	// The budget comes first: a call that waited for it with a queue in hand could
	// keep that from one that has memory, and will give it back.
	return p.Admit(ctx, func(ctx context.Context, room execute.Room) error {
		return r.queues.with(ctx, max(p.key.shape.NumBytes(), p.graph.Output.NumBytes()), func(q *cl.Queue) error {
			m := r.memory(q)
			m.Room = room
			return use(ctx, m)
		})
	})
}

var errOverlap = fmt.Errorf("%w: the destination overlaps the source", cl.ErrArgument)

// adopt gives a destination of the result's layout what the result says of its samples.
func adopt(dst *imageops.Shape, result imageops.Shape) error {
	if dst.Layout() != result.Layout() {
		return fmt.Errorf("%w: the destination is %v and the result %v", imageops.ErrShape, *dst, result)
	}
	if *dst != result { // others may be reading it
		*dst = result
	}
	return nil
}

func overlaps(a, b []byte) bool {
	startA, startB := uintptr(unsafe.Pointer(&a[0])), uintptr(unsafe.Pointer(&b[0]))
	return startA < startB+uintptr(len(b)) && startB < startA+uintptr(len(a))
}
