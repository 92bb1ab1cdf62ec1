package pass

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/levels"
)

// Counter is the pass that counts one of many images, which are measured together.
type Counter interface {
	// Into returns the pass as a measure that adds to tally, and has no table itself.
	Into(tally *levels.Tally) Measure
}

type wideCounter struct {
	counter
	levels *graph.Histogram // nil to count floats
	in     imageops.Shape
}

func newCounter(w Work, by *graph.Histogram) *wideCounter {
	c := &wideCounter{levels: by, in: w.In[0]}
	c.initLevels(w, "a histogram for a tally", by)
	return c
}

// fits reports whether the device has room for the histograms. If not, the host counts.
func (c *wideCounter) fits() bool { return setsThatFit(c.target, 2*c.bins) > 0 }

func (c *wideCounter) Into(tally *levels.Tally) Measure { return tallying{c, tally} }

type tallying struct {
	*wideCounter
	tally *levels.Tally
}

// Measure adds nothing if it fails, since the run may be made again.
func (t tallying) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	var query levels.Query
	if t.levels == nil {
		query = t.tally.Query()
	}
	var small []*imageops.Image // which are less to download than their histograms
	sweepLarge := func(count func(Job) error) error {
		return sweep(func(job Job) error {
			shape := t.in.WithSlices(job.In.Slices.Len())
			if shape.Width, shape.Height = job.In.Dx(), job.In.Dy(); shape.NumPixels()*shape.Channels >= t.bins && t.fits() {
				return count(job)
			}
			img, err := imageops.NewImage(shape)
			if err != nil {
				return err
			}
			small = append(small, img)
			return job.Src[0].DownloadAt(ctx, job.Queue, 0, img.Pix)
		})
	}
	counts, err := t.histograms(ctx, sweepLarge, query.Shift, query.Prefixes)
	switch {
	case err != nil:
		return nil, err
	case t.levels != nil:
		t.tally.AddLevels(counts[0])
	default:
		t.tally.AddKeys(counts)
	}
	for _, img := range small {
		t.addSamples(img)
	}
	return nil, nil
}

func (t tallying) addSamples(img *imageops.Image) {
	values := make([]float32, img.NumPixels())
	for c := range img.Channels - arith.OneIf(img.HasAlpha()) {
		dtype.Load(values, img.Pix, dtype.ForImages[img.Depth], c, img.Channels)
		t.tally.AddSamples(values, t.levels)
	}
}
