package arrays_test

import (
	"math"
	"runtime"
	"testing"

	"github.com/clkit-go/clkit/internal/array/arrays"
)

// The tests of package kernels compare the Go forms with their definitions.

func TestSumsAreTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	values := make([]float64, 500009)
	for i := range values {
		values[i] = math.Tan(float64(i))
	}
	var first []float64
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		got := make([]float64, len(values))
		dot, err := arrays.Dot[float64](t.Context(), values, values)
		for _, err := range []error{
			err, arrays.Scan(t.Context(), got, values),
			arrays.CheckDot(t.Context(), dot, values, values), arrays.CheckScan(t.Context(), got, values),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got = append(got, dot); first == nil {
			first = got
		} else if err := arrays.Equal(got, first); err != nil {
			t.Error(err)
		}
	}
}

func TestCheckSumTellsRightFromWrong(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	for _, c := range []struct{ src, right, wrong []float32 }{
		{nil, []float32{0}, []float32{1e-40, nan}},
		{[]float32{1000, -999}, []float32{1, 1.019}, []float32{1.021, inf, nan}},
		{[]float32{1, inf}, []float32{inf}, []float32{1, -inf, nan}},
		{[]float32{-inf, inf}, []float32{nan}, []float32{0, inf}},
		{[]float32{1, nan}, []float32{nan}, []float32{1, inf}},
		{[]float32{3e38, 3e38, -3e38}, []float32{3e38, inf}, []float32{0, -inf, nan}},
	} {
		for _, got := range c.right {
			if err := arrays.CheckSum(t.Context(), got, c.src); err != nil {
				t.Errorf("%v: %v", c.src, err)
			}
		}
		for _, got := range c.wrong {
			if arrays.CheckSum(t.Context(), got, c.src) == nil {
				t.Errorf("%v passed as the sum of %v", got, c.src)
			}
		}
	}
	a := []int32{1 << 30, 3}
	if arrays.CheckDot(t.Context(), int64(1<<60+9), a, a) != nil || arrays.CheckDot(t.Context(), int64(1<<60+8), a, a) == nil {
		t.Error("an integer dot product is not checked exactly")
	}
}

func TestCheckScanHoldsEachPlaceToItsOwnTerms(t *testing.T) {
	ctx, src := t.Context(), []float32{1, 1, 1e9}
	if err := arrays.CheckScan(ctx, []float32{1, 2, 1.000001e9}, src); err != nil {
		t.Error(err)
	}
	if arrays.CheckScan(ctx, []float32{1, 2.001, 1e9}, src) == nil || arrays.CheckScan(ctx, []float32{1, 2}, src) == nil ||
		arrays.CheckScan(ctx, []uint8{200, 255}, []uint8{200, 100}) == nil {
		t.Error("a wrong scan passed")
	}
}

func TestEmptyArraysHaveNoExtremes(t *testing.T) {
	if _, err := arrays.Min[int32](t.Context(), nil); err == nil {
		t.Error("got no error")
	}
}
