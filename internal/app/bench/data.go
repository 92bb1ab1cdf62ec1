package bench

import (
	"context"
	"hash/crc32"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// grain is the number of elements that a core takes at a time.
const grain = 1 << 18

// word returns the i-th random word of a seed. It is a hash of the two, so that
// bench/problems.py can make the same arrays without a file: change both or neither.
func word(seed uint32, i int) uint32 {
	x := uint32(i) + seed*0x9e3779b9
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return x ^ x>>16
}

// A generator sets the elements from…to of an array.
type generator[T any] func(values []T, seed uint32, from, to int)

// uniform gives floats in [0, 1), every uint8 and uint32, and the values of an
// int32 to the signed types.
func uniform[T arrays.Number](values []T, seed uint32, from, to int) {
	switch {
	case dtype.Of[T]().IsFloat():
		for i := from; i < to; i++ {
			values[i] = T(float32(word(seed, i)>>8) / (1 << 24))
		}
	case dtype.SizeOf[T]() == 1:
		for i := from; i < to; i++ {
			values[i] = T(word(seed, i>>2) >> (i & 3 * 8))
		}
	default:
		for i := from; i < to; i++ {
			values[i] = T(int32(word(seed, i)))
		}
	}
}

// small is [uniform] with integers of at most that many bits, so that a sum that is printed fits an int64.
func small[T arrays.Number](bits int) generator[T] {
	return func(values []T, seed uint32, from, to int) {
		uniform(values, seed, from, to)
		if !dtype.Of[T]().IsFloat() {
			for i := from; i < to; i++ {
				values[i] = T(int64(values[i]) % (1 << bits))
			}
		}
	}
}

// signed gives floats in [-1, 1). Products of positive matrices have elements
// so alike that a misplaced one could pass.
func signed[T arrays.Float](values []T, seed uint32, from, to int) {
	for i := from; i < to; i++ {
		values[i] = T(word(seed, i)>>8)/(1<<23) - 1
	}
}

func signedHalves(values []float16.Float16, seed uint32, from, to int) {
	for i := from; i < to; i++ {
		values[i] = float16.Fromfloat32(float32(word(seed, i)>>21)/(1<<10) - 1)
	}
}

func generate[T any](ctx context.Context, n int, seed uint32, fill generator[T]) ([]T, error) {
	values := make([]T, n)
	return values, parallel.For(ctx, n, grain, func(from, to int) { fill(values, seed, from, to) })
}

// fingerprint returns the CRC-32 of the last 1024 elements of each array.
func fingerprint[T cl.Element](inputs [][]T) (sum uint32) {
	for _, values := range inputs {
		sum = crc32.Update(sum, crc32.IEEETable, dtype.Bytes(values[max(len(values)-1024, 0):]))
	}
	return sum
}
