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

var (
	countPlaces = stagesOperation.Declare(schedule.Setting{Name: "levels.counters", Help: "GPU: counters in a group's copies of a short histogram",
		Default: 4096, Min: 512, Max: 8192, PowerOfTwo: true})
	countGroups = stagesOperation.Declare(schedule.Setting{Name: "levels.groups", Help: "GPU: work-groups that count, for each compute unit",
		Default: 12, Min: 1})
)

//go:embed count.cl
var countSource string

// counter launches count.cl, on which the measures are built.
type counter struct {
	streamed
	depth imageops.Depth
	bins  int
}

// keys says by what count.cl tells samples apart.
type keys struct {
	asStored bool             // their own 8 or 16 bits
	levels   *graph.Histogram // or else their levels; if that is nil too, their floats
}

func (c *counter) initCounter(w Work, method string, bins int, by keys) {
	c.depth, c.bins = w.In[0].Depth, bins
	places := w.Settings.Get(countPlaces)
	for 4*places > w.Limits.LocalMemory-64 && places > 512 {
		places /= 2
	}
	c.initStream(w.Target, method, countSource, w.In[0], w.In[0], launch.Int("BINS", bins), launch.Int("SHORT_PLACES", places), launch.Bool("AS_STORED", by.asStored),
		launch.Bool("BY_LEVEL", by.levels != nil), launch.Bool("SIGNED_LEVELS", by.levels != nil && by.levels.Signed))
}

func init() {
	registerPass("percentiles", newPercentiles)
	registerPass("histogram", newHistogram)
}

// histograms counts the digit at shift, among the samples with each prefix.
func (c *counter) histograms(ctx context.Context, sweep Sweep, shift int, prefixes [2]uint32) ([2][]int64, error) {
	var totals []int64
	err := sweep(func(job Job) error {
		if totals == nil {
			totals = make([]int64, 2*c.bins)
		}
		const mostPixels = 1 << 29 // of four colours each, which 32 bits can count
		pixels := job.In.Pixels()
		for first := 0; first < pixels; first += mostPixels {
			counts, err := c.count(ctx, job, first, min(pixels-first, mostPixels), shift, prefixes)
			if err != nil {
				return err
			}
			for k, n := range counts {
				if total := &totals[k%len(totals)]; c.bins == 1 {
					*total = max(*total, int64(n))
				} else {
					*total += int64(n)
				}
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

// setsThatFit returns how many sets of so many counters there is room for, beside the images.
func setsThatFit(t target.Target, counters int) int {
	bytes := int(t.Info.MaxBuffer)
	if budget := int(t.Device.Budget()); budget > 0 {
		bytes = min(bytes, budget/4)
	}
	return bytes / (4 * counters)
}

// count returns the counters of some pixels: one set, or on a CPU one a work-item.
func (c *counter) count(ctx context.Context, job Job, first, pixels, shift int, prefixes [2]uint32) ([]uint32, error) {
	groups, sets := min(c.target.Settings.Get(countGroups)*c.target.Info.ComputeUnits, arith.CeilDiv(pixels*c.channels, c.chunk)), 1
	if c.target.Kind == schedule.CPU {
		groups = min(c.target.Info.ComputeUnits, 16, arith.CeilDiv(pixels, 2*c.bins), max(setsThatFit(c.target, 2*c.bins), 1))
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
	built, err := c.build(ctx)
	if err != nil {
		return nil, err
	}
	cost := c.samples(pixels, 32, launch.Line) // any sample may take an atomic in global memory
	if _, err := launch.InParts(ctx, job.Queue, pixels, cost, func(from, count int) (*cl.Event, error) {
		return launch.Enqueue(ctx, job.Queue, built, "count", launch.Exactly(c.items, 1), groups, 1,
			buffer, job.Src[0], first+from, count, shift, prefixes[0], prefixes[1])
	}); err != nil {
		return nil, err
	}
	return counts, buffer.Download(ctx, job.Queue, counts)
}

type percentiles struct {
	counter
	graph.Percentiles
}

// newPercentiles returns the pass that finds two levels exactly, by radix
// selection: each sweep fixes one more byte of both.
func newPercentiles(w Work, p graph.Percentiles) Pass {
	if w.Tally {
		return newCounter(w, levels.For(p, dtype.ForImages[w.In[0].Depth]))
	}
	m, method, bins := &percentiles{Percentiles: p}, "a histogram for each byte of a sample", 256
	if p.AreExtremes && w.In[0].Depth.Size() > 1 {
		method, bins = "the least and the greatest sample", 1
	}
	m.initCounter(w, method, bins, keys{asStored: w.In[0].Depth.Size() < 4})
	return m
}

// extremes takes one sweep, whatever the depth.
func (m *percentiles) extremes(ctx context.Context, sweep Sweep) ([]float32, error) {
	found, err := m.histograms(ctx, sweep, 0, [2]uint32{0, 1})
	if err != nil {
		return nil, err
	}
	if least, greatest := ^uint32(found[0][0]), uint32(found[1][0]); least <= greatest {
		return []float32{m.valueOf(least), m.valueOf(greatest)}, nil
	}
	return []float32{0, 0}, nil
}

func (m *percentiles) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	if m.bins == 1 {
		return m.extremes(ctx, sweep)
	}
	var found [2]uint32
	var ranks [2]int64
	top := 8 * (m.depth.Size() - 1)
	for shift := top; shift >= 0; shift -= 8 {
		counts, err := m.histograms(ctx, sweep, shift, found)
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
		for i := range found {
			var digit uint32
			digit, ranks[i] = dtype.BinOf(counts[i], ranks[i])
			found[i] = found[i]<<8 | digit
		}
	}
	return []float32{m.valueOf(found[0]), m.valueOf(found[1])}, nil
}

func (m *percentiles) valueOf(key uint32) float32 {
	switch m.depth {
	case imageops.Uint8:
		return float32(key) / math.MaxUint8
	case imageops.Uint16:
		return float32(key) / math.MaxUint16
	case imageops.Int16:
		return float32(key) + math.MinInt16
	default:
		return dtype.FromKey(key)
	}
}

type histogram struct {
	wideCounter
	graph.Histogram
}

// newHistogram returns the pass that counts samples by level, and makes a table of the counts.
func newHistogram(w Work, h graph.Histogram) Pass {
	if w.Tally {
		return newCounter(w, &h)
	}
	m := &histogram{Histogram: h}
	m.levels, m.in = &h, w.In[0]
	m.initLevels(w, "a histogram of the levels", &h)
	return m
}

// initLevels readies a counter with a bin for each level, or with none for each half of a float.
func (c *counter) initLevels(w Work, method string, h *graph.Histogram) {
	depth, bins := w.In[0].Depth, levels.Bins
	asStored := h != nil && depth.Size() < 4 && h.Signed == (depth == imageops.Int16)
	if asStored {
		bins = 1 << (8 * depth.Size())
	}
	c.initCounter(w, method, bins, keys{asStored, h})
}

func (m *histogram) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	if !m.fits() {
		tally := levels.NewTally()
		if _, err := m.Into(tally).Measure(ctx, sweep); err != nil {
			return nil, err
		}
		return tally.EndSweep(m.Histogram), nil
	}
	counts, err := m.histograms(ctx, sweep, 0, [2]uint32{})
	if err != nil {
		return nil, err
	}
	return m.Table(counts[0]), nil
}
