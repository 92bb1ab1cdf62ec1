// Package filter does the work of clkit filter. An [Engine] holds the device, the
// compiled chain and the memory that all files share. A [Task] takes one file from
// its input to its output, and [Engine.RunBatch] runs many of them side by side.
package filter

import (
	"context"
	"errors"
	"image"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/pipeline"
)

// computingPixels is how many pixels are filtered at a time: three photographs,
// so that one can be on its way to the device and one back. It keeps what lies
// between the passes, which the bound on memory does not count, from multiplying.
const computingPixels = 50_000_000

// A Job says what is done to each file.
type Job struct {
	Chain  *pipeline.Pipeline
	Border *imageops.Border // nil unless the user names one
	Depth  imageops.Depth   // 0 keeps the result's own
	OneBit bool             // --depth 1
	Units  imageops.Units   // of a float input
	Memory int64            // the bytes that the images under way may take
	Steps  string           // a folder for the picture after each stage, or empty

	Stdin       io.Reader
	Stdout      io.Writer
	Reading     []imageio.ReadOption
	Quality     int // 0 is the format's default
	Compression imageio.Compression
	Project     stack.Projection
	MakeFolders bool // an output's folder is created if it is missing

	// Verify is nil without --verify. It compares one picture with the Go form's; a stack checks its own pages.
	Verify func(p *pipeline.Pipeline, ctx context.Context, src, dst image.Image) error

	// Stream has any input go frame by frame, and LevelsShared none.
	Stream, LevelsShared bool

	LevelsByPage, Strip, KeepPrivate, Explain, Source, NoFuse bool
}

// An Engine is what the files of one call of filter share.
type Engine struct {
	job       *Job
	Device    func() (work.Device, error) // waits until it is open
	memory    *batch.Memory
	computing *semaphore.Weighted
	// batchUnits is nil outside a batch, and gives 0 if none of its files could tell.
	batchUnits func() (imageops.Units, error)

	mutex    sync.Mutex
	runners  map[variant]func() (*pipeline.Runner, error)
	prepared map[imageKind]func() (*pipeline.Runner, error)
}

// A variant is what a file decides of its pipeline.
type variant struct {
	depth imageops.Depth // the output's, or 0 where each result keeps its own
	units imageops.Units
}

// Images of one kind share their kernels, whatever their sizes.
type imageKind struct {
	channels int
	depth    imageops.Depth
	variant  variant
}

// DeviceError marks a device that did not open, which is no file's fault.
type DeviceError struct{ error }

func (e DeviceError) Unwrap() error { return e.error }

// NewEngine returns at once. The engine calls device when it needs one, and that may wait.
func NewEngine(job *Job, device func() (work.Device, error)) *Engine {
	return &Engine{
		job: job, Device: sync.OnceValues(device), memory: batch.NewMemory(job.Memory), computing: semaphore.NewWeighted(computingPixels),
		runners:  map[variant]func() (*pipeline.Runner, error){},
		prepared: map[imageKind]func() (*pipeline.Runner, error){},
	}
}

// configure applies the flags and a variant to the chain, or to a part of it.
func (job *Job) configure(p *pipeline.Pipeline, v variant) *pipeline.Pipeline {
	if job.Border != nil {
		p = p.WithBorder(*job.Border)
	}
	if v.depth != 0 {
		p = p.WithDepth(v.depth)
	}
	if p = p.WithUnits(v.units); job.NoFuse {
		p = p.Unfused()
	}
	return p
}

// runner returns a function that waits for the device, and gives the runner for a variant.
func (e *Engine) runner(v variant) (wait func() (*pipeline.Runner, error)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.runners[v] == nil {
		e.runners[v] = sync.OnceValues(func() (*pipeline.Runner, error) {
			dev, err := e.Device()
			if err != nil {
				return nil, DeviceError{err}
			}
			return dev.Runner(e.job.configure(e.job.Chain, v))
		})
	}
	return e.runners[v]
}

// prepare is like runner, and starts to compile for images like in, unless another file has.
func (e *Engine) prepare(ctx context.Context, in imageops.Shape, v variant) (wait func() (*pipeline.Runner, error)) {
	kind, open := imageKind{in.Channels, in.Depth, v}, e.runner(v)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.prepared[kind] == nil {
		e.prepared[kind] = work.Background(ctx, func() (*pipeline.Runner, error) {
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
func (e *Engine) apply(ctx context.Context, runner *pipeline.Runner, dst, src *imageops.Image) error {
	run := func() error {
		// ApplyInto would see a long pass through, and an interrupt should not wait for that.
		return work.Await(ctx, func() error { return runner.ApplyInto(ctx, dst, src) })
	}
	pixels := max(pixelsOf(src.Shape), pixelsOf(dst.Shape))
	err := e.compute(ctx, pixels, run)
	if errors.Is(err, cl.ErrOutOfMemory) && pixels < computingPixels {
		return e.compute(ctx, computingPixels, run)
	}
	return err
}

func (e *Engine) compute(ctx context.Context, pixels int64, work func() error) error {
	pixels = min(pixels, computingPixels)
	if err := e.computing.Acquire(ctx, pixels); err != nil {
		return err
	}
	defer e.computing.Release(pixels)
	return work()
}

func pixelsOf(s imageops.Shape) int64 { return int64(s.Width) * int64(s.Height) }
