package cli

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/pipeline"
)

// computingPixels is how many pixels are filtered at a time: three photographs,
// so that one can be on its way to the device and one back. It keeps what lies
// between the passes, which the bound on memory does not count, from multiplying.
const computingPixels = 50_000_000

// An engine is what the files of one call of filter share.
type engine struct {
	job       *filterJob
	device    func() (device, error) // waits until it is open
	memory    *batch.Memory
	computing *semaphore.Weighted

	mutex    sync.Mutex
	runners  map[imageops.Depth]func() (*pipeline.Runner, error) // by the output's depth
	prepared map[imageKind]func() (*pipeline.Runner, error)
}

// Images of one kind share their kernels, whatever their sizes.
type imageKind struct {
	channels int
	in, out  imageops.Depth
}

// deviceError marks a device that did not open, which is no file's fault.
type deviceError struct{ error }

func (e deviceError) Unwrap() error { return e.error }

func newEngine(job *filterJob, device func() (device, error)) *engine {
	return &engine{
		job: job, device: sync.OnceValues(device), memory: batch.NewMemory(job.memory), computing: semaphore.NewWeighted(computingPixels),
		runners:  map[imageops.Depth]func() (*pipeline.Runner, error){},
		prepared: map[imageKind]func() (*pipeline.Runner, error){},
	}
}

// configure applies the flags and the output's depth to the chain, or to a part
// of it. A depth of 0 keeps the input's.
func (job *filterJob) configure(p *pipeline.Pipeline, depth imageops.Depth) *pipeline.Pipeline {
	if p = p.WithBorder(job.border); depth != 0 {
		p = p.WithDepth(depth)
	}
	if job.noFuse {
		p = p.Unfused()
	}
	return p
}

// runner returns a function that waits for the device, and gives the runner for an output depth.
func (e *engine) runner(depth imageops.Depth) (wait func() (*pipeline.Runner, error)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.runners[depth] == nil {
		e.runners[depth] = sync.OnceValues(func() (*pipeline.Runner, error) {
			dev, err := e.device()
			if err != nil {
				return nil, deviceError{err}
			}
			return dev.runner(e.job.configure(e.job.chain, depth))
		})
	}
	return e.runners[depth]
}

// prepare is like runner, and starts to compile for images like in, unless another file has.
func (e *engine) prepare(ctx context.Context, in imageops.Shape, depth imageops.Depth) (wait func() (*pipeline.Runner, error)) {
	kind, open := imageKind{in.Channels, in.Depth, depth}, e.runner(depth)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.prepared[kind] == nil {
		e.prepared[kind] = background(ctx, func() (*pipeline.Runner, error) {
			runner, err := open()
			if err != nil {
				return nil, err
			}
			if in.HasAlpha() { // Prepare would compile for opaque and for varying alpha, and one will do
				return runner, nil
			}
			// Another error may be due to this image's size. If not, applying meets it again.
			if err := runner.Prepare(ctx, in); batch.Stops(err) {
				return nil, err
			}
			return runner, nil
		})
	}
	return e.prepared[kind]
}

// apply filters src into dst beside other files, or alone if the device lacks the memory.
func (e *engine) apply(ctx context.Context, runner *pipeline.Runner, dst, src *imageops.Image) error {
	work := func() error {
		// ApplyInto would see a long pass through, and an interrupt should not wait for that.
		_, err := background(ctx, func() (none struct{}, _ error) { return none, runner.ApplyInto(ctx, dst, src) })()
		return err
	}
	pixels := max(pixelsOf(src.Shape), pixelsOf(dst.Shape))
	err := e.compute(ctx, pixels, work)
	if errors.Is(err, cl.ErrOutOfMemory) && pixels < computingPixels {
		return e.compute(ctx, computingPixels, work)
	}
	return err
}

func (e *engine) compute(ctx context.Context, pixels int64, work func() error) error {
	pixels = min(pixels, computingPixels)
	if err := e.computing.Acquire(ctx, pixels); err != nil {
		return err
	}
	defer e.computing.Release(pixels)
	return work()
}

func pixelsOf(s imageops.Shape) int64 { return int64(s.Width) * int64(s.Height) }
