package along

import (
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Ordering asks for the first Keep elements of each of Rows sorted rows of N. The sort is
// stable in either direction, -0 equals +0, and NaN is the greatest.
type Ordering struct {
	Rows, N, Keep int
	Descending    bool
}

// An order turns an element's bits into a key that ascends, as order.cl explains.
type order struct{ sign, floatSign, infinity, flip uint64 }

func orderOf(t dtype.Type, descending bool) order {
	top := uint64(1) << (8*t.Size() - 1)
	o := order{infinity: math.MaxUint64}
	switch {
	case t == dtype.Float32:
		o = order{sign: top, floatSign: top, infinity: uint64(math.Float32bits(float32(math.Inf(1))))}
	case t == dtype.Float64:
		o = order{sign: top, floatSign: top, infinity: math.Float64bits(math.Inf(1))}
	case t.Class() == dtype.Signed:
		o.sign = top
	}
	if descending {
		o.flip = math.MaxUint64
	}
	return o
}

type bits interface{ uint8 | uint32 | uint64 }

func keyOf[B bits](o *order, x B) B {
	key := x ^ B(o.sign)
	if x&B(o.floatSign) != 0 {
		key = -x
	}
	if x&^B(o.sign) > B(o.infinity) {
		key = ^B(0)
	}
	return key ^ B(o.flip)
}

// Sort sets values to the elements that the ordering asks for, and places to where they lie in
// their rows. Either may be nil.
func Sort[T arrays.Number](ctx context.Context, values []T, places []int64, src []T, o Ordering) error {
	switch keys := orderOf(dtype.Of[T](), o.Descending); dtype.SizeOf[T]() {
	case 1:
		return sortRows(ctx, dtype.Cast[uint8](values), places, dtype.Cast[uint8](src), o, &keys)
	case 4:
		return sortRows(ctx, dtype.Cast[uint32](values), places, dtype.Cast[uint32](src), o, &keys)
	default:
		return sortRows(ctx, dtype.Cast[uint64](values), places, dtype.Cast[uint64](src), o, &keys)
	}
}

// An entry is a key with its place in the row.
type entry[B bits] struct {
	key   B
	place int
}

func (a entry[B]) precedes(b entry[B]) bool {
	return a.key < b.key || a.key == b.key && a.place < b.place
}

// stretch is the part of a long row that one core takes.
const stretch = 1 << 18

func sortRows[B bits](ctx context.Context, values []B, places []int64, src []B, o Ordering, keys *order) error {
	put := func(row, rank, place int) {
		if values != nil {
			values[row*o.Keep+rank] = src[row*o.N+place]
		}
		if places != nil {
			places[row*o.Keep+rank] = int64(place)
		}
	}
	if o.N > stretch && (o.Rows < runtime.GOMAXPROCS(0) || o.N > 16*stretch) {
		for row := range o.Rows {
			sorted, err := sortLongRow(ctx, src[row*o.N:][:o.N], o.Keep, keys)
			if err != nil {
				return err
			}
			for rank, place := range sorted[:o.Keep] {
				put(row, rank, place)
			}
		}
		return nil
	}
	return parallel.For(ctx, o.Rows, stretch/o.N, func(from, to int) {
		var s sorter[B]
		for row := from; row < to; row++ {
			for rank, e := range s.first(src[row*o.N:][:o.N], o.Keep, keys) {
				put(row, rank, e.place)
			}
		}
	})
}

// sortLongRow returns at least the first keep places of a row, using all cores. Each stretch
// gives its own first, and a stable sort of those decides.
func sortLongRow[B bits](ctx context.Context, row []B, keep int, o *order) ([]int, error) {
	kept := stretch
	if worthAHeap(stretch, keep) {
		kept = keep
	}
	last := arith.CeilDiv(len(row), stretch) - 1
	n := last*kept + min(len(row)-last*stretch, kept)
	keys, places := make([]B, n), make([]int, n)
	err := parallel.For(ctx, len(row), stretch, func(from, to int) {
		if kept == stretch {
			for i := from; i < to; i++ {
				keys[i], places[i] = keyOf(o, row[i]), i
			}
			return
		}
		for rank, e := range new(sorter[B]).first(row[from:to], min(kept, to-from), o) {
			keys[from/stretch*kept+rank], places[from/stretch*kept+rank] = e.key, from+e.place
		}
	})
	if err != nil {
		return nil, err
	}
	switch keys := any(keys).(type) {
	case []uint8:
		err = arrays.SortPairs(ctx, keys, places, keys, places)
	case []uint32:
		err = arrays.SortPairs(ctx, keys, places, keys, places)
	case []uint64:
		for i := range keys {
			keys[i] ^= 1 << 63 // that sort's 64-bit keys are signed
		}
		err = arrays.SortPairs(ctx, dtype.Cast[int64](keys), places, dtype.Cast[int64](keys), places)
	}
	return places, err
}

func worthAHeap(n, keep int) bool { return keep <= n/32 || keep <= n/4 && n <= 256 }

// A sorter sorts one row after another in the same memory, by the methods of order_cpu.cl.
type sorter[B bits] struct{ entries, spare []entry[B] }

func (s *sorter[B]) first(row []B, keep int, o *order) []entry[B] {
	n := len(row)
	if worthAHeap(n, keep) {
		n = keep
	}
	s.entries = slices.Grow(s.entries[:0], n)[:n]
	entries := s.entries
	if n < len(row) {
		keepFirst(entries, row, o)
		return entries
	}
	for i, x := range row {
		entries[i] = entry[B]{keyOf(o, x), i}
	}
	if n > 48 {
		s.spare = slices.Grow(s.spare[:0], n)[:n]
		return radixSort(entries, s.spare)[:keep]
	}
	for i, e := range entries {
		for ; i > 0 && e.key < entries[i-1].key; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
	return entries[:keep]
}

// radixSort returns the one of its arguments that ends up sorted.
func radixSort[B bits](from, to []entry[B]) []entry[B] {
	for shift := 0; shift < 8*dtype.SizeOf[B](); shift += 8 {
		var next [256]int32
		digit := func(e entry[B]) uint8 { return uint8(uint64(e.key) >> (shift & 63)) }
		for _, e := range from {
			next[digit(e)]++
		}
		if int(next[digit(from[0])]) == len(from) {
			continue
		}
		var place int32
		for d, count := range next {
			next[d], place = place, place+count
		}
		for _, e := range from {
			d := digit(e)
			to[next[d]] = e
			next[d]++
		}
		from, to = to, from
	}
	return from
}

// keepFirst fills heap with the row's first entries, in order.
func keepFirst[B bits](heap []entry[B], row []B, o *order) {
	for i := range heap {
		heap[i] = entry[B]{^B(0), math.MaxInt}
	}
	for i, x := range row {
		if key := keyOf(o, x); key < heap[0].key || i < len(heap) {
			replaceTop(heap, entry[B]{key, i})
		}
	}
	for size := len(heap) - 1; size > 0; size-- {
		top := heap[0]
		replaceTop(heap[:size], heap[size])
		heap[size] = top
	}
}

// replaceTop puts e in the place of a heap's top, which is the last of its entries.
func replaceTop[B bits](heap []entry[B], e entry[B]) {
	i := 0
	for child := 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].precedes(heap[child+1]) {
			child++
		}
		if !e.precedes(heap[child]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = e
}
