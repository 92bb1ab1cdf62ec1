// Package engine holds what all the files of one call of clkit filter or clkit measure
// share: the device, the compiled chain and the memory. [Engine.RunBatch] works on many
// files side by side.
package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/pipeline"
)

// computingPixels is how many pixels are filtered at a time: three photographs,
// so that one can be on its way to the device and one back. It keeps what lies
// between the passes, which the bound on memory does not count, from multiplying.
const computingPixels = 50_000_000

// Settings say how files are read, and how the chain is run on them.
type Settings struct {
	Chain  *pipeline.Pipeline
	Border *imageops.Border // nil unless the user names one
	Units  imageops.Units   // of a float input
	Bound  int64            // the bytes that the images under way may take

	Stdin   io.Reader
	Stdout  io.Writer
	Reading []imageio.ReadOption

	Volume  bool    // a stack's slices are one image
	Spacing float64 // between them, in pixels; 0 is the file's

	LevelsByPage, NoFuse bool
}

// An Engine is what the files of one call share.
type Engine struct {
	settings  *Settings
	Device    func() (work.Device, error) // waits until it is open
	Memory    *batch.Memory
	computing *semaphore.Weighted
	// batchUnits is nil outside a batch, and gives 0 if none of its files could tell.
	batchUnits func() (imageops.Units, error)
	residence

	mutex    sync.Mutex
	runners  map[Variant]func() (*pipeline.Runner, error)
	prepared map[imageKind]func() (*pipeline.Runner, error)
}

// A Variant is what a file decides of its pipeline.
type Variant struct {
	Depth imageops.Depth // the output's, or 0 where each result keeps its own
	Units imageops.Units
}

// Images of one kind share their kernels, whatever their sizes.
type imageKind struct {
	channels int
	depth    imageops.Depth
	variant  Variant
	isVolume bool
}

// DeviceError marks a device that did not open, which is no file's fault.
type DeviceError struct{ error }

func (e DeviceError) Unwrap() error { return e.error }

// New returns at once. The engine calls device when it needs one, and that may wait.
func New(settings *Settings, device func() (work.Device, error)) *Engine {
	e := &Engine{
		settings: settings, Memory: batch.NewMemory(settings.Bound), computing: semaphore.NewWeighted(computingPixels),
		runners:  map[Variant]func() (*pipeline.Runner, error){},
		prepared: map[imageKind]func() (*pipeline.Runner, error){},
	}
	e.Device = sync.OnceValues(func() (work.Device, error) {
		defer e.isOpen.Store(true)
		return device()
	})
	return e
}

// Configure applies the flags and a variant to the chain, or to a part of it.
func (s *Settings) Configure(p *pipeline.Pipeline, v Variant) *pipeline.Pipeline {
	if s.Border != nil {
		p = p.WithBorder(*s.Border)
	}
	if v.Depth != 0 {
		p = p.WithDepth(v.Depth)
	}
	if p = p.WithUnits(v.Units); s.NoFuse {
		p = p.Unfused()
	}
	return p
}

// Runner returns a function that waits for the device, and gives the runner for a variant.
func (e *Engine) Runner(v Variant) (wait func() (*pipeline.Runner, error)) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.runners[v] == nil {
		e.runners[v] = sync.OnceValues(func() (*pipeline.Runner, error) {
			dev, err := e.Device()
			if err != nil {
				return nil, DeviceError{err}
			}
			return dev.Runner(e.settings.Configure(e.settings.Chain, v))
		})
	}
	return e.runners[v]
}

// Prepare is like Runner, and starts to compile for images like in, unless another file has.
func (e *Engine) Prepare(ctx context.Context, in imageops.Shape, v Variant) (wait func() (*pipeline.Runner, error)) {
	kind, open := imageKind{in.Channels, in.Depth, v, in.IsVolume()}, e.Runner(v)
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

// Compute runs work on images of these shapes beside that of other files, or alone if the
// device lacks the memory. An interrupt does not wait for it, since a pass may be long.
func (e *Engine) Compute(ctx context.Context, in, out imageops.Shape, compute func() error) error {
	run := func(pixels int64) error {
		if err := e.computing.Acquire(ctx, pixels); err != nil {
			return err
		}
		defer e.computing.Release(pixels)
		return work.Await(ctx, compute)
	}
	pixels := min(int64(max(in.NumPixels(), out.NumPixels())), computingPixels)
	err := run(pixels)
	if errors.Is(err, cl.ErrOutOfMemory) && pixels < computingPixels {
		return run(computingPixels)
	}
	return err
}
