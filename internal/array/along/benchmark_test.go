package along_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// BenchmarkMethods times a shape for each method, here and in the thin products, to compare their
// settings. Rates count the input alone. The array is 16384² on a GPU, and 4096² elsewhere.
func BenchmarkMethods(b *testing.B) {
	dev := cltest.Device(b)
	ctx, q, side := b.Context(), dev.Queue(), 4096
	if dev.Info().Kind == cl.GPU {
		side = 16384
	}
	n, d := side*side, along.Device{Queue: q, Type: dtype.Float32}
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	values := make([]float32, n)
	check(arrays.RandomFloats(ctx, values, 1))
	src, err := cl.Upload(ctx, q, values)
	check(err)
	defer src.Close()
	dst, err := cl.Alloc[float32](ctx, dev, n)
	check(err)
	defer dst.Close()
	run := func(name string, elements int, call func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(4 * int64(elements))
			for pass, calls := range []int{1, b.N} {
				if pass == 1 {
					b.ResetTimer()
				}
				for range calls {
					if err := call(); err != nil {
						b.Fatal(err)
					}
				}
				if err := q.Finish(ctx); err != nil {
					b.Fatal(err)
				}
			}
		})
	}

	run("copy", n, func() error { _, err := cl.Copy(q, dst, src); return err })
	for _, s := range [][4]int{
		{1, side, side, 1}, {1, 1, side, side}, {1, n / 384, 384, 1}, {1, 1, n / 384, 384}, {1, 1, n, 1}, {1, side, side, 8}, {1, 8, side, side},
		{1, n / 256, 32, 64}, {1, 32, n / 32, 32}, {n / 16, 3, 3, 3}, {n / 16384, 64, 64, 64},
	} {
		count, m, k, cols := s[0], s[1], s[2], s[3]
		out, err := dst.Slice(0, count*m*cols)
		check(err)
		run(fmt.Sprint("matmul/", s), count*k*max(m, cols), func() error {
			_, err := kernels.MatmulBatch(ctx, q, out, kernels.Matrices[float32]{Buffer: src, Stride: m * k, RowStride: k, ColStride: 1},
				kernels.Matrices[float32]{Buffer: src, Stride: k * cols, RowStride: cols, ColStride: 1}, count, m, k, cols)
			return err
		})
		check(out.Close())
	}
	for _, s := range []along.Shape{{side, side, 1}, {1, side, side}, {n / 32, 32, 1}, {4, n / 4, 1}} {
		run(fmt.Sprint("cumsum/", s), n, func() error { return d.Cumsum(ctx, dst, src, s) })
	}
	for _, s := range [][3]int{{side, side, 10}, {side, side, 100}, {1, n, 10}, {1, n, 10000}, {n / 256, 32, 32}, {n / 8192, 1024, 1024}, {side / 8, side, side}} {
		run(fmt.Sprint("sort/", s), s[0]*s[1], func() error { return d.Sort(ctx, dst, nil, src, along.Ordering{s[0], s[1], s[2], true}) })
	}
	for _, targets := range []int{64, n / 1024} {
		s := along.Scattering{Targets: targets, Count: n / 256, Inner: 32}
		indices, err := cl.Upload(ctx, q, generate(s.Count, func(random *rand.Rand, _ int) int64 { return random.Int64N(int64(targets)) }))
		check(err)
		sums, base := cltest.Guarded[float32](b, q, targets*s.Inner), cltest.Guarded[float32](b, q, targets*s.Inner)
		run(fmt.Sprint("scatter/", s), s.Count*s.Inner, func() error { return d.ScatterAdd(ctx, sums, base, src, indices, s) })
		run(fmt.Sprint("take/", s), s.Count*s.Inner, func() error {
			return d.Take(ctx, dst, src, indices, along.Taking{Shape: along.Shape{1, targets, s.Inner}, Count: s.Count})
		})
		check(indices.Close())
	}
}
