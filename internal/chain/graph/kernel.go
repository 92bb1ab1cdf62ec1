package graph

import (
	"iter"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/rank"
)

// Kernel describes work that a fused kernel cannot do, or does slowly. The set is open:
// package pass has a function for each name, which says how far the work reaches and
// what memory it takes. The rest of this file is the parameters of today's kernels.
type Kernel struct {
	Name   string
	Params any
	// AsStored marks a kernel that works on samples as they are stored. It cannot change
	// their depth, and on integers it is faster than the node's fused form.
	AsStored bool
}

// Rank takes one sample by rank from a window.
type Rank struct {
	rank.Window
	Gap uint32 // for the kernel "gap median", the bits of the cells that it leaves out
}

// Resample filters the columns and then the rows of an image. It serves
// resizing, and separable filters too long to fuse.
type Resample struct {
	X, Y Taps
	// Weighted weights colour by alpha.
	Weighted bool
}

// Taps gives each position along one axis of the output as a weighted sum of
// consecutive positions of the input.
type Taps struct {
	In, Out int
	// At returns the first position that output i reads, which may lie outside
	// the input, and the weights from there on. first never decreases with i.
	At func(i int) (first int, weights []float32)
	// Sliding says that all outputs have the same weights, each one place on.
	Sliding bool
}

// StretchLength is how many positions of the input a stretch has: see [Taps.IsLong].
const StretchLength = 1 << 15

// IsLong reports whether a long axis shrinks so much that every form must sum its windows in stretches,
// which start at the multiples of StretchLength, and then add those sums. One loop over a
// window would outlast a launch, and its last terms would be lost in a float's rounding.
func (t Taps) IsLong() bool { return t.In > StretchLength && t.In/t.Out >= 2048 }

// Stretches parts n positions from first on, and gives each part's start and end, counted from first.
func (t Taps) Stretches(first, n int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start, end := 0, n; start < n; start = end {
			if t.IsLong() {
				end = min(n, (first+start)&^(StretchLength-1)+StretchLength-first)
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

// Pick copies output pixel (x, y) from column X(x) and row Y(y), which never decrease.
type Pick struct{ X, Y func(int) int }

// Convolution is a weighted sum over a window that is not separable.
type Convolution struct {
	Width, Height int
	Weights       []float32 // row by row
	Exact         bool      // each term is added by one fma, in turn, so that all devices agree to the bit
}

// Overlay lays a second input on the first, where a view shows it.
type Overlay struct {
	View    View
	Source  string  // of the stage's functions
	Opacity float32 // what the second input's alpha is multiplied by, to lie within 0…1
	Opaque  float32 // the first input's highest alpha
}

// Gather moves each pixel from nearby. It needs its input stored, but is no
// pass: a fused kernel does it while loading.
type Gather struct {
	// Func has the form int2 f(int x, int y, uint args...), and returns the
	// offset of the pixel that (x, y) takes.
	Func   Func
	Args   []uint32
	Radius int // bounds the offset
}

// Percentiles measures two levels of the colour samples. Its node is a table
// of those two numbers, not an image.
type Percentiles struct {
	// Ranks returns the places of the two levels among count sorted finite samples.
	Ranks func(count int64) [2]int64
	// AreExtremes says that those are always the first and the last.
	AreExtremes bool
}

// HistogramLevels is the number of levels that a [Histogram] tells apart.
const HistogramLevels = 1 << 16

// Histogram counts the colour samples at each 16-bit level, and leaves out NaN. Its node
// is the table that Table makes of the counts. The kernel "lookup" takes the same
// parameters, and replaces each colour sample of In[0] by its level's entry in the table In[1].
type Histogram struct {
	// Table may be given 256 counts in place of all, for 8-bit samples. It has an entry for each.
	Table  func(counts []int64) []float32
	Signed bool // the levels are those of an int16, from its least up, and not of 0…1
}

// Level returns the level of a sample.
func (h Histogram) Level(v float32) uint16 {
	if h.Signed {
		return uint16(dtype.Saturate[int16](v)) ^ 1<<15
	}
	return dtype.Round16(v)
}
