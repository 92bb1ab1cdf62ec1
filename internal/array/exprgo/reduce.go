package exprgo

import (
	"math"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// A reducer holds the running totals of some neighbouring results.
type reducer interface {
	reset(results int)
	// rows adds each row of a block to its own total. first is the index of the first column.
	rows(block []byte, width, first int)
	// columns adds each column of a block to its own total. first is the index of the first row.
	columns(block []byte, first int)
	// merge adds the totals of later elements.
	merge(later reducer)
	// finish writes the results of n elements each, and reports whether they all fit their type.
	finish(out []byte, n int) bool
}

// totals is a reducer of elements T, with running totals S and results R. The zero S has no elements.
type totals[T, R number, S any] struct {
	each   []S
	row    func(s *S, x []T, first int)
	column func(s []S, x []T, index int) // one element for each total
	join   func(s *S, later S)
	result func(s S, n int) (R, bool)
}

func (t *totals[T, R, S]) reset(results int) {
	t.each = slices.Grow(t.each[:0], results)[:results]
	clear(t.each)
}

func (t *totals[T, R, S]) rows(block []byte, width, first int) {
	x := expr.Slice[T](block)
	for i := range t.each {
		for at := 0; at < width; at += blockSize { // which bounds the roundings in a plain sum
			t.row(&t.each[i], x[i*width:][at:min(at+blockSize, width)], first+at)
		}
	}
}

func (t *totals[T, R, S]) columns(block []byte, first int) {
	for x := expr.Slice[T](block); len(x) > 0; x, first = x[len(t.each):], first+1 {
		t.column(t.each, x[:len(t.each)], first)
	}
}

func (t *totals[T, R, S]) merge(later reducer) {
	for i, s := range later.(*totals[T, R, S]).each {
		t.join(&t.each[i], s)
	}
}

func (t *totals[T, R, S]) finish(out []byte, n int) bool {
	results, allFit := expr.Slice[R](out), true
	for i, s := range t.each {
		var fits bool
		results[i], fits = t.result(s, n)
		allFit = allFit && fits
	}
	return allFit
}

func (f integers[T]) reducer(op expr.Op) reducer {
	if op != expr.Sum {
		return f.common.reducer(op)
	}
	return &totals[int64, int64, int128]{
		row: func(s *int128, x []int64, _ int) {
			sum := *s
			for _, v := range x {
				sum = sum.plus(widen(v))
			}
			*s = sum
		},
		column: func(s []int128, x []int64, _ int) {
			for i, v := range x {
				s[i] = s[i].plus(widen(v))
			}
		},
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
		return &totals[T, T, sum]{row: sumRow[T], column: sumColumn[T],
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
		return &totals[T, T, spread]{row: spreadRow[T], column: spreadColumn[T], join: (*spread).join,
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
	s = s[:len(x)]
	if narrow, ok := any(x).([]float32); ok { // float64 has 29 bits to spare
		for i, v := range narrow {
			s[i].value += float64(v)
		}
		return
	}
	for i, v := range x {
		s[i].add(float64(v))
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
	mean, squares := sumFrom(x, origin)/n, 0.0
	for _, v := range x {
		d := float64(v) - origin - mean
		squares += d * d
	}
	s.join(spread{n, origin, mean, squares})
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

// An extreme is the best element so far, and its index from 1.
type extreme[T number] struct {
	value T
	place int
}

// offer keeps the first NaN, or else the first of the best. But the value of equal zeros is
// as Go's min and max have it.
func (e *extreme[T]) offer(v T, place int, least bool) {
	switch {
	case e.place > 0 && isNaN(e.value):
	case e.place == 0 || isNaN(v) || v != e.value && v < e.value == least:
		e.value, e.place = v, place
	case least:
		e.value = min(e.value, v)
	default:
		e.value = max(e.value, v)
	}
}

func isNaN[T number](v T) bool { return v != v } //nolint:gocritic // only NaN differs from itself

func (common[T]) reducer(op expr.Op) reducer {
	least := op == expr.Min || op == expr.ArgMin
	row := func(e *extreme[T], x []T, first int) {
		e.offer(x[0], first+1, least)
		best := e.value
		for i, v := range x {
			if least && v > best || !least && v < best {
				continue
			}
			e.offer(v, first+i+1, least)
			best = e.value
		}
	}
	column := func(each []extreme[T], x []T, index int) {
		for i, v := range x {
			e := &each[i]
			if loses := least && v > e.value || !least && v < e.value; !loses || e.place == 0 {
				e.offer(v, index+1, least)
			}
		}
	}
	join := func(e *extreme[T], later extreme[T]) { e.offer(later.value, later.place, least) }
	if op == expr.Min || op == expr.Max {
		return &totals[T, T, extreme[T]]{nil, row, column, join, func(e extreme[T], _ int) (T, bool) { return e.value, true }}
	}
	return &totals[T, int64, extreme[T]]{nil, row, column, join, func(e extreme[T], _ int) (int64, bool) { return int64(e.place - 1), true }}
}
