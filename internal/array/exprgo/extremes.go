package exprgo

import "github.com/clkit-go/clkit/internal/array/expr"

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
	band := func(each []extreme[T], x [][]T, first int) {
		a, b, c, d, e, f, g, h := eight(x, len(each))
		for i := range each {
			v := each[i].value
			allLose := least && a[i] > v && b[i] > v && c[i] > v && d[i] > v && e[i] > v && f[i] > v && g[i] > v && h[i] > v ||
				!least && a[i] < v && b[i] < v && c[i] < v && d[i] < v && e[i] < v && f[i] < v && g[i] < v && h[i] < v
			if allLose && each[i].place > 0 {
				continue
			}
			for j, row := range x {
				each[i].offer(row[i], first+j+1, least)
			}
		}
	}
	join := func(e *extreme[T], later extreme[T]) { e.offer(later.value, later.place, least) }
	if op == expr.Min || op == expr.Max {
		return &totals[T, T, extreme[T]]{row: row, column: column, band: band, join: join,
			result: func(e extreme[T], _ int) (T, bool) { return e.value, true }}
	}
	return &totals[T, int64, extreme[T]]{row: row, column: column, band: band, join: join,
		result: func(e extreme[T], _ int) (int64, bool) { return int64(e.place - 1), true }}
}
