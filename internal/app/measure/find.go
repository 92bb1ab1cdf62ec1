package measure

// This file finds the objects of a file's views, several at a time.

import (
	"context"
	"errors"
	"fmt"
	"image"
	"iter"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// reserve waits for the memory of the views that are under way, and returns how many may be.
func (t *task) reserve(ctx context.Context) (workers int, release func(), err error) {
	var held []imageops.Shape
	most := int64(0)
	for _, v := range t.views {
		shapes, bytes := []imageops.Shape{v.labels()}, int64(0)
		for _, l := range v.layers {
			shapes = append(shapes, l.shape)
		}
		if v.sample != AsItIs {
			shapes = append(shapes, v.input())
		}
		for _, shape := range shapes {
			bytes += int64(shape.NumBytes())
		}
		if bytes > most {
			held, most = shapes, bytes
		}
	}
	if err := t.Memory.Check(held...); err != nil {
		return 0, nil, fmt.Errorf("%v with its labels: %w", held[1], err)
	}
	// With three, one can be decoded and one be measured while the rows of one are written.
	workers = int(max(min(t.job.Bound/most, 3, int64(len(t.views))), 1))
	release, err = t.Memory.Reserve(ctx, slices.Repeat(held, workers)...)
	return workers, release, err
}

// A finding is what became of one view.
type finding struct {
	*view
	in      *imageops.Image // as the chain saw it; nil if it stayed on the device
	objects *pipeline.Objects
	labels  *imageops.Image // nil if no output needs them
}

// measureViews measures a few views at a time, and hands them on in order.
func (t *task) measureViews(ctx context.Context, sinks ...sink) error {
	wait := t.Runner(t.variant)
	if t.objects == nil && len(t.views) == 1 { // levels from several views would change the kernels
		wait = t.Prepare(ctx, t.views[0].input(), t.variant)
	}
	workers, release, err := t.reserve(ctx)
	if err != nil {
		return err
	}
	defer release()
	if len(t.views) > 1 && t.job.Chain.Measures() && !t.job.LevelsByPage {
		runner, err := wait()
		if err == nil {
			runner, err = runner.Measure(ctx, t.inputs(ctx))
		}
		if err != nil {
			return err
		}
		defer runner.Close()
		wait = func() (*pipeline.Runner, error) { return runner, nil }
	}
	turns := make([]chan struct{}, len(t.views)+1)
	for i := range turns {
		turns[i] = make(chan struct{})
	}
	close(turns[0])
	return batch.Run(ctx, len(t.views), workers, func(ctx context.Context, i int) error {
		return work.Guard(func() error {
			return t.measure(ctx, wait, t.views[i], func(found finding) error {
				select {
				case <-turns[i]:
				case <-ctx.Done():
					return ctx.Err()
				}
				if err := t.handOn(ctx, found, sinks); err != nil {
					return err
				}
				if len(t.views) > 1 {
					t.OnPage(i+1, len(t.views))
				}
				close(turns[i+1])
				return nil
			})
		})
	})
}

func (t *task) handOn(ctx context.Context, found finding, sinks []sink) error {
	defer trace.Span(ctx, "write")()
	t.report.Objects += found.objects.Len()
	for _, add := range append(slices.Clip(sinks), t.rows.add) {
		if add != nil {
			if err := add(ctx, found); err != nil {
				return err
			}
		}
	}
	return nil
}

var errEnough = errors.New("no more images are wanted")

// inputs gives what the chain sees of each view in turn.
func (t *task) inputs(ctx context.Context) iter.Seq2[*imageops.Image, error] {
	return func(yield func(*imageops.Image, error) bool) {
		for _, v := range t.views {
			err := t.withLayers(ctx, v.layers[v.seen:][:1], nil, func(seen []*imageops.Image) error {
				return t.withInput(ctx, v, seen[0], func(in *imageops.Image) error {
					if !yield(in, nil) {
						return errEnough
					}
					return nil
				})
			})
			if errors.Is(err, errEnough) || err != nil && !yield(nil, err) {
				return
			}
		}
	}
}

// measure decodes a view and finds its objects. The images are valid until use returns.
func (t *task) measure(ctx context.Context, wait func() (*pipeline.Runner, error), v *view, use func(finding) error) error {
	ctx, end := trace.Apart(ctx, "page", fmt.Sprint("page ", v.layers[0].pages[0]+1))
	defer end()
	if objects, err := t.findOnDevice(ctx, wait, v); err != nil {
		return err
	} else if objects != nil {
		return use(finding{view: v, objects: objects})
	}
	return t.withLayers(ctx, v.layers, nil, func(layers []*imageops.Image) error {
		return t.withInput(ctx, v, layers[v.seen], func(in *imageops.Image) error {
			found := finding{view: v, in: in}
			from := func(source *imageops.Image) error {
				runner, err := wait()
				if err == nil {
					err = t.find(ctx, runner, source, layers, &found)
				}
				if err != nil {
					return err
				}
				return use(found)
			}
			if t.objects == nil {
				return from(in)
			}
			return t.Memory.Lend(ctx, v.labels(), func(stored *imageops.Image) error {
				if err := t.objects.decode(ctx, v.objects, stored); err != nil {
					return err
				}
				return from(stored)
			})
		})
	})
}

// find runs the chain on source, and measures the layers in its objects.
func (t *task) find(ctx context.Context, runner *pipeline.Runner, source *imageops.Image, layers []*imageops.Image, found *finding) error {
	defer trace.Span(ctx, "measure")()
	intensities := make([]image.Image, len(layers))
	for i, img := range layers {
		intensities[i] = img
	}
	logged := t.levels.For(ctx, found.layers[found.seen].pages[0])
	return t.Compute(ctx, source.Shape, source.Shape, func() (err error) {
		if t.paths.Labels.Out == "" && t.paths.Overlay.Out == "" {
			found.objects, err = runner.Objects(logged, source, intensities...)
		} else {
			found.objects, found.labels, err = runner.ObjectsAndLabels(logged, source, intensities...)
		}
		if err != nil || !t.job.Verify {
			return err
		}
		if err = verify(ctx, runner, source, intensities, *found); err != nil {
			dev, _ := t.Device() // the runner is on it
			return dev.FailedVerify(err)
		}
		return nil
	})
}
