package exprgo

import (
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// A reducer holds the running totals of some neighbouring results.
type reducer interface {
	reset(results int)
	// rows adds each row of a block to its own total. first is the index of the first column.
	rows(block []byte, width, first int)
	// columns adds each column of a block to its own total. first is the index of the first row.
	// Unless the block is the last, fewer than depth rows may wait for the next, and must not change.
	columns(block []byte, first int, last bool)
	// merge adds the totals of later elements.
	merge(later reducer)
	// finish writes the results of n elements each, and reports whether they all fit their type.
	finish(out []byte, n int) bool
}

// totals is a reducer of elements T, with running totals S and results R. The zero S has no elements.
type totals[T, R number, S any] struct {
	row    func(s *S, x []T, first int)
	column func(s []S, x []T, index int)   // one element for each total
	band   func(s []S, x [][]T, first int) // depth elements for each
	join   func(s *S, later S)
	result func(s S, n int) (R, bool)

	each    []S
	waiting [][]T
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

func (t *totals[T, R, S]) columns(block []byte, first int, last bool) {
	first -= len(t.waiting)
	for x := expr.Slice[T](block); len(x) > 0; x = x[len(t.each):] {
		if t.waiting = append(t.waiting, x[:len(t.each)]); len(t.waiting) == depth {
			t.band(t.each, t.waiting, first)
			t.waiting, first = t.waiting[:0], first+depth
		}
	}
	if last {
		for i, x := range t.waiting {
			t.column(t.each, x, first+i)
		}
		t.waiting = t.waiting[:0]
	}
}

// eight returns the rows of a band at one length, which lets the compiler drop its checks of bounds.
func eight[T any](x [][]T, n int) (a, b, c, d, e, f, g, h []T) {
	return x[0][:n], x[1][:n], x[2][:n], x[3][:n], x[4][:n], x[5][:n], x[6][:n], x[depth-1][:n]
}

// rowByRow is the band of a reduction that gains nothing from having several rows.
func rowByRow[T, S any](column func([]S, []T, int)) func([]S, [][]T, int) {
	return func(s []S, x [][]T, first int) {
		for i, row := range x {
			column(s, row, first+i)
		}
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
