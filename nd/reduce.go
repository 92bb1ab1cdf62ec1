package nd

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// KeepDims, among the axes of a reduction, keeps those axes with a length of 1. The result
// then broadcasts against the input: x.Sub(x.Max(1, nd.KeepDims)).
const KeepDims = math.MinInt

func (a Array[T]) reduce(op expr.Op, axes []int) lazy.Array {
	named := slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return axis == KeepDims })
	return lazy.Reduce(op, a.lazy, named, len(named) < len(axes))
}

// Sum adds along the axes, or along all if none is given. A float32 sum is within 1e-6 of the
// sum of the terms' magnitudes at any length, and a float64 one within 1e-13. An int64 sum wraps,
// as NumPy's does. One that a narrower integer cannot hold is [ErrOverflow], so cast such an array
// to int64 first, which costs nothing. For bools, see [Array.Count].
func (a Array[T]) Sum(axes ...int) Array[T] {
	if a.lazy.Type() == dtype.Bool {
		return Array[T]{lazy.Refuse("sum", "bool cannot hold a sum; use Count")}
	}
	return Array[T]{a.reduce(expr.Sum, axes).CastChecked(dtype.Of[T]())}
}

// Mean averages floats or complex numbers along the axes. That of no elements is NaN.
func (a Array[T]) Mean(axes ...int) Array[T] { return Array[T]{a.reduce(expr.Mean, axes)} }

// Var returns the mean of the squared distances from the mean, along the axes. It stays
// accurate where the mean is far larger than those distances.
func (a Array[T]) Var(axes ...int) Array[T] { return Array[T]{a.reduce(expr.Var, axes)} }

// Std returns the square root of [Array.Var].
func (a Array[T]) Std(axes ...int) Array[T] { return Array[T]{a.reduce(expr.Std, axes)} }

// Min returns the least element along the axes, which must not be empty. Any NaN gives NaN.
func (a Array[T]) Min(axes ...int) Array[T] { return Array[T]{a.reduce(expr.Min, axes)} }

// Max is [Array.Min] for the greatest element.
func (a Array[T]) Max(axes ...int) Array[T] { return Array[T]{a.reduce(expr.Max, axes)} }

// ArgMin returns the index of the first least element, or of the first NaN. Along several
// axes it counts their elements row by row.
func (a Array[T]) ArgMin(axes ...int) Array[int64] { return Array[int64]{a.reduce(expr.ArgMin, axes)} }

// ArgMax is [Array.ArgMin] for the greatest element.
func (a Array[T]) ArgMax(axes ...int) Array[int64] { return Array[int64]{a.reduce(expr.ArgMax, axes)} }

// Count returns how many elements along the axes are true, or not 0.
func (a Array[T]) Count(axes ...int) Array[int64] {
	return Array[int64]{a.NotEqual(0).reduce(expr.Sum, axes)}
}

// Any returns whether some element along the axes is true, or not 0.
func (a Array[T]) Any(axes ...int) Array[bool] { return a.Count(axes...).Greater(0) }

// All returns whether every element along the axes is true, or not 0.
func (a Array[T]) All(axes ...int) Array[bool] { return a.Equal(0).Count(axes...).Equal(0) }
