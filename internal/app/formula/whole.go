package formula

// This file has the functions that do not go element by element.

import (
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

func reduction(op expr.Op) func([]lazy.Array, []int) lazy.Array {
	return func(x []lazy.Array, axis []int) lazy.Array { return lazy.ReduceChecked(op, x[0], axis, false) }
}

func mean(x []lazy.Array, axis []int) lazy.Array {
	return lazy.Reduce(expr.Mean, atLeast(x[0], dtype.Float32), axis, false)
}

// deviation moves integers to 0 before float32 rounds them, so that those far from it keep their spread.
func deviation(arrays []lazy.Array, axis []int) lazy.Array {
	x := arrays[0]
	if x.Type() == dtype.Int64 {
		if least := lazy.Reduce(expr.Min, x, axis, true); least.Err() == nil {
			x = lazy.ApplyChecked(expr.Sub, x, least)
		}
	}
	return lazy.Reduce(expr.Std, atLeast(x, dtype.Float32), axis, false)
}

// cumsum without an axis goes over all elements, and sort along the last axis, as in NumPy.
func cumsum(x []lazy.Array, axis []int) lazy.Array {
	if len(axis) == 0 {
		return x[0].Reshape(x[0].Size()).CumsumChecked(0)
	}
	return x[0].CumsumChecked(axis[0])
}

func sorted(x []lazy.Array, axis []int) lazy.Array { return x[0].Sort(append(axis, -1)[0]) }

func topK(x []lazy.Array, k []int) lazy.Array {
	values, _ := x[0].TopK(-1, k[0])
	return values
}

func matmul(x []lazy.Array, _ []int) lazy.Array {
	return lazy.MatmulChecked(atLeast(x[0], dtype.Int64), atLeast(x[1], dtype.Int64))
}

func transform(fft func(lazy.Array, ...int) lazy.Array, axes ...int) func([]lazy.Array, []int) lazy.Array {
	return func(x []lazy.Array, _ []int) lazy.Array { return fft(x[0].Cast(dtype.Complex64), axes...) }
}
