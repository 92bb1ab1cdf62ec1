package exprgo

import (
	"math"
	"math/bits"

	"github.com/clkit-go/clkit/internal/array/expr"
)

func (f integers[T]) reducer(op expr.Op) reducer {
	if op != expr.Sum {
		return f.common.reducer(op)
	}
	column := func(s []int128, x []int64, _ int) {
		for i, v := range x {
			s[i] = s[i].plus(widen(v))
		}
	}
	return &totals[int64, int64, int128]{
		row: func(s *int128, x []int64, _ int) {
			sum := *s
			for _, v := range x {
				sum = sum.plus(widen(v))
			}
			*s = sum
		},
		column: column,
		band:   rowByRow(column),
		join:   func(s *int128, later int128) { *s = s.plus(later) },
		result: func(s int128, _ int) (int64, bool) { return int64(s.low), s == widen(int64(s.low)) },
	}
}

// int128 holds any sum of int64, so whether one overflows does not depend on the order.
type int128 struct{ high, low uint64 }

func widen(v int64) int128 { return int128{uint64(v >> 63), uint64(v)} }

func (a int128) plus(b int128) int128 {
	low, carry := bits.Add64(a.low, b.low, 0)
	return int128{a.high + b.high + carry, low}
}

func (f floats[T]) reducer(op expr.Op) reducer {
	switch op {
	case expr.Sum, expr.Mean:
		return &totals[T, T, sum]{row: sumRow[T], column: sumColumn[T], band: sumBand[T],
			join: func(s *sum, later sum) { s.add(later.value); s.lost += later.lost },
			result: func(s sum, n int) (T, bool) {
				if !math.IsNaN(s.lost) { // as it is after an infinity
					s.value += s.lost
				}
				if op == expr.Mean {
					s.value /= float64(n)
				}
				return T(s.value), true
			}}
	case expr.Var, expr.Std:
		return &totals[T, T, spread]{row: spreadRow[T], column: spreadColumn[T], band: spreadBand[T], join: (*spread).join,
			result: func(s spread, n int) (T, bool) {
				if op == expr.Std {
					return T(math.Sqrt(s.squares / float64(n))), true
				}
				return T(s.squares / float64(n)), true
			}}
	default:
		return f.common.reducer(op)
	}
}

// A sum keeps what its additions round away, which Knuth's two-sum finds exactly.
type sum struct{ value, lost float64 }

func (s *sum) add(v float64) {
	next := s.value + v
	taken := next - s.value
	s.value, s.lost = next, s.lost+((s.value-(next-taken))+(v-taken))
}

func sumRow[T float](s *sum, x []T, _ int) { s.add(sumFrom(x, 0)) }

// sumFrom returns Σ (x − origin). Four chains of additions run side by side.
func sumFrom[T float](x []T, origin float64) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+(float64(x[0])-origin), b+(float64(x[1])-origin), c+(float64(x[2])-origin), d+(float64(x[3])-origin)
	}
	for _, v := range x {
		a += float64(v) - origin
	}
	return (a + b) + (c + d)
}

func sumColumn[T float](s []sum, x []T, _ int) {
	for i, v := range x {
		s[i].add(float64(v))
	}
}

func sumBand[T float](s []sum, x [][]T, _ int) {
	a, b, c, d, e, f, g, h := eight(x, len(s))
	for i := range s {
		s[i].add((float64(a[i]) + float64(b[i])) + (float64(c[i]) + float64(d[i])) +
			((float64(e[i]) + float64(f[i])) + (float64(g[i]) + float64(h[i]))))
	}
}

// A spread is the count and the mean of some elements, and the sum of their squared distances from
// that mean. The mean is measured from the first element, so a large common offset costs no digits.
type spread struct{ n, origin, mean, squares float64 }

// join is the update of Chan, Golub and LeVeque.
func (s *spread) join(later spread) {
	if s.n == 0 {
		*s = later
		return
	}
	gap, share := (later.origin-s.origin)+(later.mean-s.mean), later.n/(s.n+later.n)
	s.n, s.mean, s.squares = s.n+later.n, s.mean+gap*share, s.squares+later.squares+gap*gap*s.n*share
}

func spreadRow[T float](s *spread, x []T, _ int) {
	n, origin := float64(len(x)), float64(x[0])
	mean := sumFrom(x, origin) / n
	square := func(v T) float64 { d := float64(v) - origin - mean; return d * d }
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+square(x[0]), b+square(x[1]), c+square(x[2]), d+square(x[3])
	}
	for _, v := range x {
		a += square(v)
	}
	s.join(spread{n, origin, mean, (a + b) + (c + d)})
}

// spreadBand is [spreadRow] down each column. All have the same count, so they share one division.
func spreadBand[T float](each []spread, x [][]T, _ int) {
	n := each[0].n
	if n == 0 {
		for i, v := range x[0] {
			each[i].origin = float64(v)
		}
	}
	share := depth / (n + depth)
	weight := n * share
	a, b, c, d, e, f, g, h := eight(x, len(each))
	for i := range each {
		s := &each[i]
		x0, x1, x2, x3 := float64(a[i])-s.origin, float64(b[i])-s.origin, float64(c[i])-s.origin, float64(d[i])-s.origin
		x4, x5, x6, x7 := float64(e[i])-s.origin, float64(f[i])-s.origin, float64(g[i])-s.origin, float64(h[i])-s.origin
		mean := ((x0 + x1) + (x2 + x3) + ((x4 + x5) + (x6 + x7))) / depth
		x0, x1, x2, x3, x4, x5, x6, x7 = x0-mean, x1-mean, x2-mean, x3-mean, x4-mean, x5-mean, x6-mean, x7-mean
		squares := (x0*x0 + x1*x1) + (x2*x2 + x3*x3) + ((x4*x4 + x5*x5) + (x6*x6 + x7*x7))
		gap := mean - s.mean
		s.n, s.mean, s.squares = n+depth, s.mean+gap*share, s.squares+squares+gap*weight*gap
	}
}

// spreadColumn is Welford's update.
func spreadColumn[T float](each []spread, x []T, _ int) {
	n := each[0].n + 1
	if each = each[:len(x)]; n == 1 {
		for i, v := range x {
			each[i].origin = float64(v)
		}
	}
	share := 1 / n
	for i, v := range x {
		s := &each[i]
		d := float64(v) - s.origin - s.mean
		s.n, s.mean, s.squares = n, s.mean+d*share, s.squares+d*(d-d*share) // NaN, as in NumPy, if v is infinite
	}
}
