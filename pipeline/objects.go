package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"iter"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/execute"
	"github.com/clkit-go/clkit/internal/chain/objects"
	"github.com/clkit-go/clkit/internal/chain/pass"
)

// Object is the measurements of the pixels that have one label. They need not touch.
// Places are x, y and z, in pixels and slices from 0.
type Object struct {
	Label    uint32
	Pixels   int
	Centroid [3]float64
	Min, Max [3]int // the bounding box, inclusive
	// Major and Minor are the longest and the shortest axis of the ellipse, or in a volume
	// the ellipsoid, that has the object's second moments. They are in pixels of x, with z
	// scaled by the labels' Spacing.
	Major, Minor float64
	// Intensities has each channel of each image that was measured, in their order.
	Intensities []Intensity
}

// Intensity describes an object's samples in one channel, in stored values. Std divides
// by their number. NaN and cells without data take no part: if nothing else is left, Sum
// is 0 and the others are NaN.
type Intensity struct{ Mean, Std, Min, Max, Sum float64 }

// Objects is a table of objects, in the order of their labels. It holds exact sums, which are
// the same on every device, and works out an [Object] when asked. In a picture, each takes
// about 90 bytes, and for each channel about 40 more, or 170 if that has floats.
type Objects struct{ table *objects.Table }

// Len returns the number of objects.
func (t *Objects) Len() int { return t.table.Len() }

// At returns object i, counted from 0. It panics if there is none.
func (t *Objects) At(i int) Object {
	g := t.table.Geometry(i)
	o := Object{Label: g.Label, Pixels: g.Pixels, Centroid: g.Centroid, Min: g.Min, Max: g.Max, Major: g.Major, Minor: g.Minor}
	for c := range t.table.Channels {
		o.Intensities = append(o.Intensities, Intensity(t.table.Intensity(i, c)))
	}
	return o
}

// All returns the objects in order.
func (t *Objects) All() iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for i := 0; i < t.Len() && yield(t.At(i)); i++ {
		}
	}
}

// Objects runs the chain on img, takes the result as labels, and measures each object, with its
// samples in the given images. Those have the size of the result, and any depth. img may be one.
//
// A mask with one value besides 0 is labelled first. The stored values of any other integers are
// the labels, so a pipeline without stages measures a picture of labels. The labels stay on the
// device, unless the images are too large for it and go through in bands. Like [Runner.Apply], it
// returns at once when ctx ends.
func (r *Runner) Objects(ctx context.Context, img image.Image, intensities ...image.Image) (*Objects, error) {
	table, _, err := r.objects(ctx, img, intensities, false)
	return table, err
}

// ObjectsAndLabels is [Runner.Objects], and also returns the labels.
func (r *Runner) ObjectsAndLabels(ctx context.Context, img image.Image, intensities ...image.Image) (*Objects, *imageops.Image, error) {
	return r.objects(ctx, img, intensities, true)
}

func (r *Runner) objects(ctx context.Context, img image.Image, intensities []image.Image, keepLabels bool) (_ *Objects, labels *imageops.Image, err error) {
	images, shapes := make([]*imageops.Image, 1+len(intensities)), make([]imageops.Shape, 1+len(intensities))
	for i, given := range append([]image.Image{img}, intensities...) {
		if images[i], err = imageops.FromImage(given); err != nil {
			return nil, nil, err
		}
		shapes[i] = images[i].Shape
	}
	if r, err = r.labeller(); err != nil {
		return nil, nil, err
	}
	g, err := r.pipeline.graph(shapes[0])
	if err != nil {
		return nil, nil, err
	}
	layout, err := layoutOf(g.Output, shapes[1:])
	if err != nil {
		return nil, nil, err
	}
	if keepLabels || r.dev == nil && !isCopy(g) {
		if labels, err = imageops.NewImage(g.Output); err != nil {
			return nil, nil, err
		}
	}
	measure := r.objectsOnDevice
	if r.dev == nil {
		measure = r.objectsOnHost
	}
	table, err := measure(ctx, layout, labels, images[0], images[1:])
	if err != nil {
		return nil, nil, err
	}
	if !keepLabels {
		labels = nil
	} else if isCopy(g) {
		copy(labels.Pix, images[0].Pix)
	}
	return &Objects{table}, labels, nil
}

