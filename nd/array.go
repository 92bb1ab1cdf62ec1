package nd

import (
	"context"
	"reflect"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Element is a type that an array can hold.
type Element interface{ Number | bool | complex64 }

// Number is a type of real numbers. float64 needs a device that has it.
type Number interface {
	uint8 | int32 | uint32 | int64 | Float
}

// Float is a type of floating-point numbers.
type Float interface{ float32 | float64 }

// An Array has a shape and elements of type T, or else an error. It never changes, is cheap to
// copy, and needs no Close.
type Array[T Element] struct{ lazy lazy.Array }

// AnyArray is an [Array] of any type.
type AnyArray interface {
	Shape() []int
	Err() error
	graph() lazy.Array
}

func (a Array[T]) graph() lazy.Array { return a.lazy }

// ErrOverflow means that a sum of integers does not fit the array's type.
var ErrOverflow = expr.ErrOverflow

// From returns an array of a copy of values, row by row. With no shape it has one axis.
// One side may be −1, for whatever the others leave.
func From[T Element](on *Device, values []T, shape ...int) Array[T] {
	if len(shape) == 0 || slices.Contains(shape, -1) {
		flat := From(on, values, len(values))
		if len(shape) == 0 {
			return flat
		}
		return flat.Reshape(shape...)
	}
	return Array[T]{lazy.From(on.graph(), dtype.Of[T](), expr.Slice[byte](values), shape)}
}

// Full returns an array whose every element is value. With no shape it has no axes.
func Full[T Element](on *Device, value T, shape ...int) Array[T] {
	return Array[T]{lazy.Scalar(on.graph(), "full", dtype.Of[T](), value).Broadcast(shape...)}
}

// Zeros returns an array of zeros.
func Zeros[T Element](on *Device, shape ...int) Array[T] {
	var zero T
	return Full(on, zero, shape...)
}

// Ones returns an array of ones.
func Ones[T Element](on *Device, shape ...int) Array[T] {
	return Array[T]{lazy.Scalar(on.graph(), "ones", dtype.Of[T](), 1).Broadcast(shape...)}
}

// Arange returns 0, 1, …, n − 1. Floats are rounded, and an integer type must hold them all.
func Arange[T Number](on *Device, n int) Array[T] {
	if _, most := dtype.Of[T]().Range(); !dtype.Of[T]().IsFloat() && float64(n)-1 > most {
		return Array[T]{lazy.Refuse("arange", "%v cannot hold %d", dtype.Of[T](), n-1)}
	}
	return Array[T]{lazy.Arange(on.graph(), n).Cast(dtype.Of[T]())}
}

// Linspace returns n evenly spaced numbers from first to last, both included.
func Linspace[T Float](on *Device, first, last T, n int) Array[T] {
	// Each half is measured from its own end, which is therefore exact, and halving spares an overflow.
	i, half := Arange[int64](on, n), (float64(last)/2-float64(first)/2)/float64(max(n-1, 1))
	from := func(end T, steps Array[int64]) Array[T] { return Cast[T](steps.Mul(2)).Mul(half).Add(end) }
	return Where(i.Less((n+1)/2), from(first, i), from(last, i.Sub(n-1)))
}

// Eye returns the n × n identity matrix.
func Eye[T Element](on *Device, n int) Array[T] {
	i := Arange[int64](on, n)
	return Cast[T](i.NewAxis(1).Equal(i))
}

// Shape returns the length of each axis.
func (a Array[T]) Shape() []int { return slices.Clone(a.lazy.Shape()) }

// Rank returns the number of axes.
func (a Array[T]) Rank() int { return a.lazy.Rank() }

// Size returns the number of elements.
func (a Array[T]) Size() int { return a.lazy.Size() }

// Err returns the first error in building the expression, such as shapes that do not match.
// It computes nothing.
func (a Array[T]) Err() error { return a.lazy.Err() }

// Values computes the array, and returns a copy of its elements, row by row.
func (a Array[T]) Values(ctx context.Context) ([]T, error) { return lazy.Values[T](ctx, a.lazy) }

// Item computes an array of one element, and returns that.
func (a Array[T]) Item(ctx context.Context) (item T, err error) {
	if a.Err() == nil && a.Size() != 1 {
		return item, lazy.Refuse("item", "shape %s has %d elements, not one", lazy.Spell(a.Shape()), a.Size()).Err()
	}
	values, err := a.Values(ctx)
	if err != nil {
		return item, err
	}
	return values[0], nil
}

// Eval computes the arrays together, so that their reductions can share a pass, and keeps the
// results where they are. On an OpenCL device it returns once the work is queued.
func Eval(ctx context.Context, arrays ...AnyArray) error { return lazy.Eval(ctx, graphs(arrays)...) }

// Explain describes the kernels that [Eval] would run now, a line for each, and runs none.
func Explain(ctx context.Context, arrays ...AnyArray) (string, error) {
	return lazy.Explain(ctx, false, graphs(arrays)...)
}

// ExplainSource is [Explain] with the OpenCL C that is generated for each kernel.
func ExplainSource(ctx context.Context, arrays ...AnyArray) (string, error) {
	return lazy.Explain(ctx, true, graphs(arrays)...)
}

func graphs(arrays []AnyArray) []lazy.Array {
	all := make([]lazy.Array, len(arrays))
	for i, a := range arrays {
		all[i] = graphOf(a)
	}
	return all
}

// graphOf takes nil, and a nil pointer to an array, for the zero value, which is an error.
func graphOf(a AnyArray) lazy.Array {
	if v := reflect.ValueOf(a); a == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return lazy.Array{}
	}
	return a.graph()
}
