package arrays

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// MaxBins is the most bins of a histogram. Up to here, float32 holds a bin's number.
const MaxBins = 1 << 24

// HistogramRange returns the range that NumPy uses when it is given low and
// high, or finds them as the data's least and greatest element.
func HistogramRange[T Number](low, high float64) (float64, float64, error) {
	switch {
	case low-low != 0 || high-high != 0:
		return 0, 0, fmt.Errorf("the range %v to %v is not finite", low, high)
	case low > high:
		return 0, 0, fmt.Errorf("the range %v to %v ends before it starts", low, high)
	case math.IsInf(high-low, 0):
		return 0, 0, fmt.Errorf("the width of the range %v to %v is past the largest float64", low, high)
	case low == high:
		return low - 0.5, high + 0.5, nil
	}
	return low, high, nil
}

// Binning says which values of T each bin of a histogram takes, in such a way
// that finding a value's bin needs exact comparisons in T alone.
type Binning[T Number] struct {
	// A value from First[0] to Last belongs to the last bin b with First[b] ≤ value.
	// Bins that start past the end of T are left out, and all of them if the
	// range holds no value of T.
	First []T
	Last  T

	// That bin lies between the whole parts of
	//
	//	(value − First[0]) × Scale + Offset ± Margin
	//
	// even if this is computed in float32, or for float64 values, rounded to
	// float32 after the product. Most often the two are the same.
	Scale, Offset, Margin float64

	// Unless Step is 0, bin b's lower edge is Low + b × Step, with both operations
	// rounded, and then rounded to float32 if Single is set.
	Low, Step float64
	Single    bool
}

// NewBinning cuts low…high into equal bins as numpy.histogram does.
func NewBinning[T Number](bins int, low, high float64) (Binning[T], error) {
	if bins < 1 || bins > MaxBins {
		return Binning[T]{}, fmt.Errorf("there are %d bins, and must be 1 to %d", bins, MaxBins)
	}
	low, high, err := HistogramRange[T](low, high)
	if err != nil {
		return Binning[T]{}, err
	}
	magnitude, width := max(math.Abs(low), math.Abs(high)), high-low
	single, double := dtype.Of[T]() == dtype.Float32, dtype.Of[T]() == dtype.Float64

	// NumPy computes the edges in float64, and rounds them for float32 data.
	round, edgeError := func(edge float64) float64 { return edge }, magnitude*0x1p-49+0x1p-1022
	rounds := single && magnitude <= math.MaxFloat32
	if rounds {
		round = func(edge float64) float64 { return float64(float32(edge)) }
		edgeError += magnitude * 0x1p-24
	}
	if single {
		edgeError += 0x1p-126
	}

	values := binValuesOf[T]()
	last, found := values.atMost(round(high))
	if !found {
		return Binning[T]{}, nil
	}
	step := width / float64(bins)
	b := Binning[T]{First: make([]T, 0, bins), Last: last, Low: low, Step: step, Single: rounds}
	for i := range bins {
		distance := float64(float64(i) * step) // the conversion forbids a fused multiply-add
		if step == 0 {
			distance = float64(float64(i) / float64(bins) * width)
		}
		first, found := values.atLeast(round(low + distance))
		if !found || first > last {
			break
		}
		b.First = append(b.First, first)
	}
	if len(b.First) == 0 {
		return Binning[T]{}, nil
	}

	b.Scale = float64(bins) / width
	b.Offset = (float64(b.First[0]) - low) * b.Scale
	// The estimate rounds seven times at most, each by up to 2⁻²⁴ of the number of bins.
	b.Margin = edgeError*b.Scale*(1+0x1p-20) + float64(bins)*0x1p-21
	if !(b.Margin < float64(bins)) || !double && (b.Scale < 0x1p-100 || b.Scale > 0x1p100) || b.Scale < 0x1p-1000 {
		b.Scale, b.Offset, b.Margin = 0, 0, float64(bins) // no estimate: every bin is a candidate
	}
	return b, nil
}

