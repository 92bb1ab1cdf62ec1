package pass

import (
	"context"
	_ "embed"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/levels"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

//go:embed threshold.cl
var thresholdSource string

func init() { registerPass("threshold", newThreshold) }

// newThreshold returns the pass that finds the level of otsu or triangle.
func newThreshold(w Work, t *levels.Threshold) Pass {
	h := t.ByLevel()
	switch {
	case h == nil:
		return newBinner(w, t)
	case w.Tally:
		return newCounter(w, h)
	}
	return thresholdByLevel{newHistogram(w, *h).(*histogram), t}
}

type thresholdByLevel struct {
	*histogram
	threshold *levels.Threshold
}

func (p thresholdByLevel) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	table, err := p.histogram.Measure(ctx, sweep)
	p.threshold.Note(ctx, table)
	return table, err
}

// binner launches threshold.cl.
type binner struct {
	gridded
	threshold *levels.Threshold
	copies    int
}

func newBinner(w Work, t *levels.Threshold) *binner {
	p := &binner{threshold: t, copies: bySchedule(w.Target, 8, 4)}
	if t.Stored && w.Kind == schedule.CPU {
		p.copies = 1 // there may be millions of bins
	}
	p.init(w.Target, "the samples' range, and a histogram of that", thresholdSource, w.In[0], w.In[0], 64,
		launch.Bool("WHOLE", t.Stored), launch.Int("FLOAT_BINS", levels.FloatBins), launch.Int("COPIES", p.copies))
	return p
}

func (p *binner) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	for search := p.threshold.NewSearch(); ; {
		if err := p.sweep(ctx, sweep, search); err != nil {
			return nil, err
		}
		if table := search.EndSweep(); table != nil {
			p.threshold.Note(ctx, table)
			return table, nil
		}
	}
}

func (p *binner) Into(tally *levels.Tally) Measure { return searching{p, tally.Search(p.threshold)} }

type searching struct {
	*binner
	search *levels.Search
}

func (s searching) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	return nil, s.sweep(ctx, sweep, s.search)
}

// sweep does what the search needs next. It counts nothing if it fails, since the run may be made again.
func (p *binner) sweep(ctx context.Context, sweep Sweep, search *levels.Search) error {
	const mostPixels = 1 << 30 // which a kernel's int can count
	var totals []int64
	b := search.Binning()
	if b != nil {
		totals = make([]int64, b.Len())
	}
	err := sweep(func(job Job) (err error) {
		for first := 0; first < job.In.Pixels() && err == nil; first += mostPixels {
			if pixels := min(job.In.Pixels()-first, mostPixels); b == nil {
				err = p.findRange(ctx, job, first, pixels, search)
			} else {
				err = p.count(ctx, job, first, pixels, b, totals)
			}
		}
		return err
	})
	if err == nil {
		search.AddCounts(totals)
	}
	return err
}

// groupsFor returns how many work-groups share so many pixels.
func (p *binner) groupsFor(pixels int) int {
	return min(bySchedule(p.target, 16, 1)*p.target.Info.ComputeUnits, arith.CeilDiv(pixels, bySchedule(p.target, 8*p.items, 4096)))
}

func (p *binner) findRange(ctx context.Context, job Job, first, pixels int, search *levels.Search) error {
	found := []int32{-math.MaxInt32, -math.MaxInt32}
	if err := gather(ctx, p, job, "find_range", p.groupsFor(pixels), found, first, pixels); err != nil || found[1] == -math.MaxInt32 {
		return err
	}
	valueOf := func(ordinal int32) float32 {
		return math.Float32frombits(uint32(max(ordinal, -ordinal)) | uint32(ordinal)&(1<<31))
	}
	return search.AddRange(valueOf(-found[0]), valueOf(found[1]))
}

func (p *binner) count(ctx context.Context, job Job, first, pixels int, b *levels.Binning, totals []int64) error {
	edges, err := cl.Get[int32](ctx, job.Pool, job.Queue, levels.FloatBins+1)
	if err != nil {
		return err
	}
	defer edges.Close()
	if b.Edges != nil {
		if err := edges.Write(ctx, job.Queue, dtype.Cast[int32](b.Edges)); err != nil {
			return err
		}
	}
	groups, sets, copies, bins := p.groupsFor(pixels), 1, 1, b.Len()+1
	if p.target.Kind == schedule.CPU {
		groups = min(groups, arith.CeilDiv(1<<22, bins), max(setsThatFit(p.target, bins*p.copies), 1))
		sets, copies = groups, p.copies
	}
	counts := make([]uint32, sets*bins*copies)
	scale, margin := b.Estimate()
	if err := gather(ctx, p, job, "count_bins", groups, counts, first, pixels, edges, b.Len(), b.Low, scale, margin); err != nil {
		return err
	}
	for k, n := range counts {
		if bin := k / copies % bins; bin < len(totals) {
			totals[bin] += int64(n)
		}
	}
	return nil
}

// gather runs a kernel on some pixels, with results that all start like the first.
func gather[T int32 | uint32](ctx context.Context, p *binner, job Job, kernel string, groups int, results []T, first, pixels int, args ...any) error {
	built, err := p.build(ctx)
	if err != nil {
		return err
	}
	buffer, err := cl.Get[T](ctx, job.Pool, job.Queue, len(results))
	if err != nil {
		return err
	}
	defer buffer.Close()
	if _, err := buffer.Fill(job.Queue, results[0]); err != nil {
		return err
	}
	if _, err := launch.InParts(ctx, job.Queue, pixels, p.samples(pixels, 64, launch.Line), func(from, count int) (*cl.Event, error) {
		return launch.Enqueue(ctx, job.Queue, built, kernel, launch.Exactly(p.items, 1), groups, 1, append([]any{buffer, job.Src[0], first + from, count}, args...)...)
	}); err != nil {
		return err
	}
	return buffer.Download(ctx, job.Queue, results)
}
