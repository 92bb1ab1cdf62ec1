package levels

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// This file finds a threshold from scikit-image's histogram of the finite samples: a bin for each
// stored level from the least to the greatest, or else NumPy's 256. Samples of 8 and 16 bits take
// one sweep. Any others take one for their range, and one to be counted.

// FloatBins is the number of bins for computed values.
const FloatBins = 256

// wholeLimit is the magnitude from which a plane of floats rounds integers.
const wholeLimit = 1 << 24

// Threshold is the parameters of the kernel "threshold". Its table is the one level.
type Threshold struct {
	Stage string
	// Rule picks the last bin of the background.
	Rule func(Histogram) int
	// Type is that of the samples. Stored says that they are its levels, and not computed from them.
	Type   dtype.Type
	Stored bool
}

// Histogram has samples in its first bin and in its last, which is another.
type Histogram struct {
	Counts  []int64
	First   int       // the stored level of the first bin, unless
	Centres []float32 // the bins are those of computed values
}

// ByLevel returns the histogram whose table is the threshold's, or nil if it needs a [Search].
func (t *Threshold) ByLevel() *graph.Histogram {
	if !t.Stored || t.Type.Size() == 4 {
		return nil
	}
	return &graph.Histogram{Signed: t.Type == dtype.Int16, Table: func(counts []int64) []float32 {
		least, most := t.Type.Range()
		own, step := make([]int64, int(most-least)+1), (Bins-1)/int(most-least)
		for level, n := range counts {
			own[(level*((Bins-1)/(len(counts)-1))+step/2)/step] += n
		}
		return t.amongLevels(own, int(least))
	}}
}

// noLevel is the table for an image without a finite sample. Nothing lies above it.
func noLevel() []float32 { return []float32{float32(math.Inf(1))} }

func (t *Threshold) amongLevels(counts []int64, level int) []float32 {
	first := slices.IndexFunc(counts, func(n int64) bool { return n > 0 })
	if first < 0 {
		return noLevel()
	}
	for counts, level = counts[first:], level+first; counts[len(counts)-1] == 0; {
		counts = counts[:len(counts)-1]
	}
	if len(counts) > 1 {
		level += t.Rule(Histogram{Counts: counts, First: level})
	}
	return []float32{float32(level) / t.Type.FullScale()}
}

// Binning is the bins of a threshold's second sweep.
type Binning struct {
	Low, High float32
	// Edges has the least value of each bin, and then High. If it is nil, each integer has a bin.
	Edges []float32
}

func (t *Threshold) binning(low, high float32) *Binning {
	b := &Binning{Low: low, High: high}
	if !t.Stored {
		step := single(float64(high)-float64(low)) / FloatBins
		for i := range FloatBins {
			b.Edges = append(b.Edges, float32(float64(low)+single(float64(i)*step)))
		}
		b.Edges = append(b.Edges, high)
	}
	return b
}

// single rounds to a float32's precision, as NumPy 2 does for such edges, but cannot overflow.
func single(v float64) float64 {
	fraction, exponent := math.Frexp(v)
	return math.Ldexp(float64(float32(fraction)), exponent)
}

// Len returns the number of bins.
func (b *Binning) Len() int {
	if b.Edges != nil {
		return FloatBins
	}
	return int(b.High) - int(b.Low) + 1
}

// Estimate says how to do without Edges: (v − Low) × scale, in floats whose denormals may be
// flushed, is within margin of a sample's place among the bins.
func (b *Binning) Estimate() (scale, margin float32) {
	if b.Low == b.High {
		return 0, 0 // any bin will do
	}
	width, peak := float64(b.High)-float64(b.Low), float64(max(-b.Low, b.High))
	if width < 0x1p-110 || width > 0x1p120 {
		return 0, 1
	}
	return float32(FloatBins / width), float32((peak*0x1p-23+0x1p-124)*FloatBins/width + FloatBins*0x1p-21)
}

