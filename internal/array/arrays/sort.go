package arrays

import (
	"context"
	"math"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Sort sets dst to the elements of src in ascending order. It is stable, -0
// equals +0, and NaNs come last. dst is as long as src, and may be src itself.
func Sort[T Number](ctx context.Context, dst, src []T) error {
	none := make([]struct{}, len(src))
	return SortPairs(ctx, dst, none, src, none)
}

// SortPairs is Sort, with each value going where its key goes. All four slices
// are equally long, and either destination may be its own source.
func SortPairs[K Number, V any](ctx context.Context, dstKeys []K, dstValues []V, keys []K, values []V) error {
	switch any(K(0)).(type) {
	case uint8:
		return radixSort(ctx, sortOrder[uint8]{}, dstKeys, dstValues, keys, values)
	case uint32:
		return radixSort(ctx, sortOrder[uint32]{}, dstKeys, dstValues, keys, values)
	case int32:
		return radixSort(ctx, sortOrder[uint32]{sign: 1 << 31}, dstKeys, dstValues, keys, values)
	case int64:
		return radixSort(ctx, sortOrder[uint64]{sign: 1 << 63}, dstKeys, dstValues, keys, values)
	case float32:
		order := sortOrder[uint32]{sign: 1 << 31, infinity: math.Float32bits(float32(math.Inf(1)))}
		return radixSort(ctx, order, dstKeys, dstValues, keys, values)
	default:
		order := sortOrder[uint64]{sign: 1 << 63, infinity: math.Float64bits(math.Inf(1))}
		return radixSort(ctx, order, dstKeys, dstValues, keys, values)
	}
}

// sortBits is an unsigned integer as large as a key.
type sortBits interface{ uint8 | uint32 | uint64 }

// sortOrder holds a key type's sign bit and the bits of its infinity, or 0 for
// what it lacks.
type sortOrder[B sortBits] struct{ sign, infinity B }

// digit returns one byte of a number that ascends as the keys do.
func (o sortOrder[B]) digit(key B, shift uint) uint8 {
	ordinal := key ^ o.sign
	if o.infinity != 0 {
		if key >= o.sign {
			ordinal = -key
		}
		if key&^o.sign > o.infinity {
			ordinal = ^B(0)
		}
	}
	return uint8(uint64(ordinal) >> (shift & 63))
}

// sortStretch is how many keys are counted, and then moved, as one piece of work.
const sortStretch = 1 << 17

// radixSort makes one stable pass for each byte of a key, the lowest first.
func radixSort[B sortBits, K Number, V any](ctx context.Context, order sortOrder[B], dstKeys []K, dstValues []V, keys []K, values []V) error {
	n, passes := len(keys), int(unsafe.Sizeof(B(0)))
	if n == 0 {
		return ctx.Err()
	}
	bitsOf := func(s []K) []B { return unsafe.Slice((*B)(unsafe.Pointer(&s[0])), n) }
	keyRoute, valueRoute := sortRoute(bitsOf(dstKeys), bitsOf(keys), passes), sortRoute(dstValues, values, passes)
	places := make([][256]int, (n+sortStretch-1)/sortStretch)
	for pass := range passes {
		shift, src := uint(8*pass), keyRoute[pass]
		err := parallel.For(ctx, n, sortStretch, func(from, to int) {
			places[from/sortStretch] = sortCount(order, shift, src[from:to])
		})
		if err != nil {
			return err
		}
		place := 0
		for digit := range 256 {
			for i := range places {
				places[i][digit], place = place, place+places[i][digit]
			}
		}
		err = parallel.For(ctx, n, sortStretch, func(from, to int) {
			sortScatter(order, shift, places[from/sortStretch], keyRoute[pass+1], valueRoute[pass+1], src[from:to], valueRoute[pass][from:to])
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sortRoute returns where the data lies before each pass, and after the last.
func sortRoute[T any](dst, src []T, passes int) [][]T {
	if passes == 1 {
		if &dst[0] == &src[0] {
			src = append([]T(nil), src...)
		}
		return [][]T{src, dst}
	}
	route, spare := [][]T{src}, make([]T, len(src))
	for range passes / 2 {
		route = append(route, spare, dst)
	}
	return route
}

func sortCount[B sortBits](order sortOrder[B], shift uint, keys []B) (counts [256]int) {
	for _, key := range keys {
		counts[order.digit(key, shift)]++
	}
	return counts
}

func sortScatter[B sortBits, V any](order sortOrder[B], shift uint, next [256]int, dstKeys []B, dstValues []V, keys []B, values []V) {
	for i, key := range keys {
		digit := order.digit(key, shift)
		place := next[digit]
		next[digit]++
		dstKeys[place], dstValues[place] = key, values[i]
	}
}
