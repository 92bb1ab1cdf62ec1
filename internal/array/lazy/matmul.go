package lazy

import (
	"context"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/kernels"
)

// Matmul returns the matrix product by NumPy's rules. Integers wrap.
func Matmul(a, b Array) Array { return matmul(a, b, false) }

// MatmulChecked is [Matmul], but an int64 product or sum that overflows is an [expr.ErrOverflow].
func MatmulChecked(a, b Array) Array { return matmul(a, b, true) }

func matmul(a, b Array, checked bool) Array {
	const name = "matmul"
	if err := Check(name, a, b); err != nil {
		return Failed(err)
	}
	mismatch := func(why string) Array {
		return Refuse(name, "shapes %s and %s do not multiply: %s", Spell(a.Shape()), Spell(b.Shape()), why)
	}
	switch {
	case a.Type() != b.Type():
		return Refuse(name, "the operands are %v and %v; cast one of them", a.Type(), b.Type())
	case a.Rank() == 0 || b.Rank() == 0:
		return mismatch("each needs an axis")
	}
	// A vector is a row on the left and a column on the right, and that axis is not in the result.
	left, right := a, b
	var sides []int
	if a.Rank() == 1 {
		left = a.NewAxis(0)
	} else {
		sides = append(sides, a.Shape()[a.Rank()-2])
	}
	if b.Rank() == 1 {
		right = b.NewAxis(1)
	} else {
		sides = append(sides, b.Shape()[b.Rank()-1])
	}
	l, r := left.Rank()-2, right.Rank()-2
	m, k, n := left.Shape()[l], left.Shape()[l+1], right.Shape()[r+1]
	if right.Shape()[r] != k {
		return mismatch("the inner sides differ")
	}
	batch, err := CommonShape(name, left.Shape()[:l], right.Shape()[:r])
	if err != nil {
		return mismatch("the batches do not broadcast")
	}
	// A batch is read where it lies if one stride leads from each matrix to the next.
	stack := func(x Array, rows, cols int) Array {
		return x.Broadcast(slices.Concat(batch, []int{rows, cols})...).Reshape(expr.Count(batch), rows, cols)
	}
	return multiplyStacks(stack(left, m, k), stack(right, k, n), checked).Reshape(slices.Concat(batch, sides)...)
}

// multiplyStacks multiplies count × m × k by count × k × n.
func multiplyStacks(a, b Array, checked bool) Array {
	if err := Check("matmul", a, b); err != nil {
		return Failed(err)
	}
	switch a.Type() {
	case dtype.Float32:
		return multiplyFloats[float32](a, b)
	case dtype.Float64:
		return multiplyFloats[float64](a, b)
	case dtype.Complex64:
		p, q := parts(a)
		r, s := parts(b)
		times := multiplyFloats[float32]
		return Apply(expr.Complex, Apply(expr.Sub, times(p, r), times(q, s)), Apply(expr.Add, times(p, s), times(q, r)))
	}
	// Integers have no kernel of their own. Their products fuse with the sum, and are never stored.
	terms := apply(expr.Mul, checked, []Array{a.Cast(dtype.Int64).NewAxis(3), b.Cast(dtype.Int64).NewAxis(1)})
	return reduce(expr.Sum, checked, terms, []int{2}, false).Cast(a.Type())
}

func multiplyFloats[T kernels.Float](a, b Array) Array {
	if err := Check("matmul", a, b); err != nil {
		return Failed(err)
	}
	count, m, k, n := a.Shape()[0], a.Shape()[1], a.Shape()[2], b.Shape()[2]
	inGo := func(d Data) arrays.Matrices[T] {
		return arrays.Matrices[T]{Values: Slice[T](d), Offset: d.Offset, Stride: d.Strides[0], RowStride: d.Strides[1], ColStride: d.Strides[2]}
	}
	onDevice := func(d Data) kernels.Matrices[T] {
		return kernels.Matrices[T]{Buffer: Buffer[T](d), Offset: d.Offset, Stride: d.Strides[0], RowStride: d.Strides[1], ColStride: d.Strides[2]}
	}
	return Call(a.Device(), Operation{
		Name: "matmul", Inputs: []Array{a, b}, Strided: true, Outputs: []Output{{a.Type(), []int{count, m, n}}},
		Go: func(ctx context.Context, in, out []Data) error {
			return arrays.MatmulBatch(ctx, Slice[T](out[0]), inGo(in[0]), inGo(in[1]), count, m, k, n)
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			_, err := kernels.MatmulBatch(ctx, q, Buffer[T](out[0]), onDevice(in[0]), onDevice(in[1]), count, m, k, n)
			return err
		},
	})[0]
}
