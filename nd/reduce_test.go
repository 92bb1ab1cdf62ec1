package nd

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// checkMoments compares the means and variances along an axis with two passes in float64.
// The offset dwarfs the spread, so a variance that cancels has no right digit.
func checkMoments[T Float](t *testing.T, f fusedForm, rows, columns, axis int, offset, tolerance float64) {
	t.Helper()
	random, values := rand.New(rand.NewPCG(1, 2)), make([]T, rows*columns)
	for i := range values {
		values[i] = T(offset + random.NormFloat64())
	}
	x := From(f.on, values, rows, columns)
	mean, variance := x.Mean(axis), x.Var(axis)
	if err := Eval(f.ctx, mean, variance); err != nil {
		t.Fatal(err)
	}
	n, along, across := rows, columns, 1
	if axis == 1 {
		n, along, across = columns, 1, columns
	}
	means, variances := computed(t, f, mean), computed(t, f, variance)
	for j := range means {
		var m, v float64
		for i := range n {
			m += float64(values[i*along+j*across]) - offset
		}
		m /= float64(n)
		for i := range n {
			d := float64(values[i*along+j*across]) - offset - m
			v += d * d
		}
		if v /= float64(n); !isNear(float64(means[j]), offset+m, tolerance*offset) || !isNear(float64(variances[j]), v, 5*tolerance*v) {
			t.Fatalf("%d × %d along %d: result %d is %v and %v, want %v and %v", rows, columns, axis, j, means[j], variances[j], offset+m, v)
		}
	}
}

func TestMomentsAreAccurate(t *testing.T) {
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		for _, shape := range [][2]int{{17, 19}, {20, 70_001}, {3000, 260}} {
			checkMoments[float32](t, f, shape[0], shape[1], 1, 1e6, 1e-6)
			checkMoments[float32](t, f, shape[1], shape[0], 0, 1e6, 1e-6)
			if q := f.on.Queue(); q == nil || cltest.Full() && q.Device().Info().Float64 {
				checkMoments[float64](t, f, shape[0], shape[1], 1, 1e12, 1e-13)
				checkMoments[float64](t, f, shape[1], shape[0], 0, 1e12, 1e-13)
			}
		}
	})
}

// A plain float32 sum of these stops growing at 2²¹.
func TestLongSumIsAccurate(t *testing.T) {
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		const n = 30_000_001
		want := float64(float32(0.1)) * n
		if got := computed(t, f, Full[float32](f.on, 0.1, n).Sum())[0]; !isNear(float64(got), want, 1e-6*want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestReductionsOfNaNAndInfinity(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	values := make([]float32, 4*50)
	values[21], values[37], values[38] = float32(nan), float32(nan), 9
	values[50+18], values[50+34] = float32(inf), float32(inf)
	values[100+3], values[100+49] = float32(inf), float32(-inf)
	copy(values[150:], slices.Repeat([]float32{float32(-inf)}, 50))
	want := [][]float64{{nan, inf, nan, -inf}, {nan, 0, -inf, -inf}, {21, 18, 3, 0}, {nan, nan, nan, nan}}
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		x := From(f.on, values, 4, 50)
		sum, least, place, std := x.Sum(1), x.Min(1), x.ArgMax(1), x.Std(1)
		if err := Eval(f.ctx, sum, least, place, std); err != nil {
			t.Fatal(err)
		}
		var places []float32
		for _, i := range computed(t, f, place) {
			places = append(places, float32(i))
		}
		for k, got := range [][]float32{computed(t, f, sum), computed(t, f, least), places, computed(t, f, std)} {
			if !slices.EqualFunc(got, want[k], func(g float32, w float64) bool { return isNear(float64(g), w, 0) }) {
				t.Errorf("reduction %d is %v, want %v", k, got, want[k])
			}
		}
	})
}

func TestPlacesPast32Bits(t *testing.T) {
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		last := Arange[int64](f.on, lazy.MaxElements).Slice(0, -50, lazy.MaxElements)
		if got := computed(t, f, last.Sub(lazy.MaxElements-20).Abs().ArgMin()); got[0] != 30 {
			t.Errorf("got %v", got)
		}
	})
}

