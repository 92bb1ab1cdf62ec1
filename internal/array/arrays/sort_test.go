package arrays_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/clkit-go/clkit/internal/array/arrays"
)

func sortBytes[T arrays.Number](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(T(0))))
}

// sortAgainstDefinition sorts noise with the special keys mixed in. The values
// are the keys' places, so that the result can be checked pair by pair.
func sortAgainstDefinition[K arrays.Number](t *testing.T, special ...K) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	isNaN := func(k K) bool { return math.IsNaN(float64(k)) }
	less := func(a, b K) bool { return a < b || isNaN(b) && !isNaN(a) }
	for _, n := range []int{0, 1, 257, 1 << 17, 300007} {
		keys, places := make([]K, n), make([]int, n)
		must(arrays.RandomBytes(t.Context(), sortBytes(keys), 1))
		for i := range keys {
			if places[i] = i; i%3 == 0 {
				keys[i] = special[i/3%len(special)]
			}
		}
		original, got := slices.Clone(keys), make([]K, n)
		must(arrays.SortPairs(t.Context(), got, places, keys, places))
		if !slices.Equal(sortBytes(keys), sortBytes(original)) {
			t.Fatalf("%d of %T: the source changed", n, K(0))
		}
		for i, from := range places {
			if !slices.Equal(sortBytes(got[i:i+1]), sortBytes(keys[from:from+1])) {
				t.Fatalf("%d of %T: key %d is %v, but its value belongs to %v", n, K(0), i, got[i], keys[from])
			}
			if i > 0 && !less(got[i-1], got[i]) && (less(got[i], got[i-1]) || places[i-1] >= from) {
				t.Fatalf("%d of %T: %v from %d comes before %v from %d", n, K(0), got[i-1], places[i-1], got[i], from)
			}
		}
		must(arrays.Sort(t.Context(), keys, keys))
		if !slices.Equal(sortBytes(keys), sortBytes(got)) {
			t.Fatalf("%d of %T: Sort in place differs from SortPairs", n, K(0))
		}
	}
}

func TestSort(t *testing.T) {
	inf, minusZero := math.Inf(1), math.Copysign(0, -1)
	sortAgainstDefinition[uint8](t, 0, 255)
	sortAgainstDefinition[uint32](t, 0, math.MaxUint32)
	sortAgainstDefinition[int32](t, 0, -1, math.MinInt32, math.MaxInt32)
	sortAgainstDefinition[int64](t, 0, -1, math.MinInt64, math.MaxInt64)
	sortAgainstDefinition(t, 0, float32(minusZero), float32(inf), float32(-inf), math.Float32frombits(0xff800001), math.Float32frombits(1))
	sortAgainstDefinition(t, 0, minusZero, inf, -inf, math.NaN(), math.Float64frombits(0xfff0000000000001), math.Float64frombits(1))
}

func TestSortIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := arrays.Sort(ctx, make([]int32, 2), []int32{2, 1}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
