package along_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/arrays"
)

// someIndices are as often negative as not, and a third of them name the last place.
func someIndices(count, n int) []int64 {
	return generate(count, func(random *rand.Rand, _ int) int64 { return int64(min(random.IntN(3*n)-n, n-1)) })
}

func take[T arrays.Number](p place, src []T, indices []int64, t along.Taking) ([]T, error) {
	return result(p, t.Outer*t.Count*t.Inner, func(dst []T) error { return along.Take(p.ctx, dst, src, indices, t) },
		func(dst cl.Memory) error {
			return device[T](p).Take(p.ctx, dst, upload(p, src), upload(p, indices), t)
		})
}

func testTake[T arrays.Number](p place, shapes ...along.Shape) {
	for _, s := range shapes {
		for _, each := range []bool{false, true} {
			t, src := along.Taking{Shape: s, Count: s.N + 3, Each: each}, whole[T](s.Outer*s.N*s.Inner)
			indices := someIndices(t.Count, s.N)
			if each {
				indices = someIndices(s.Outer*t.Count*s.Inner, s.N)
			}
			got, err := take(p, src, indices, t)
			p.must(err)
			sameBits(p, t, got, generate(len(got), func(_ *rand.Rand, i int) T {
				index := indices[i/s.Inner%t.Count]
				if each {
					index = indices[i]
				}
				return src[(i/s.Inner/t.Count*s.N+(int(index)+s.N)%s.N)*s.Inner+i%s.Inner]
			}))
		}
	}
}

func testConcat[T arrays.Number](p place, rows int, lengths ...int) {
	var parts [][]T
	var want []T
	for _, length := range lengths {
		parts = append(parts, whole[T](rows*length))
	}
	for row := range rows {
		for i, length := range lengths {
			want = append(want, parts[i][row*length:][:length]...)
		}
	}
	got, err := result(p, len(want), func(dst []T) error { return along.Concat(p.ctx, dst, parts, rows) }, func(dst cl.Memory) error {
		var buffers []cl.Memory
		for _, part := range parts {
			buffers = append(buffers, upload(p, part))
		}
		return device[T](p).Concat(p.ctx, dst, buffers, rows)
	})
	p.must(err)
	sameBits(p, lengths, got, want)
}

func testPlaces(p place, n int) {
	mask := generate(n, func(random *rand.Rand, i int) uint8 { return uint8(random.IntN(1 + (i/40+1)%3)) })
	var want []int64
	for i, on := range mask {
		if on != 0 {
			want = append(want, int64(i))
		}
	}
	got, err := result(p, len(want), func(dst []int64) error { return along.Places(p.ctx, dst, mask) },
		func(dst cl.Memory) error { return device[bool](p).Places(p.ctx, dst, upload(p, mask)) })
	p.must(err)
	sameBits(p, n, got, want)
}

func TestTakeConcatAndPlaces(t *testing.T) {
	shapes := []along.Shape{{1, 1, 1}, {1, 40009, 1}, {3, 70, 1}, {1, 600, 32}, {5, 7, 19}}
	everywhere(t, func(p place) {
		if p.leftToOclgrind() {
			p.Skip("set CLKIT_TEST_FULL=1")
		}
		testTake[float32](p, shapes...)
		testConcat[float32](p, 1, 70001, 4)
		testConcat[float32](p, 301, 3, 0, 256, 1)
		testPlaces(p, 70001)
		if p.sweeps() {
			testTake[uint8](p, shapes...)
			testTake[int64](p, shapes...)
			testConcat[uint8](p, 3, 16, 0, 5, 32)
		}
	})
}

func scatter[T arrays.Number](p place, base, values []T, indices []int64, s along.Scattering) ([]T, error) {
	return result(p, len(base), func(dst []T) error { return along.ScatterAdd(p.ctx, dst, base, values, indices, s) },
		func(dst cl.Memory) error {
			return device[T](p).ScatterAdd(p.ctx, dst, upload(p, base), upload(p, values), upload(p, indices), s)
		})
}

func testScatter[T arrays.Number](p place, shapes ...along.Scattering) {
	for _, s := range shapes {
		base, values, indices := whole[T](s.Targets*s.Inner), whole[T](s.Count*s.Inner), someIndices(s.Count, s.Targets)
		want := slices.Clone(base)
		for i, v := range values {
			want[(int(indices[i/s.Inner])+s.Targets)%s.Targets*s.Inner+i%s.Inner] += v
		}
		got, err := scatter(p, base, values, indices, s)
		p.must(err)
		sameBits(p, s, got, want)
	}
}

func TestScatterAdd(t *testing.T) {
	shapes := []along.Scattering{{1, 1, 1}, {64, 9001, 32}, {64, 40001, 1}, {50, 700, 37}, {9001, 40000, 3}, {20000, 5, 1}}
	everywhere(t, func(p place) {
		testScatter[float32](p, shapes...)
		if p.sweeps() {
			testScatter[uint8](p, shapes...)
			testScatter[int32](p, shapes...)
			testScatter[int64](p, shapes...)
			if p.hasFloat64() {
				testScatter[float64](p, shapes...)
			}
		}
		for _, s := range []along.Scattering{{64, 300007, 1}, {20000, 300007, 1}} {
			got, err := scatter(p, make([]float32, s.Targets), tenths(s.Count), make([]int64, s.Count), s)
			if p.must(err); !nearTenths(got[0], s.Count) {
				p.Errorf("%+v: the sum has drifted to %v", s, got[0])
			}
		}
	})
}

func testBadIndices(p place, lengths ...int) {
	for _, n := range lengths {
		for _, bad := range []int64{int64(n), int64(-n - 1), 1 << 32, math.MinInt64} {
			src, indices := whole[float32](n), []int64{0, bad, -1, math.MaxInt64}
			_, inTake := take(p, src, indices, along.Taking{Shape: along.Shape{Outer: 1, N: n, Inner: 1}, Count: 4})
			_, inScatter := scatter(p, src, whole[float32](4), indices, along.Scattering{Targets: n, Count: 4, Inner: 1})
			for _, err := range []error{inTake, inScatter} {
				if want := fmt.Sprint("index ", bad, " is out of range"); !errors.Is(err, cl.ErrArgument) || !strings.Contains(err.Error(), want) {
					p.Errorf("got %v, want ErrArgument with %q", err, want)
				}
			}
		}
	}
}

func TestTheFirstBadIndexIsNamed(t *testing.T) {
	everywhere(t, func(p place) { testBadIndices(p, 3, 20000) })
}
