package arrays

import (
	"runtime"
	"slices"
	"testing"
)

func TestTransposeByHand(t *testing.T) {
	got := make([]int, 6)
	if err := Transpose(t.Context(), got, []int{1, 2, 3, 4, 5, 6}, 2, 3); err != nil {
		t.Fatal(err)
	}
	if want := []int{1, 4, 2, 5, 3, 6}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRandomDataDependsOnTheSeedAlone(t *testing.T) {
	draw := func(seed uint64, cores int) []float32 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		values := make([]float32, 3*piece+5)
		if err := RandomFloats(t.Context(), values, seed); err != nil {
			t.Fatal(err)
		}
		return values
	}
	values := draw(1, 1)
	if !slices.Equal(values, draw(1, 4)) {
		t.Error("the data depends on the number of cores")
	}
	if slices.Equal(values, draw(2, 1)) || slices.Equal(values[:piece], values[piece:2*piece]) {
		t.Error("the data repeats")
	}
	if low, high := slices.Min(values), slices.Max(values); low < 0 || low > 0.01 || high < 0.99 || high >= 1 {
		t.Errorf("the values span %v…%v, want nearly all of [0, 1)", low, high)
	}
}
