package pass

import (
	"context"
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/levels"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

//go:embed count.cl
var countSource string

// counter launches count.cl, on which both measures are built.
type counter struct {
	gridded
	depth imageops.Depth
	bins  int
}

func (c *counter) initCounter(t target.Target, method string, in imageops.Shape, bins int, byLevel bool) {
	c.depth, c.bins = in.Depth, bins
	c.init(t, method, countSource, in, in, 64, launch.Int("BINS", bins), launch.Bool("BY_LEVEL", byLevel))
}

// histograms counts the digit at shift, among the samples with each prefix.
func (c *counter) histograms(ctx context.Context, sweep Sweep, shift int, prefixes [2]uint32) ([2][]int64, error) {
	var totals []int64
	err := sweep(func(job Job) error {
		if totals == nil {
			totals = make([]int64, 2*c.bins)
		}
		const mostPixels = 1 << 30 // of three colours each, which 32 bits can count
		pixels := job.In.Dx() * job.In.Dy()
		for first := 0; first < pixels; first += mostPixels {
			counts, err := c.count(ctx, job, first, min(pixels-first, mostPixels), shift, prefixes)
			if err != nil {
				return err
			}
			for k, n := range counts {
				totals[k%len(totals)] += int64(n)
			}
		}
		return nil
	})
	if err != nil || totals == nil {
		return [2][]int64{}, err
	}
	if prefixes[0] == prefixes[1] {
		return [2][]int64{totals[:c.bins], totals[:c.bins]}, nil
	}
	return [2][]int64{totals[:c.bins], totals[c.bins:]}, nil
}

// count returns the counters of one launch: one set, or on a CPU one a work-item.
func (c *counter) count(ctx context.Context, job Job, first, pixels, shift int, prefixes [2]uint32) ([]uint32, error) {
	groups, sets := min(16*c.target.Info.ComputeUnits, arith.CeilDiv(pixels, c.items)), 1
	if c.target.Kind == schedule.CPU {
		groups = min(c.target.Info.ComputeUnits, 16, arith.CeilDiv(pixels, 2*c.bins))
		sets = groups
	}
	counts := make([]uint32, sets*2*c.bins)
	buffer, err := cl.Get[uint32](ctx, job.Pool, job.Queue, len(counts))
	if err != nil {
		return nil, err
	}
	defer buffer.Close()
	if _, err := buffer.Fill(job.Queue, 0); err != nil {
		return nil, err
	}
	r := cl.Range1D(groups * c.items).Group(c.items)
	if _, err := c.launch(ctx, job.Queue, "count", r, buffer, job.Src[0], first, pixels, shift, prefixes[0], prefixes[1]); err != nil {
		return nil, err
	}
	return counts, buffer.Download(ctx, job.Queue, counts)
}

type percentiles struct {
	counter
	graph.Percentiles
}

// Percentiles returns the pass that finds two levels exactly, by radix
// selection: each sweep fixes one more byte of both.
func Percentiles(t target.Target, p graph.Percentiles, in imageops.Shape) Measure {
	m := &percentiles{Percentiles: p}
	m.initCounter(t, "a histogram for each byte of a sample", in, 256, false)
	return m
}

func (m *percentiles) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	var keys [2]uint32
	var ranks [2]int64
	top := 8 * (m.depth.Size() - 1)
	for shift := top; shift >= 0; shift -= 8 {
		counts, err := m.histograms(ctx, sweep, shift, keys)
		if err != nil {
			return nil, err
		}
		if shift == top {
			var total int64
			for _, n := range counts[0] {
				total += n
			}
			if total == 0 {
				return []float32{0, 0}, nil
			}
			ranks = m.Ranks(total)
		}
		for i := range keys {
			var digit uint32
			digit, ranks[i] = dtype.BinOf(counts[i], ranks[i])
			keys[i] = keys[i]<<8 | digit
		}
	}
	return []float32{m.valueOf(keys[0]), m.valueOf(keys[1])}, nil
}

func (m *percentiles) valueOf(key uint32) float32 {
	switch m.depth {
	case imageops.Uint8:
		return float32(key) / math.MaxUint8
	case imageops.Uint16:
		return float32(key) / math.MaxUint16
	default:
		return dtype.FromKey(key)
	}
}

type histogram struct {
	counter
	graph.Histogram
}

// Histogram returns the pass that counts samples by level, and makes a table of the counts.
func Histogram(t target.Target, h graph.Histogram, in imageops.Shape) Measure {
	m := &histogram{Histogram: h}
	m.initCounter(t, "a histogram of the levels", in, binsFor(in.Depth), true)
	return m
}

func binsFor(depth imageops.Depth) int {
	if depth == imageops.Uint8 {
		return 256
	}
	return levels.Bins
}

func (m *histogram) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	counts, err := m.histograms(ctx, sweep, 0, [2]uint32{})
	if err != nil {
		return nil, err
	}
	tally := levels.NewTally()
	tally.AddLevels(counts[0])
	return tally.EndSweep(m.Histogram), nil
}

// Counter is the pass that counts one of many images, which are measured together.
type Counter struct {
	counter
	byLevel bool
	in      imageops.Shape
}

// NewCounter returns the pass that counts for a table with the given kernel.
func NewCounter(t target.Target, kernel graph.Kernel, in imageops.Shape) *Counter {
	_, isHistogram := kernel.(graph.Histogram)
	c := &Counter{in: in, byLevel: isHistogram || in.Depth != imageops.Float32}
	c.initCounter(t, "a histogram for a tally", in, binsFor(in.Depth), c.byLevel)
	return c
}

// Into returns the pass as a measure that adds to tally, and has no table itself.
func (c *Counter) Into(tally *levels.Tally) Measure { return tallying{c, tally} }

type tallying struct {
	*Counter
	tally *levels.Tally
}

// Measure adds nothing if it fails, since the run may be made again.
func (t tallying) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	var query levels.Query
	if !t.byLevel {
		query = t.tally.Query()
	}
	var small []*imageops.Image // which are less to download than their histograms
	sweepLarge := func(count func(Job) error) error {
		return sweep(func(job Job) error {
			shape := t.in
			if shape.Width, shape.Height = job.In.Dx(), job.In.Dy(); shape.Width*shape.Height*shape.Channels >= t.bins {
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
	case t.byLevel:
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
	for i := range len(img.Pix) / img.Depth.Size() {
		switch {
		case img.HasAlpha() && i%img.Channels == img.Channels-1:
		case img.Depth == imageops.Uint8:
			t.tally.AddSample(float32(img.Pix[i])/math.MaxUint8, true)
		case img.Depth == imageops.Uint16:
			t.tally.AddSample(float32(dtype.Cast[uint16](img.Pix)[i])/math.MaxUint16, true)
		default:
			t.tally.AddSample(dtype.Cast[float32](img.Pix)[i], t.byLevel)
		}
	}
}
