package arrayfile

import (
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// As returns the array with elements of type t. Floats are rounded to nearest.
// A value past t's range is an error, as is a fraction where t is an integer. Bools are 0 and 1.
func (a *Array) As(t dtype.Type) (*Array, error) {
	if a.Type() == t {
		return a, nil
	}
	if a.Type() == dtype.Complex64 {
		return nil, fmt.Errorf("%v cannot hold complex numbers", t)
	}
	values, err := converters[a.Type()](a.Values, t)
	if err != nil {
		return nil, err
	}
	return &Array{Shape: a.Shape, Values: values, Format: a.Format}, nil
}

// converters convert a slice, by the type of its elements.
var converters = map[dtype.Type]func(slice any, t dtype.Type) (any, error){
	dtype.Int8: convert[int8], dtype.Int16: convert[int16], dtype.Int32: convert[int32], dtype.Int64: convert[int64],
	dtype.Uint8: convert[uint8], dtype.Uint16: convert[uint16], dtype.Uint32: convert[uint32], dtype.Uint64: convert[uint64],
	dtype.Bool: convertBools, dtype.Half: convertHalves, dtype.Float32: convert[float32], dtype.Float64: convert[float64],
}

func convertBools(slice any, t dtype.Type) (any, error) {
	_, flags := dtype.Memory(slice)
	if t == dtype.Uint8 {
		return flags, nil
	}
	return convert[uint8](flags, t)
}

func convertHalves(slice any, t dtype.Type) (any, error) {
	wide, err := convertEach(slice.([]float16.Float16), func(v float16.Float16) (float32, bool) { return v.Float32(), true })
	if t == dtype.Float32 || err != nil {
		return wide, err
	}
	return convert[float32](wide, t)
}

func convert[From dtype.Number](slice any, t dtype.Type) (any, error) {
	switch values := slice.([]From); t {
	case dtype.Bool:
		return convertEach(values, func(v From) (bool, bool) { return v == 1, v == 0 || v == 1 })
	case dtype.Uint8:
		return convertEach(values, dtype.ToInteger[uint8, From])
	case dtype.Int32:
		return convertEach(values, dtype.ToInteger[int32, From])
	case dtype.Uint32:
		return convertEach(values, dtype.ToInteger[uint32, From])
	case dtype.Int64:
		return convertEach(values, dtype.ToInteger[int64, From])
	case dtype.Half:
		return convertEach(values, func(v From) (float16.Float16, bool) { return dtype.ToHalf(float64(v)) })
	case dtype.Float32:
		return convertEach(values, toFloat32[From])
	case dtype.Complex64:
		return convertEach(values, func(v From) (complex64, bool) {
			re, fits := toFloat32(v)
			return complex(re, 0), fits
		})
	default:
		return convertEach(values, func(v From) (float64, bool) { return float64(v), true })
	}
}

func toFloat32[From dtype.Number](v From) (float32, bool) {
	return float32(v), math.IsInf(float64(float32(v)), 0) == math.IsInf(float64(v), 0)
}

func convertEach[From dtype.Number, To any](values []From, one func(From) (To, bool)) ([]To, error) {
	if err := hostmem.Check(float64(len(values)) * float64(dtype.Of[To]().Size())); err != nil {
		return nil, fmt.Errorf("converting to %v: %w", dtype.Of[To](), err)
	}
	converted := make([]To, len(values))
	for i, v := range values {
		var fits bool
		if converted[i], fits = one(v); !fits {
			return nil, fmt.Errorf("element %d is %v, which does not fit %v", i, v, dtype.Of[To]())
		}
	}
	return converted, nil
}
