package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/execute"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

// Runner runs a pipeline on one device, or in Go. It is safe for many
// goroutines, and is meant to be kept: it holds the plans for recent shapes, the
// second pictures, a few queues and a pool of buffers, so that repeated runs
// allocate no device memory.
type Runner struct {
	pipeline *Pipeline
	dev      *cl.Device // nil in Go
	pool     *cl.Pool
	queues   *queues
	cache    cache
	// scansAlpha says that it pays to look whether an image on the host is opaque.
	scansAlpha bool
	// limits are the device's, or those that a refused chain was last planned within.
	limits atomic.Pointer[launch.Limits]
	units  atomic.Pointer[imageops.Units] // of Run's inputs, once one has shown them
}

// On returns a runner on dev. Nothing is compiled until the shape of an input
// is known; see [Runner.Prepare].
func (p *Pipeline) On(dev *cl.Device) (*Runner, error) {
	if dev == nil {
		return nil, fmt.Errorf("%w: the device is nil; OnHost runs without one", cl.ErrArgument)
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	return newRunner(p, dev), nil
}

func newRunner(p *Pipeline, dev *cl.Device) *Runner {
	info := dev.Info()
	r := &Runner{
		pipeline: p, dev: dev, pool: cl.NewPool(dev), queues: newQueues(dev),
		scansAlpha: info.Kind != cl.GPU || info.UnifiedMemory,
	}
	r.limits.Store(new(launch.LimitsOf(info)))
	return r
}

// OnHost returns a runner that computes in plain Go, on all cores.
func (p *Pipeline) OnHost() *Runner { return &Runner{pipeline: p} }

// Close frees the runner's device memory. Work that is queued still completes;
// later calls return [cl.ErrClosed]. The device stays open.
func (r *Runner) Close() error {
	if r == nil {
		return nil
	}
	if r.cache.close(); r.pool == nil {
		return nil
	}
	r.queues.close()
	return r.pool.Close()
}

// hostGraph is to a runner in Go what a plan is to one on a device.
func (r *Runner) hostGraph(ctx context.Context, in imageops.Shape, m meaning) (*build.Graph, error) {
	if err := cmp.Or(r.cache.checkOpen(), ctx.Err()); err != nil {
		return nil, err
	}
	return r.pipeline.withMeaning(m).hostGraph(in)
}

func (r *Runner) hostGraphFor(ctx context.Context, in *imageops.Image) (*build.Graph, error) {
	if err := r.pipeline.check(); err != nil {
		return nil, err
	}
	units, err := r.pipeline.unitsFor(in)
	if err != nil {
		return nil, err
	}
	return r.hostGraph(ctx, in.Shape, meaning{units, in.Profile})
}

// unitsOnDevice returns the units of an image on the device. If they matter and the
// pipeline does not say, the first image's values tell for all.
func (r *Runner) unitsOnDevice(ctx context.Context, q *cl.Queue, src *DeviceImage) (imageops.Units, error) {
	if known := r.units.Load(); known != nil {
		return *known, nil
	}
	if r.pipeline.units != 0 || !r.pipeline.asksUnits(src.shape) {
		return r.pipeline.units, nil
	}
	in, err := src.Download(ctx, q)
	if err != nil {
		return 0, err
	}
	units, err := r.pipeline.unitsFor(in)
	if err == nil {
		r.units.Store(&units)
	}
	return units, err
}

// Run enqueues the pipeline on q, from src into dst, and returns the event of
// its last kernel. dst has the shape that [Pipeline.Output] gives, and does not
// overlap src. The images between passes must fit on the device: only Apply and
// ApplyInto work in bands. Run waits for the device only where a stage measures the image
// (such as normalize, otsu and select), where a pass is so long that it is cut into several launches,
// and for its turn under a budget ([cl.Device.SetBudget]).
//
// Run does not look at the samples, so what the depth of dst cannot hold saturates. Only
// where their units matter, and [Pipeline.WithUnits] does not say, it reads its first input back.
func (r *Runner) Run(ctx context.Context, q *cl.Queue, dst, src *DeviceImage) (done *cl.Event, err error) {
	switch {
	case r.dev == nil:
		return nil, fmt.Errorf("%w: Run needs a runner on a device; one on the host has Apply and ApplyInto", cl.ErrArgument)
	case q == nil || dst == nil || src == nil:
		return nil, fmt.Errorf("%w: Run needs a queue and two images, and one is nil", cl.ErrArgument)
	case q.Device() != r.dev || dst.pix.Device() != r.dev || src.pix.Device() != r.dev:
		return nil, fmt.Errorf("%w: the queue and both images must be on the runner's device", cl.ErrArgument)
	case dst.pix.Overlaps(src.pix):
		return nil, errOverlap
	}
	units, err := r.unitsOnDevice(ctx, q, src)
	if err != nil {
		return nil, err
	}
	err = r.withPlan(ctx, src.shape, src.opacity.Load() == opaque, r.pipeline.meaning(units, src.profile), func(p *cachedPlan) (err error) {
		if err := adopt(&dst.shape, p.graph.Output); err != nil {
			return err
		}
		err = reportingLevels(ctx, p.graph, func(ctx context.Context) (err error) {
			done, err = p.Run(ctx, r.memory(q), dst.pix, src.pix)
			return err
		})
		r.pipeline.handOn(&dst.profile, src.profile)
		dst.noteOpaque(p.Opaque && err == nil)
		return err
	})
	return done, err
}

// Prepare compiles what images with the channels and depth of in will need,
// whatever their size, so that a server's first request does not wait for a compiler.
func (r *Runner) Prepare(ctx context.Context, in imageops.Shape) error {
	if err := r.pipeline.check(); err != nil {
		return err
	}
	if r.dev == nil {
		_, err := r.hostGraph(ctx, in, meaning{units: r.pipeline.units})
		return err
	}
	prepare := func(p *cachedPlan) error { return p.Prepare(ctx, r.memory(r.dev.Queue())) }
	if err := r.withPlan(ctx, in, false, meaning{units: r.pipeline.units}, prepare); err != nil || !in.HasAlpha() {
		return err
	}
	return r.withPlan(ctx, in, true, meaning{units: r.pipeline.units}, prepare) // opaque images have kernels of their own
}

// Pass is one trip through the image.
type Pass struct {
	// Description names the stages, the shapes read and written, and the method.
	Description string
	// Source is the OpenCL C program. It is empty in Go.
	Source string
}

// Explain returns the passes that an input of the given shape takes, if its
// alpha varies. The kernels for an opaque image leave out the work on alpha.
func (r *Runner) Explain(ctx context.Context, in imageops.Shape) (passes []Pass, err error) {
	if err := r.pipeline.check(); err != nil {
		return nil, err
	}
	if r.dev == nil {
		return r.explainOnHost(ctx, in)
	}
	err = r.withPlan(ctx, in, false, meaning{units: r.pipeline.units}, func(p *cachedPlan) error {
		for _, step := range p.Steps {
			pass := Pass{Description: step.String(), Source: step.Pass.Source()}
			if p.Banded() {
				pass.Description += ", in bands"
			}
			passes = append(passes, pass)
		}
		return nil
	})
	return passes, err
}

func (r *Runner) explainOnHost(ctx context.Context, in imageops.Shape) ([]Pass, error) {
	g, err := r.hostGraph(ctx, in, meaning{units: r.pipeline.units})
	if err != nil {
		return nil, err
	}
	var passes []Pass
	for _, n := range g.Root.Nodes() {
		if n.EndsStage && len(n.In) > 0 {
			shape := build.ShapeOf(n.Value, imageops.Float32)
			passes = append(passes, Pass{Description: fmt.Sprintf("%s: → %v (plain Go, a channel at a time)", n.Label, shape)})
		}
	}
	return passes, nil
}

func (r *Runner) memory(q *cl.Queue) execute.Memory {
	return execute.Memory{Queue: q, Pool: r.pool, Picture: func(ctx context.Context, img *imageops.Image) (*cl.Buffer[byte], error) {
		return r.cache.picture(ctx, q, img)
	}}
}
