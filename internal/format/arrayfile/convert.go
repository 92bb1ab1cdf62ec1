package arrayfile

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// As returns the array with elements of type t. Floats are rounded to nearest.
// A value past t's range is an error, as is a fraction where t is an integer.
func (a *Array) As(t dtype.Type) (*Array, error) {
	if a.Type() == t {
		return a, nil
	}
	values, err := convertAny(a.Values, t)
	if err != nil {
		return nil, err
	}
	return &Array{Shape: a.Shape, Values: values, Format: a.Format}, nil
}

func convertAny(values any, t dtype.Type) (any, error) {
	switch values := values.(type) {
	case []int8:
		return convert(values, t)
	case []uint8:
		return convert(values, t)
	case []int16:
		return convert(values, t)
	case []uint16:
		return convert(values, t)
	case []int32:
		return convert(values, t)
	case []uint32:
		return convert(values, t)
	case []int64:
		return convert(values, t)
	case []uint64:
		return convert(values, t)
	case []float32:
		return convert(values, t)
	case []float64:
		return convert(values, t)
	case []float16.Float16:
		wide, err := convertEach(values, dtype.Float32, func(v float16.Float16) (float32, bool) { return v.Float32(), true })
		if t == dtype.Float32 || err != nil {
			return wide, err
		}
		return convert(wide, t)
	}
	return nil, fmt.Errorf("%T is not an array of numbers", values)
}

func convert[From dtype.Number](values []From, t dtype.Type) (any, error) {
	switch t {
	case dtype.Uint8:
		return convertEach(values, t, dtype.ToInteger[uint8, From])
	case dtype.Int32:
		return convertEach(values, t, dtype.ToInteger[int32, From])
	case dtype.Uint32:
		return convertEach(values, t, dtype.ToInteger[uint32, From])
	case dtype.Int64:
		return convertEach(values, t, dtype.ToInteger[int64, From])
	case dtype.Half:
		return convertEach(values, t, func(v From) (float16.Float16, bool) { return dtype.ToHalf(float64(v)) })
	case dtype.Float32:
		return convertEach(values, t, func(v From) (float32, bool) {
			return float32(v), math.IsInf(float64(float32(v)), 0) == math.IsInf(float64(v), 0)
		})
	default:
		return convertEach(values, t, func(v From) (float64, bool) { return float64(v), true })
	}
}

func convertEach[From, To dtype.Number](values []From, t dtype.Type, one func(From) (To, bool)) ([]To, error) {
	if err := hostmem.Check(float64(len(values)) * float64(dtype.SizeOf[To]())); err != nil {
		return nil, fmt.Errorf("converting to %v: %w", t, err)
	}
	converted := make([]To, len(values))
	for i, v := range values {
		var fits bool
		if converted[i], fits = one(v); !fits {
			return nil, fmt.Errorf("element %d is %v, which does not fit %v", i, v, t)
		}
	}
	return converted, nil
}
