package along_test

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/arrays"
)

func cumsum[T int64 | arrays.Float](p place, src []T, s along.Shape) []T {
	got, err := result(p, len(src), func(dst []T) error { return along.Cumsum(p.ctx, dst, src, s) },
		func(dst cl.Memory) error { return device[T](p).Cumsum(p.ctx, dst, upload(p, src), s) })
	p.must(err)
	return got
}

func testCumsum[T int64 | arrays.Float](p place, shapes ...along.Shape) {
	for _, s := range shapes {
		src := whole[T](s.Outer * s.N * s.Inner)
		want := slices.Clone(src)
		for i := range want {
			if i/s.Inner%s.N > 0 {
				want[i] += want[i-s.Inner]
			}
		}
		sameBits(p, s, cumsum(p, src, s), want)
	}
}

func TestCumsum(t *testing.T) {
	shapes := []along.Shape{{1, 1, 1}, {1, 777, 1}, {300, 3, 1}, {7, 17, 1}, {5, 513, 1}, {2, 70001, 1}, {3, 9, 531}, {1, 50011, 3}, {2, 300, 33}}
	everywhere(t, func(p place) {
		testCumsum[float32](p, shapes...)
		if p.sweeps() {
			testCumsum[int64](p, shapes...)
			if p.hasFloat64() {
				testCumsum[float64](p, shapes...)
			}
		}
	})
}

func TestCumsumOfFloat64DoesNotDriftInGo(t *testing.T) {
	const n = 1 << 21
	term := 0.3
	sums := cumsum(place{T: t, ctx: t.Context()}, slices.Repeat([]float64{term}, 2*n), along.Shape{1, n, 2})
	if got := sums[2*n-1]; math.Abs(got-n*term) > 1e-14*n*term {
		t.Errorf("got %v, want %v", got, n*term)
	}
}

func TestCumsumNeitherDriftsNorLosesAnInfinity(t *testing.T) {
	everywhere(t, func(p place) {
		for _, s := range []along.Shape{{2, 200003, 1}, {1, 30011, 17}} {
			src := tenths(s.Outer * s.N * s.Inner)
			for i, got := range cumsum(p, src, s) {
				if !nearTenths(got, i/s.Inner%s.N+1) {
					p.Fatalf("%+v: element %d is %v", s, i, got)
				}
			}
			src[0] = float32(math.Inf(1))
			if last := cumsum(p, src, s)[(s.N-1)*s.Inner]; last != src[0] {
				p.Errorf("%+v: a line that begins with +Inf ends with %v", s, last)
			}
		}
	})
}
