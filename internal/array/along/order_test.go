package along_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// awkward returns a row for each kind of trouble in turn: many ties among extremes, NaNs and both
// zeros; distinct values; all the largest in a few work-items' quads; a constant; and a ramp.
func awkward[T arrays.Number](rows, n int) []T {
	special := dtype.Cast[T]([]int64{0, -1, math.MinInt64, math.MaxInt64, 0x7ff0 << 48, -1 << 52, 0x7f800000ff800000, 1})
	return generate(rows*n, func(random *rand.Rand, i int) T {
		switch (i/n + n) % 5 {
		case 0:
			return special[random.IntN(len(special))]
		case 1:
			return T(random.Int32())
		case 2:
			return T(random.IntN(50) + 100*arith.OneIf(i%n%1024 < 8))
		case 3:
			return special[1]
		}
		return T(i % n)
	})
}

// testSort takes each {rows, n, keep} in both directions.
func testSort[T arrays.Number](p place, shapes ...[3]int) {
	isNaN := func(v T) int { return arith.OneIf(math.IsNaN(float64(v))) }
	for _, shape := range shapes {
		src := awkward[T](shape[0], shape[1])
		for _, sign := range []int{1, -1} {
			o := along.Ordering{Rows: shape[0], N: shape[1], Keep: shape[2], Descending: sign < 0}
			var wantValues []T
			var wantPlaces []int64
			for row := range slices.Chunk(src, o.N) {
				places := generate(o.N, func(_ *rand.Rand, i int) int64 { return int64(i) })
				slices.SortFunc(places, func(i, j int64) int {
					return cmp.Or(sign*cmp.Or(isNaN(row[i])-isNaN(row[j]), cmp.Compare(row[i], row[j])), int(i-j))
				})
				for _, place := range places[:o.Keep] {
					wantValues, wantPlaces = append(wantValues, row[place]), append(wantPlaces, place)
				}
			}
			values, err := result(p, o.Rows*o.Keep, func(dst []T) error { return along.Sort(p.ctx, dst, nil, src, o) },
				func(dst cl.Memory) error { return device[T](p).Sort(p.ctx, dst, nil, upload(p, src), o) })
			p.must(err)
			sameBits(p, o, values, wantValues)
			places, err := result(p, o.Rows*o.Keep, func(dst []int64) error { return along.Sort(p.ctx, nil, dst, src, o) },
				func(dst cl.Memory) error { return device[T](p).Sort(p.ctx, nil, dst, upload(p, src), o) })
			p.must(err)
			sameBits(p, o, places, wantPlaces)
		}
	}
}

func TestSortAndTopK(t *testing.T) {
	shapes := [][3]int{
		{1, 1, 1}, {700, 3, 3}, {11, 33, 33}, {5, 64, 4}, {5, 1025, 1025}, // whole rows
		{5, 131, 1}, {5, 1024, 64}, {5, 2049, 128}, {5, 16384, 10}, // a few of each
		{5, 9001, 130}, {1, 70002, 10}, {1, 20001, 20001}, // by blocks, and all at once
	}
	more := [][3]int{{5, 4096, 4096}, {5, 4099, 4099}, {1, 270001, 7}, {1, 20000, 9000}, {1, 300001, 9000}}
	everywhere(t, func(p place) {
		if p.leftToOclgrind() {
			p.Skip("set CLKIT_TEST_FULL=1")
		}
		testSort[float32](p, shapes...)
		others := shapes[:8]
		if cltest.Full() || p.q != nil && p.sweeps() {
			others = slices.Concat(shapes, more)
			testSort[float32](p, append(more, [3]int{257, 4097, 4097})...)
		} else if p.q == nil {
			testSort[float32](p, more[2])
		}
		testSort[int32](p, shapes[:8]...) // which has the programs of float32
		testSort[uint32](p, shapes[:8]...)
		if p.sweeps() {
			testSort[uint8](p, others...)
			testSort[int64](p, others...)
			if p.hasFloat64() {
				testSort[float64](p, others...)
			}
		}
	})
}
