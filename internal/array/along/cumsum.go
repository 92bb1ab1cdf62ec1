package along

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/kernels"
)

var cumsumProgram = programOf("cumsum.cl")

// Cumsum sets each element of dst to the sum of src's along the axis, up to and with its own.
// Integers wrap, and floats are as accurate as those of kernels.Scan.
func Cumsum[T int64 | arrays.Float](ctx context.Context, dst, src []T, s Shape) error {
	switch {
	case s.Inner == 1 && (s.Outer == 1 || s.N >= 1<<20):
		for at := 0; at < len(src); at += s.N {
			if err := arrays.Scan(ctx, dst[at:][:s.N], src[at:][:s.N]); err != nil {
				return err
			}
		}
		return nil
	case dtype.Of[T]().IsFloat():
		return cumsumIn[float64](ctx, dst, src, s)
	}
	return cumsumIn[int64](ctx, dst, src, s)
}

// cumsumIn sums in the wider type W. Sums start afresh in each block of rows, and are carried on
// with Kahan's compensation.
func cumsumIn[W int64 | float64, T arrays.Number](ctx context.Context, dst, src []T, s Shape) error {
	const columns, block = 256, 256
	across := arith.CeilDiv(s.Inner, columns)
	return parallel.For(ctx, s.Outer*across, 1<<16/(s.N*min(s.Inner, columns)), func(from, to int) {
		var room [3][columns]W
		for i := from; i < to; i++ {
			left := i % across * columns
			before, sums, at := room[0][:min(columns, s.Inner-left)], room[1][:], i/across*s.N*s.Inner+left
			lost := room[2][:len(before)]
			clear(before)
			clear(lost)
			for top := 0; top < s.N; top += block {
				rows := min(block, s.N-top)
				if s.Inner == 1 {
					start, sum, out := before[0], W(0), dst[at:][:rows]
					for r, x := range src[at:][:rows] {
						sum += W(x)
						out[r] = T(start + sum)
					}
					before[0], lost[0] = carry(start, sum+lost[0])
					at += rows
					continue
				}
				for range rows {
					in, out := src[at:][:len(before)], dst[at:][:len(before)]
					for c, start := range before {
						sums[c] += W(in[c])
						out[c] = T(start + sums[c])
					}
					at += s.Inner
				}
				for c := range before {
					before[c], lost[c] = carry(before[c], sums[c]+lost[c])
					sums[c] = 0
				}
			}
		}
	})
}

// carry returns sum + term, and what rounding has lost of the term.
func carry[W int64 | float64](sum, term W) (after, lost W) {
	if after = sum + term; math.IsInf(float64(after), 0) {
		return after, 0 // or it would turn into NaN
	}
	return after, term - (after - sum)
}

// Cumsum is [Cumsum] on the device.
func (d Device) Cumsum(ctx context.Context, dst, src cl.Memory, s Shape) error {
	return d.run(ctx, func(j *job) {
		switch {
		case s.size() != s.N:
			j.cumsum(d.Type, dst, src, s)
		case d.Type == dtype.Float32:
			scan[float32](j, dst, src)
		case d.Type == dtype.Float64:
			scan[float64](j, dst, src)
		default:
			scan[int64](j, dst, src)
		}
	})
}

func scan[T kernels.Number](j *job, dst, src cl.Memory) {
	to, from := as[T](j, dst), as[T](j, src)
	j.do(func() (*cl.Event, error) { return kernels.Scan(j.ctx, j.q, to, from) })
}

// cumsum queues the kernels of cumsum.cl, and calls itself for the totals of the chunks.
func (j *job) cumsum(t dtype.Type, dst, src cl.Memory, s Shape) {
	const block, longest = 8, 1 << 16 // of cumsum.cl; of a chunk, for each work-item
	columns := 1
	if j.forCPU && j.info.Kind != cl.GPU { // a GPU has little private memory
		columns = 512
	}
	// A chunk has so many work-items, which take so many elements of it at a time.
	kernel, items, step, shape := "cumsum_columns", arith.CeilDiv(s.Inner, columns), block, s.Inner
	if s.Inner == 1 && (j.forCPU || s.N > 2*block) {
		width := arith.PowerOfTwo(2*arith.CeilDiv(s.N, block)-1, 1, min(j.alone(), 64))
		kernel, items, step, shape = "cumsum_rows", width, block*width, width
	}
	least, most := 8*step, longest*step/block
	if j.forCPU {
		least, most = max(longest/min(s.Inner, columns), least), 64*longest/min(s.Inner, columns)
	}
	chunks := max(min(j.items()/(s.Outer*items), s.N/least), arith.CeilDiv(s.N, most))
	length := arith.RoundUp(arith.CeilDiv(s.N, chunks), step)
	chunks = arith.CeilDiv(s.N, length)

	program, group := j.with(cumsumProgram, t, launch.Int("COLUMNS", columns)), j.alone()
	if s.N*s.Inner < 1024 {
		group = j.group
	}
	var totals cl.Memory
	pass := func(dst cl.Memory) {
		j.launch(program, kernel, s.Outer*chunks*items, group, launch.Each(s.size(), 8*t.Size(), 2*t.Size()),
			dst, src, totals, s.Outer, s.N, shape, chunks, length)
	}
	if chunks > 1 {
		totals = scratch[byte](j, s.Outer*chunks*s.Inner*t.Size())
		pass(nil)
		j.cumsum(t, totals, totals, Shape{s.Outer, chunks, s.Inner})
	}
	pass(dst)
}