// find returns the bin of x, or -1.
func (b *Binning[T]) find(x T) int {
	if counted := len(b.First) > 0 && x >= b.First[0] && x <= b.Last; !counted {
		return -1
	}
	estimate := (float64(x)-float64(b.First[0]))*b.Scale + b.Offset
	low, high := max(int(estimate-b.Margin), 0), min(int(estimate+b.Margin), len(b.First)-1)
	for low < high {
		if middle := (low + high + 1) / 2; b.First[middle] <= x {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return high
}

// binValues are the finite values of T. NumPy compares them with edges as
// float64, so that a large int64 counts as what it rounds to.
type binValues[T Number] struct {
	least, greatest T
	next            func(x T, direction int) T
}

func binValuesOf[T Number]() binValues[T] {
	integers := func(least, greatest int64) binValues[T] {
		return binValues[T]{T(least), T(greatest), func(x T, direction int) T { return x + T(direction) }}
	}
	floats := func(greatest float64, next func(T, int) T) binValues[T] {
		return binValues[T]{T(-greatest), T(greatest), next}
	}
	switch dtype.Of[T]() {
	case dtype.Uint8:
		return integers(0, math.MaxUint8)
	case dtype.Int32:
		return integers(math.MinInt32, math.MaxInt32)
	case dtype.Uint32:
		return integers(0, math.MaxUint32)
	case dtype.Int64:
		return integers(math.MinInt64, math.MaxInt64)
	case dtype.Float32:
		return floats(math.MaxFloat32, func(x T, direction int) T {
			return T(math.Nextafter32(float32(x), float32(math.Inf(direction))))
		})
	default:
		return floats(math.MaxFloat64, func(x T, direction int) T { return T(math.Nextafter(float64(x), math.Inf(direction))) })
	}
}

// near returns a value that is at most one step, or one rounding, from edge.
func (v binValues[T]) near(edge float64) T {
	switch {
	case edge <= float64(v.least):
		return v.least
	case edge >= float64(v.greatest):
		return v.greatest
	}
	return T(edge)
}

// atLeast returns the least value that is not below edge, if there is one.
func (v binValues[T]) atLeast(edge float64) (T, bool) {
	x := v.near(edge)
	if float64(x) < edge && x < v.greatest {
		return v.next(x, 1), true
	}
	for x > v.least && float64(v.next(x, -1)) >= edge {
		x = v.next(x, -1)
	}
	return x, float64(x) >= edge
}

// atMost returns the greatest value that is not above edge, if there is one.
func (v binValues[T]) atMost(edge float64) (T, bool) {
	x := v.near(edge)
	if float64(x) > edge && x > v.least {
		return v.next(x, -1), true
	}
	for x < v.greatest && float64(v.next(x, 1)) <= edge {
		x = v.next(x, 1)
	}
	return x, float64(x) <= edge
}

// Histogram counts src in len(counts) equal bins from low to high, as
// numpy.histogram does.
func Histogram[T Number](ctx context.Context, counts []int64, src []T, low, high float64) error {
	b, err := NewBinning[T](len(counts), low, high)
	if err != nil {
		return err
	}
	clear(counts)
	var merging sync.Mutex
	// A piece is long enough to be worth counters of its own.
	return parallel.For(ctx, len(src), max(1<<18, 4*len(counts)), func(from, to int) {
		tally := b.tally(src[from:to])
		merging.Lock()
		defer merging.Unlock()
		for bin, count := range tally {
			counts[bin] += int64(count)
		}
	})
}

func (b *Binning[T]) tally(values []T) []uint32 {
	tally := make([]uint32, len(b.First))
	add := func(x T, count uint32) {
		if bin := b.find(x); bin >= 0 {
			tally[bin] += count
		}
	}
	bytes, areBytes := any(values).([]uint8)
	if !areBytes {
		for _, x := range values {
			add(x, 1)
		}
		return tally
	}
	var ofValue [256]uint32
	for _, x := range bytes {
		ofValue[x]++
	}
	for x, count := range ofValue {
		add(T(x), count)
	}
	return tally
}
