package arrays_test

import (
	"testing"

	"github.com/clkit-go/clkit/internal/array/arrays"
)

func histogramIs[T arrays.Number](t *testing.T, src []T, low, high float64, want ...int64) {
	t.Helper()
	got := make([]int64, len(want))
	if err := arrays.Histogram(t.Context(), got, src, low, high); err != nil || arrays.Equal(got, want) != nil {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

// The counts are those of NumPy 1.24.
func TestHistogramMatchesNumPy(t *testing.T) {
	histogramIs(t, []float32{0, .1, .2, .3, .4, .5, .6, .7, .8, .9, 1}, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
	histogramIs(t, []float64{0, .1, .2, .3, .4, .5, .6, .7, .8, .9, 1}, 0, 1, 1, 1, 2, 0, 1, 2, 1, 0, 1, 2)
	bytes := make([]uint8, 256)
	for i := range bytes {
		bytes[i] = uint8(i)
	}
	histogramIs(t, bytes, -128, 128, 0, 0, 26, 51, 52)
	histogramIs(t, []int64{1<<62 - 257, 1<<62 - 256, 1<<62 + 512, 1<<62 + 513}, 0, 1<<62, 0, 3)
	histogramIs(t, []int32{4, 5, 6}, 5, 5, 0, 1, 0)
}