func TestEmptyAxesAndNarrowSums(t *testing.T) {
	f := fusedForm{t.Context(), On(nil)}
	x := Zeros[float32](f.on, 0, 2)
	if got := computed(t, f, x.Sum(0)); !slices.Equal(got, []float32{0, 0}) {
		t.Errorf("the sum of nothing is %v", got)
	}
	if got := computed(t, f, x.Mean().IsNaN().And(x.Greater(1).All())); !got[0] {
		t.Error("the mean of nothing is a number, or not all of nothing holds")
	}
	if got := computed(t, f, x.Max(1)); len(got) != 0 {
		t.Errorf("no rows have the maxima %v", got)
	}
	if got := computed(t, f, Ones[uint8](f.on, 255).Sum()); got[0] != 255 {
		t.Errorf("255 ones make %v", got)
	}
	if _, err := Ones[uint8](f.on, 256).Sum().Item(f.ctx); !errors.Is(err, ErrOverflow) {
		t.Errorf("a sum past its type gives the error %v", err)
	}
}

func softmaxOfRows(x Array[float32]) Array[float32] {
	e := x.Sub(x.Max(1, KeepDims)).Exp()
	return e.Div(e.Sum(1, KeepDims))
}

func checkSoftmax(t *testing.T, f fusedForm, rows, columns int) {
	t.Helper()
	values := make([]float32, rows*columns)
	for i := range values {
		values[i] = float32(500 + i*7%23)
	}
	got := computed(t, f, softmaxOfRows(From(f.on, values, rows, columns)))
	for row := range slices.Chunk(values, columns) {
		sum := 0.0
		for _, v := range row {
			sum += math.Exp(float64(v))
		}
		for j, v := range row {
			if want := math.Exp(float64(v)) / sum; !isNear(float64(got[j]), want, 2e-6*want) {
				t.Fatalf("%d × %d: column %d is %v, want %v", rows, columns, j, got[j], want)
			}
		}
		got = got[columns:]
	}
}

func TestSoftmax(t *testing.T) {
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		lengths := []int{3, 64, 1001, 4096}
		if f.on.Queue() == nil || cltest.Full() {
			lengths = append(lengths, 8000, 16384, 20_001, 40_000)
		}
		for _, columns := range lengths {
			checkSoftmax(t, f, 5, columns)
		}
	})
}

func TestFusedKernelsUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		f := formOn(t, dev, schedule.GPU, smallTiles)
		checkSoftmax(t, f, 3, 37)
		checkSoftmax(t, f, 2, 1100)
		checkMoments[float32](t, f, 2, 1100, 1, 1e6, 1e-6)
		checkMoments[float32](t, f, 150, 18, 0, 1e6, 1e-6)
		checkMoments[float32](t, formOn(t, dev, schedule.CPU, smallTiles), 35, 18, 0, 1e6, 1e-6)
		// Oclgrind 21.10 takes a true lane of a vector comparison for 255 in some selections. So
		// these are run for their accesses, and TestDrawnExpressionsAgree checks their values.
		for seed := uint64(0); seed < 60 && cltest.Full(); seed++ {
			drawn(t, f, seed, false, true)
		}
	})
}

func TestFusedKernelsAreCut(t *testing.T) {
	f := formOn(t, cltest.Cutting(t, 50), schedule.CPU, "nd.stretch=256")
	cltest.CheckCuts(t, func(scale int) { checkMoments[float32](t, f, 20*scale, 9000, 1, 1e6, 1e-6) }, "merge_parts")
}

// Plain Go takes columns some rows at a time, in blocks and parts. Stored the other way, they are rows.
func TestColumnsReduceAsRowsDo(t *testing.T) {
	f := fusedForm{t.Context(), On(nil)}
	for _, shape := range [][]int{{8, 9}, {603, 1031}, {1001, 100}, {23, 600}} {
		u := Uniform[float64](NewRandom(f.on, 1), shape...)
		x := Where(u.Greater(1e-3), u.Mul(50).Floor().Add(1e9), math.NaN()) // with many ties
		results := func(x Array[float64], axis int) []float64 {
			a, b := x.Neg().Add(1), x.Sub(1e9).Abs() // several values, so that registers are used again
			all := []Array[float64]{a.Sum(axis), b.Var(axis), x.Std(axis), b.Max(axis), Cast[float64](a.ArgMin(axis)), Cast[float64](b.ArgMin(axis))}
			return computed(t, f, Concat(0, all...))
		}
		down := results(From(f.on, computed(t, f, x), shape...), 0)
		for i, want := range results(From(f.on, computed(t, f, x.T()), shape[1], shape[0]), 1) {
			if got := down[i]; math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 1e-14*math.Abs(want) {
				t.Fatalf("shape %v: result %d of column %d is %v, want %v", shape, i/shape[1], i%shape[1], got, want)
			}
		}
	}
}