// count adds the finite values to their bins.
func (b *Binning) count(counts []int64, values []float32) {
	scale, _ := b.Estimate()
	for _, v := range values {
		if !dtype.IsFinite(v) {
			continue
		}
		if b.Edges == nil {
			counts[int(min(max(v, b.Low), b.High))-int(b.Low)]++
			continue
		}
		bin := min(max(int((v-b.Low)*scale), 0), FloatBins-1)
		if v < b.Edges[bin] || v >= b.Edges[bin+1] {
			bin = sort.Search(FloatBins-1, func(i int) bool { return v < b.Edges[i+1] })
		}
		counts[bin]++
	}
}

// A Search is the part of a [Tally] for a threshold that cannot count by level.
type Search struct {
	threshold *Threshold
	low, high float32
	binning   *Binning
	counts    []int64
}

// Search returns the tally's search for a threshold, which the first call begins.
func (t *Tally) Search(of *Threshold) *Search {
	if t.search == nil {
		t.search = of.NewSearch()
	}
	return t.search
}

// NewSearch returns a search that is ready for its first sweep.
func (t *Threshold) NewSearch() *Search {
	return &Search{threshold: t, low: float32(math.Inf(1)), high: float32(math.Inf(-1))}
}

// Binning returns the bins that the sweep under way counts, or nil if it finds the range.
func (s *Search) Binning() *Binning { return s.binning }

// AddRange takes an image's least and greatest finite sample. If it has none, low is above high.
func (s *Search) AddRange(low, high float32) error {
	if s.threshold.Stored && low <= high && max(-low, high) >= wholeLimit {
		return fmt.Errorf("%w: %s has a bin for each stored level, up to ±%d, and these samples go from %.0f to %.0f; put gain:1 before it, and it takes them as floats, in %d bins",
			graph.ErrRange, s.threshold.Stage, wholeLimit-1, low, high, FloatBins)
	}
	s.low, s.high = min(s.low, low), max(s.high, high)
	return nil
}

// AddCounts takes an image's counts by bin.
func (s *Search) AddCounts(counts []int64) {
	for bin, n := range counts {
		s.counts[bin] += n
	}
}

// AddSamples does the sweep's work on an image in Go.
func (s *Search) AddSamples(values []float32) error {
	if s.binning != nil {
		s.binning.count(s.counts, values)
		return nil
	}
	low, high := s.low, s.high
	for _, v := range values {
		if (v < low || v > high) && dtype.IsFinite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return s.AddRange(low, high)
}

// EndSweep returns the threshold's table, or nil if that takes another sweep.
func (s *Search) EndSweep() []float32 {
	switch {
	case s.low > s.high:
		return noLevel()
	case s.binning == nil:
		s.binning = s.threshold.binning(s.low, s.high)
		s.counts = make([]int64, s.binning.Len())
		return nil
	case s.threshold.Stored:
		return s.threshold.amongLevels(s.counts, int(s.low))
	}
	// In a range of few floats some edges coincide, and the first bins stay empty.
	first := slices.IndexFunc(s.counts[:FloatBins-1], func(n int64) bool { return n > 0 })
	if first < 0 || s.low == s.high {
		return []float32{s.low}
	}
	h, edges := Histogram{Counts: s.counts[first:]}, s.binning.Edges[first:]
	for i := range h.Counts {
		h.Centres = append(h.Centres, float32((float64(edges[i])+float64(edges[i+1]))/2))
	}
	return []float32{h.Centres[s.threshold.Rule(h)]}
}

// Found has the table of each threshold that a run has measured.
type Found map[*Threshold][]float32

type foundKey struct{}

// Noting returns a context under which one run adds to found.
func Noting(ctx context.Context, found Found) context.Context {
	return context.WithValue(ctx, foundKey{}, found)
}

// Note records the threshold's table, if the context asks for that.
func (t *Threshold) Note(ctx context.Context, table []float32) {
	if found, asked := ctx.Value(foundKey{}).(Found); asked {
		found[t] = table
	}
}

// StoredValue returns the level of a table in stored values, unless there is none.
func (t *Threshold) StoredValue(table []float32) (level float64, exists bool) {
	if table == nil || !dtype.IsFinite(table[0]) {
		return 0, false
	}
	if level = float64(table[0]) * float64(t.Type.FullScale()); t.Stored {
		level = math.Round(level)
	}
	return level, true
}
