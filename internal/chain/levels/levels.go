// Package levels finds what a measuring stage would find on many images taken
// together, from histograms of each. Its memory is a few histograms, however
// many images there are.
//
// Reading the images is the dear part, so the histograms are wide: 8- and 16-bit
// samples need one sweep over them, and percentiles of floats two.
package levels

import (
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Bins is the length of a histogram: one for each level, or each half of a key.
const Bins = graph.HistogramLevels

// Query says how a sweep counts finite floats: by the 16 bits from Shift on of
// their keys ([dtype.Key]), in one histogram for each prefix of higher bits.
type Query struct {
	Shift    int
	Prefixes [2]uint32
}

// Tally gathers the histograms for one measuring stage.
type Tally struct {
	query   Query
	levels  []int64
	keys    [2][]int64
	hasKeys bool
	ranks   [2]int64 // in the second sweep, among the samples with each prefix
	search  *Search
}

// NewTally returns a tally that is ready for its first sweep.
func NewTally() *Tally {
	t := &Tally{levels: make([]int64, Bins)}
	t.beginSweep(Query{Shift: 16})
	return t
}

func (t *Tally) beginSweep(q Query) {
	t.query, t.keys = q, [2][]int64{make([]int64, Bins), make([]int64, Bins)}
}

func (t *Tally) isFirstSweep() bool { return t.query.Shift > 0 }

// Query returns what the sweep under way counts.
func (t *Tally) Query() Query { return t.query }

// AddLevels takes an image's counts by 8- or 16-bit level.
func (t *Tally) AddLevels(counts []int64) {
	if !t.isFirstSweep() {
		return // they say all there is to know the first time
	}
	for bin, n := range counts {
		t.levels[bin*((Bins-1)/(len(counts)-1))] += n
	}
}

// AddKeys takes an image's answer to the query.
func (t *Tally) AddKeys(counts [2][]int64) {
	t.hasKeys = true
	for i, histogram := range counts {
		for bin, n := range histogram {
			t.keys[i][bin] += n
		}
	}
}

// For returns the levels by which to count samples of a stored type, for a kernel with the
// given parameters. It returns nil where they are to be counted by their keys, or in a [Search].
func For(params any, stored dtype.Type) *graph.Histogram {
	if h, isHistogram := params.(graph.Histogram); isHistogram {
		return &h
	}
	if t, isThreshold := params.(*Threshold); isThreshold {
		return t.ByLevel()
	}
	if stored.FullScale() > 1 {
		return &graph.Histogram{}
	}
	return nil
}

// Add is the Go form of a sweep over one plane of a stored type, for a kernel with the given parameters.
func (t *Tally) Add(params any, stored dtype.Type, values []float32) error {
	by := For(params, stored)
	if threshold, isThreshold := params.(*Threshold); isThreshold && by == nil {
		return t.Search(threshold).AddSamples(values)
	}
	t.AddSamples(values, by)
	return nil
}

// AddSamples counts samples by the levels that [For] gives. For a small image that is far
// less work than a histogram of its own.
func (t *Tally) AddSamples(values []float32, by *graph.Histogram) {
	for _, v := range values {
		if by == nil {
			t.hasKeys = true
			t.query.Count(t.keys, v, 1)
		} else if t.isFirstSweep() && v == v {
			t.levels[by.Level(v)]++
		}
	}
}

// EndSweep returns the table of a kernel with the given parameters, or nil if that
// takes another sweep.
func (t *Tally) EndSweep(params any) []float32 {
	percentiles, byRank := params.(graph.Percentiles)
	switch {
	case t.search != nil:
		return t.search.EndSweep()
	case !byRank:
		return For(params, dtype.Float32).Table(t.levels)
	}
	if t.isFirstSweep() {
		t.addLevelsToKeys()
		if !t.choosePrefixes(percentiles) {
			return []float32{0, 0}
		}
		if t.hasKeys {
			return nil
		}
	}
	t.addLevelsToKeys()
	table := make([]float32, 2)
	for i, prefix := range t.query.Prefixes {
		lower, _ := dtype.BinOf(t.keys[i], t.ranks[i])
		table[i] = dtype.FromKey(prefix<<16 | lower)
	}
	return table
}

// addLevelsToKeys answers the query for the samples that were counted by level.
func (t *Tally) addLevelsToKeys() {
	for level, n := range t.levels {
		t.query.Count(t.keys, float32(level)/math.MaxUint16, n)
	}
}

// choosePrefixes begins the second sweep, unless there are no samples.
func (t *Tally) choosePrefixes(p graph.Percentiles) bool {
	var total int64
	for _, n := range t.keys[0] {
		total += n
	}
	if total == 0 {
		return false
	}
	var next Query
	for i, rank := range p.Ranks(total) {
		next.Prefixes[i], t.ranks[i] = dtype.BinOf(t.keys[0], rank)
	}
	t.beginSweep(next)
	return true
}

// Count adds n samples of the value v to the histograms that answer the query.
func (q Query) Count(histograms [2][]int64, v float32, n int64) {
	digits := dtype.Key(v) >> q.Shift
	for i, prefix := range q.Prefixes {
		if digits/Bins == prefix && dtype.IsFinite(v) {
			histograms[i][digits%Bins] += n
		}
	}
}
