package along

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

var takeProgram = programOf("take.cl")

func outOfRange(index int64, n int) error {
	return fmt.Errorf("%w: index %d is out of range for an axis of length %d", cl.ErrArgument, index, n)
}

// checkIndices returns an error for the first index that is not within -n…n-1.
func checkIndices(indices []int64, n int) error {
	for _, index := range indices {
		if index < -int64(n) || index >= int64(n) {
			return outOfRange(index, n)
		}
	}
	return nil
}

// placeOf counts a negative index from the end.
func placeOf(index int64, n int) int { return int(index + index>>63&int64(n)) }

// checked runs kernels that tell of a bad index as along.cl's place_of does, and waits for their answer.
func (j *job) checked(indices cl.Memory, n int, work func(firstBad *cl.Buffer[uint32])) {
	firstBad, position, index := scratch[uint32](j, 1), make([]uint32, 1), make([]int64, 1)
	j.do(func() (*cl.Event, error) { return firstBad.Fill(j.q, math.MaxUint32) })
	work(firstBad)
	j.do(func() (*cl.Event, error) { return nil, firstBad.Download(j.ctx, j.q, position) })
	if j.err != nil || position[0] == math.MaxUint32 {
		return
	}
	all := as[int64](j, indices)
	j.do(func() (*cl.Event, error) { return nil, all.DownloadAt(j.ctx, j.q, int(position[0]), index) })
	j.do(func() (*cl.Event, error) { return nil, outOfRange(index[0], n) })
}

// Taking says what is gathered from an array of that Shape: Count places along the axis. They
// are the same for all lines, or with Each, every element of the result has an index of its own.
type Taking struct {
	Shape
	Count int
	Each  bool
}

// Take gathers from src. Negative indices count from the end.
func Take[T any](ctx context.Context, dst, src []T, indices []int64, t Taking) error {
	if err := checkIndices(indices, t.N); err != nil {
		return err
	}
	return parallel.For(ctx, t.Outer*t.Count, 1<<15/t.Inner, func(from, to int) {
		plane, j := src[from/t.Count*t.N*t.Inner:], from%t.Count
		for line := from; line < to; line++ {
			switch at := line * t.Inner; {
			case t.Each:
				for c, index := range indices[at:][:t.Inner] {
					dst[at+c] = plane[placeOf(index, t.N)*t.Inner+c]
				}
			case t.Inner == 1:
				dst[at] = plane[placeOf(indices[j], t.N)]
			default:
				copy(dst[at:][:t.Inner], plane[placeOf(indices[j], t.N)*t.Inner:])
			}
			if j++; j == t.Count {
				plane, j = plane[t.N*t.Inner:], 0
			}
		}
	})
}

// Take is [Take] on the device. It waits, to learn whether the indices were good.
func (d Device) Take(ctx context.Context, dst, src, indices cl.Memory, t Taking) error {
	return d.run(ctx, func(j *job) {
		j.checked(indices, t.N, func(firstBad *cl.Buffer[uint32]) { d.take(j, dst, src, indices, firstBad, t, 0, 0) })
	})
}

func (d Device) take(j *job, dst, src cl.Memory, indices, firstBad any, t Taking, start, gap int) {
	size, span := t.Outer*t.Count*t.Inner, 16/d.Type.Size()
	switch {
	case j.forCPU:
		span = 1 << 14
	case t.Each || t.Inner%span != 0:
		span = 1
	}
	cost := launch.Each(size, 64, 2*d.Type.Size()+arith.CeilDiv(launch.Line, t.Inner)+launch.Line*arith.OneIf(t.Each))
	j.launch(j.with(takeProgram, bitsOf(d.Type), launch.Int("SPAN", span)), "take", arith.CeilDiv(size, span), j.alone(), cost,
		dst, src, indices, firstBad, size, t.N, t.Count, t.Inner, arith.OneIf(t.Each), start, gap)
}

// Concat sets each of the rows of dst to that row of all the parts in turn. A part may be empty.
func Concat[T any](ctx context.Context, dst []T, parts [][]T, rows int) error {
	start, pitch := 0, len(dst)/rows
	for _, part := range parts {
		length := len(part) / rows
		err := parallel.For(ctx, len(part), 1<<16, func(from, to int) {
			for row := from / length; from < to; row++ {
				from += copy(dst[start+from+row*(pitch-length):], part[from:min((row+1)*length, to)])
			}
		})
		if err != nil {
			return err
		}
		start += length
	}
	return nil
}

// Concat is [Concat] on the device.
func (d Device) Concat(ctx context.Context, dst cl.Memory, parts []cl.Memory, rows int) error {
	return d.run(ctx, func(j *job) {
		start, pitch := 0, as[byte](j, dst).Len()/d.Type.Size()/rows
		for _, part := range parts {
			if length := as[byte](j, part).Len() / d.Type.Size() / rows; length > 0 {
				d.take(j, dst, part, nil, nil, Taking{Shape: Shape{rows, 1, length}, Count: 1}, start, pitch-length)
				start += length
			}
		}
	})
}
