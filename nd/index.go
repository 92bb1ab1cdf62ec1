package nd

import (
	"context"

	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Take returns the slices that the indices name along an axis, as NumPy's take does: a.Take(0, i)
// is a[i]. The indices' shape takes the place of that axis. Negative ones count from the end, and
// one out of range is an error when the result is computed, which therefore waits for the device.
func (a Array[T]) Take(axis int, indices Array[int64]) Array[T] {
	return Array[T]{a.lazy.Take(axis, indices.lazy)}
}

// TakeAlong is [Array.Take] with other indices for each line along the axis, such as those of
// [Array.ArgSort]. They have a's rank, and the other axes broadcast, as in NumPy's take_along_axis.
func (a Array[T]) TakeAlong(axis int, indices Array[int64]) Array[T] {
	return Array[T]{a.lazy.TakeAlong(axis, indices.lazy)}
}

// ScatterAdd returns a, with the values added to the slices that the indices name along an axis,
// as NumPy's add.at does. The indices are as for [Array.Take], and the values broadcast to the shape
// that it would give. An index may come any number of times:
//
//	sums := nd.Zeros[float32](on, k, d).ScatterAdd(0, labels, points)
//	counts := nd.Zeros[int64](on, k).ScatterAdd(0, labels, 1)
//
// Floats are as accurate as those of [Array.Cumsum], and the same from run to run. Integers wrap.
func (a Array[T]) ScatterAdd(axis int, indices Array[int64], values Operand) Array[T] {
	if array, ok := values.(AnyArray); ok {
		return Array[T]{a.lazy.ScatterAdd(axis, indices.lazy, graphOf(array))}
	}
	return Array[T]{a.lazy.ScatterAdd(axis, indices.lazy, lazy.Scalar(a.lazy.Device(), "scatter add", dtype.Of[T](), values))}
}

// Select returns a[mask]: the elements, or the slices, at which a mask over a's first axes is true.
// Their number is the result's first side, so it computes the mask at once.
func (a Array[T]) Select(ctx context.Context, mask Array[bool]) Array[T] {
	return Array[T]{a.lazy.Select(ctx, mask.lazy)}
}

// FlatNonzero returns the indices of the elements that are true, or not 0, counted row by row.
// It computes the array at once.
func (a Array[T]) FlatNonzero(ctx context.Context) Array[int64] {
	return Array[int64]{a.lazy.FlatNonzero(ctx)}
}

// Concat joins arrays along an axis, in which alone their shapes may differ.
func Concat[T Element](axis int, arrays ...Array[T]) Array[T] {
	parts := make([]lazy.Array, len(arrays))
	for i, a := range arrays {
		parts[i] = a.lazy
	}
	return Array[T]{lazy.Concat(axis, parts...)}
}
