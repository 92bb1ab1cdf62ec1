package nd

import (
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Cumsum returns the cumulative sums along an axis. Each float32 is within 1e-5 of the sum of its
// terms' magnitudes at any length. Integers overflow as in [Array.Sum].
func (a Array[T]) Cumsum(axis int) Array[T] {
	if a.lazy.Type() == dtype.Bool {
		return Array[T]{lazy.Refuse("cumsum", "bool cannot hold a sum; cast the array first")}
	}
	return Array[T]{a.lazy.Cumsum(axis).CastChecked(dtype.Of[T]())}
}

// Sort returns the elements in ascending order along an axis, with NaN last. It is stable: equal
// elements, such as −0 and +0, keep their order. Complex numbers are refused.
func (a Array[T]) Sort(axis int) Array[T] { return Array[T]{a.lazy.Sort(axis)} }

// ArgSort returns the indices along an axis from which [Array.Sort] takes its elements.
func (a Array[T]) ArgSort(axis int) Array[int64] { return Array[int64]{a.lazy.ArgSort(axis)} }

// TopK returns the k greatest elements along the last axis, descending, and their indices. Of
// equal elements the one with the lower index comes first, and NaN is the greatest. For a k that
// is small beside the axis, it reads the array once.
func (a Array[T]) TopK(k int) (values Array[T], indices Array[int64]) { return a.TopKAlong(-1, k) }

// TopKAlong is [Array.TopK] along any axis.
func (a Array[T]) TopKAlong(axis, k int) (values Array[T], indices Array[int64]) {
	values.lazy, indices.lazy = a.lazy.TopK(axis, k)
	return values, indices
}
