package formula

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A value is an array, or else a number that no input has a part in. As in NumPy, a number takes
// the precision of the array that it meets, so a * (1/3) is as exact as a is.
type value struct {
	lazy.Array
	number any // a bool, an int64, a float64 or a complex64
}

// ladder has the types that an expression computes in. Two operands meet at the later one's.
var ladder = []dtype.Type{dtype.Bool, dtype.Int64, dtype.Float32, dtype.Float64, dtype.Complex64}

func higher(a, b dtype.Type) dtype.Type {
	return ladder[max(slices.Index(ladder, a), slices.Index(ladder, b))]
}

func atLeast(a lazy.Array, t dtype.Type) lazy.Array { return a.Cast(higher(a.Type(), t)) }

// typeOf returns the lowest type that a value can take.
func (e *evaluation) typeOf(v value) dtype.Type {
	switch number := v.number.(type) {
	case nil:
		return v.Type()
	case bool:
		return dtype.Bool
	case int64:
		return dtype.Int64
	case float64:
		if fitsFloat32(number) {
			return e.float
		}
		return dtype.Float64
	}
	return dtype.Complex64
}

// promote returns the values as arrays of one type, which is least or a higher one.
func (e *evaluation) promote(values []value, least dtype.Type) (arrays []lazy.Array) {
	for _, v := range values {
		least = higher(least, e.typeOf(v))
	}
	for _, v := range values {
		if _, isBool := v.number.(bool); isBool {
			v.Array = lazy.Scalar(e.on, "eval", dtype.Bool, v.number)
		} else if v.number != nil {
			v.Array = lazy.Scalar(e.on, "eval", least, v.number)
		}
		arrays = append(arrays, v.Cast(least))
	}
	return arrays
}

// truth returns where a value is not 0.
func (e *evaluation) truth(v value) lazy.Array {
	if v.number == nil && v.Type() == dtype.Bool {
		return v.Array
	}
	return lazy.Apply(expr.NotEqual, e.promote([]value{v, {number: int64(0)}}, dtype.Bool)...)
}

// fitsFloat32 reports whether float32 holds a number to its full precision.
func fitsFloat32(v float64) bool {
	size := math.Abs(v)
	return !(size > math.MaxFloat32 && size <= math.MaxFloat64 || size > 0 && size < 0x1p-126)
}
