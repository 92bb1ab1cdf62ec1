package kernels

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"

	"github.com/clkit-go/clkit/cl"
)

// Matrices says where a batch of matrices lies in a buffer. Row r and column c of
// matrix i is the element
//
//	Offset + i×Stride + r×RowStride + c×ColStride
//
// A stride may be negative or 0. Exchanging the last two transposes the matrices, and
// with a Stride of 0 one matrix serves the whole batch.
type Matrices[T Float] struct {
	Buffer                               *cl.Buffer[T]
	Offset, Stride, RowStride, ColStride int
}

// MatmulBatch is [Matmul] for count pairs of matrices, which are read where they lie. The
// products follow one another in dst, which has count × m × n elements. It has only the
// [Tuned] variant.
func MatmulBatch[T Float](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b Matrices[T], count, m, k, n int, options ...Option) (*cl.Event, error) {
	event, err := matmulBatch(ctx, q, dst, a, b, count, m, k, n, options)
	if err != nil {
		return nil, fmt.Errorf("matmul: %w", err)
	}
	return event, nil
}

func matmulBatch[T Float](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b Matrices[T], count, m, k, n int, options []Option) (*cl.Event, error) {
	if overflow, rows := bits.Mul(uint(count), uint(m)); min(count, m, k, n) < 0 || overflow != 0 || int(rows) < 0 {
		return nil, fmt.Errorf("%w: there cannot be %d products of %d × %d by %d × %d", cl.ErrArgument, count, m, k, k, n)
	}
	if err := cmp.Or(a.check(q, "a", count, m, k), b.check(q, "b", count, k, n), checkMatrix(q, "dst", dst, count*m, n)); err != nil {
		return nil, err
	}
	c, err := newCall(ctx, q, options, Tuned)
	if err != nil {
		return nil, err
	}
	if n == 1 && a.Stride == 0 && count > 1 { // a column and a row are stored alike
		a, b, m, n = b.transposed(), a.transposed(), n, m
	}
	if m == 1 {
		a.RowStride = a.Stride
	}
	if b.Stride == 0 && a.Stride == m*a.RowStride { // the batch is one tall matrix
		count, m = 1, count*m
	}
	p := &product[T]{
		call: c, dst: dst, count: count, m: m, k: k, n: n,
		a: factor{a.Buffer, a.Offset, a.Stride, a.RowStride, a.ColStride},
		b: factor{b.Buffer, b.Offset, b.Stride, b.ColStride, b.RowStride},
	}
	return p.enqueue(ctx)
}

func (s Matrices[T]) transposed() Matrices[T] {
	s.RowStride, s.ColStride = s.ColStride, s.RowStride
	return s
}

// check returns an error unless every element lies in a buffer on the queue's device.
func (s Matrices[T]) check(q *cl.Queue, name string, count, rows, cols int) error {
	if err := checkVector(q, name, s.Buffer, s.Buffer.Len()); err != nil || min(count, rows, cols) == 0 {
		return err
	}
	// In float64 nothing overflows, and all that could lie inside a buffer is exact.
	least, most := float64(s.Offset), float64(s.Offset)
	for _, side := range [][2]int{{count, s.Stride}, {rows, s.RowStride}, {cols, s.ColStride}} {
		reach := float64(side[0]-1) * float64(side[1])
		least, most = least+min(reach, 0), most+max(reach, 0)
	}
	if least < 0 || most >= float64(s.Buffer.Len()) {
		return fmt.Errorf("%w: %s has %d elements, and its matrices reach from element %.0f to %.0f", cl.ErrArgument, name, s.Buffer.Len(), least, most)
	}
	return nil
}

// A factor is one side of a product. Its lines are the rows of a, or the columns of b.
type factor struct {
	memory                     cl.Memory
	offset, matrix, line, term int // the first element, and the strides
}

// strides returns the factor's layout as matmul_thin.cl takes it.
func (f factor) strides() [4]int64 {
	return [4]int64{int64(f.offset), int64(f.matrix), int64(f.line), int64(f.term)}
}

// start returns the element at which a term of the first line lies.
func (f factor) start(term int) int { return f.offset + term*f.term }
