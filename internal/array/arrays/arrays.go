// Package arrays holds the Go forms of the operations in package kernels, which
// run on all cores, and makes seeded data for them.
package arrays

import (
	"context"
	"encoding/binary"
	"math/rand/v2"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Transpose sets dst[c*rows+r] = src[r*cols+c]. Both have rows × cols elements,
// and do not overlap.
func Transpose[T any](ctx context.Context, dst, src []T, rows, cols int) error {
	// A block's rows of src stay in the cache while its columns are walked.
	const side = 32
	across := (cols + side - 1) / side
	return parallel.For(ctx, (rows+side-1)/side*across, 64, func(from, to int) {
		for block := from; block < to; block++ {
			top, left := block/across*side, block%across*side
			for c := left; c < min(left+side, cols); c++ {
				run := dst[c*rows+top : c*rows+min(top+side, rows)]
				for r := range run {
					run[r] = src[(top+r)*cols+c]
				}
			}
		}
	})
}

// Copy copies src to dst, which is as long.
func Copy[T any](ctx context.Context, dst, src []T) error {
	return parallel.For(ctx, len(src), 1<<18, func(from, to int) { copy(dst[from:to], src[from:to]) })
}

// piece is the length of a run with a generator of its own, which makes seeded
// data the same on any number of cores.
const piece = 1 << 16

// RandomFloats fills values with seeded numbers, uniform in [0, 1).
func RandomFloats(ctx context.Context, values []float32, seed uint64) error {
	return parallel.For(ctx, len(values), piece, func(from, to int) {
		random := rand.NewPCG(seed, uint64(from))
		for i := from; i < to; i++ {
			values[i] = float32(random.Uint64()>>40) / (1 << 24)
		}
	})
}

// RandomBytes fills data with seeded noise.
func RandomBytes(ctx context.Context, data []byte, seed uint64) error {
	return parallel.For(ctx, len(data), piece, func(from, to int) {
		random := rand.NewPCG(seed, uint64(from))
		var word [8]byte
		for i := from; i < to; i += len(word) {
			binary.LittleEndian.PutUint64(word[:], random.Uint64())
			copy(data[i:to], word[:])
		}
	})
}