// isCopy reports whether the input is the result already.
func isCopy(g *build.Graph) bool { return len(g.Root.In) == 0 }

// labeller returns the runner of r's chain whose result is labels. It is closed with r.
func (r *Runner) labeller() (*Runner, error) {
	if err := r.pipeline.check(); err != nil {
		return nil, err
	}
	r.cache.mu.Lock()
	defer r.cache.mu.Unlock()
	if r.cache.closed {
		return nil, errClosed
	}
	if r.cache.labeller == nil {
		p := *r.pipeline
		p.labels, p.depth = true, nil
		r.cache.labeller = r.sibling(&p)
	}
	return r.cache.labeller, nil
}

// objectsOnHost computes the labels, unless they are the input, and measures them.
func (r *Runner) objectsOnHost(ctx context.Context, l objects.Layout, labels, in *imageops.Image, intensities []*imageops.Image) (*objects.Table, error) {
	g, err := r.hostGraphFor(ctx, in)
	if err != nil {
		return nil, err
	}
	if isCopy(g) {
		labels = in
	} else if err := r.apply(ctx, labels, in, false); err != nil {
		return nil, err
	}
	var samples [][]byte
	for _, img := range intensities {
		samples = append(samples, img.Pix)
	}
	return objects.Measure(ctx, l, objects.Labels{Width: labels.Width, Height: labels.Height, Pix: dtype.Cast[uint32](labels.Pix)}, samples)
}

// objectsOnDevice is objectsOnHost on a device, where labels may be nil.
func (r *Runner) objectsOnDevice(ctx context.Context, l objects.Layout, labels, in *imageops.Image, intensities []*imageops.Image) (table *objects.Table, err error) {
	err = r.withCompiledPlan(ctx, in, func(p *cachedPlan) error {
		return reportingLevels(ctx, p.graph, func(ctx context.Context) error {
			return r.withOwnQueue(ctx, p, func(ctx context.Context, m execute.Memory) error {
				table = objects.NewTable(l) // the run may be made again, with less room
				return p.SweepResult(ctx, m, labels, in, isCopy(p.graph), intensities, func(job pass.Job) error {
					return p.meter.Measure(ctx, job, l, func(t *pass.ObjectTable) error {
						defer t.Close()
						return t.Read(ctx, job.Queue, table.Add)
					})
				})
			})
		})
	})
	if err != nil {
		return nil, err
	}
	table.Finish()
	return table, nil
}

// layoutOf returns what a table holds for labels and intensities of these shapes.
func layoutOf(labels imageops.Shape, intensities []imageops.Shape) (objects.Layout, error) {
	l := objects.Layout{Axes: 2, Spacing: cmp.Or(labels.Spacing, 1)}
	if labels.IsVolume() {
		l.Axes = 3
	}
	for i, s := range intensities {
		if s.Width != labels.Width || s.Height != labels.Height || s.NumPixels() != labels.NumPixels() {
			return l, fmt.Errorf("%w: the objects are in %v, and the image to measure is %v; they must have one size, so keep resize and rotate out of the chain, and take labels that were made for this image",
				imageops.ErrShape, labels, s)
		}
		for c := range s.Channels {
			channel := objects.Channel{Image: i, Index: c, Channels: s.Channels, Type: dtype.ForImages[s.Depth]}
			if noData, has := s.NoData.Value(); has && (!s.HasAlpha() || c < s.Channels-1) {
				channel = channel.WithNoData(noData)
			}
			l.Channels = append(l.Channels, channel)
		}
	}
	return l, nil
}
