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
func (a *Array) As(t Type) (*Array, error) {
	if a.Type() == t {
		return a, nil
	}
	values, err := convertAny(a.Values, t)
	if err != nil {
		return nil, err
	}
	return &Array{Shape: a.Shape, Values: values, Format: a.Format}, nil
}

// plain is an Element that Go computes with.
type plain interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// convertAny takes a slice of any Element.
func convertAny(values any, t Type) (any, error) {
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
		wide, err := convertEach(values, Float32, func(v float16.Float16) (float32, bool) { return v.Float32(), true })
		if t == Float32 || err != nil {
			return wide, err
		}
		return convert(wide, t)
	}
	return nil, fmt.Errorf("%T is not an array of numbers", values)
}

func convert[From plain](values []From, t Type) (any, error) {
	switch t {
	case Uint8:
		return convertEach(values, t, toInteger[uint8, From])
	case Int32:
		return convertEach(values, t, toInteger[int32, From])
	case Uint32:
		return convertEach(values, t, toInteger[uint32, From])
	case Int64:
		return convertEach(values, t, toInteger[int64, From])
	case Half:
		return convertEach(values, t, func(v From) (float16.Float16, bool) { return toHalf(float64(v)) })
	case Float32:
		return convertEach(values, t, func(v From) (float32, bool) {
			return float32(v), math.IsInf(float64(float32(v)), 0) == math.IsInf(float64(v), 0)
		})
	default:
		return convertEach(values, t, func(v From) (float64, bool) { return float64(v), true })
	}
}

func convertEach[From, To Element](values []From, t Type, one func(From) (To, bool)) ([]To, error) {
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

type integer interface {
	uint8 | int32 | uint32 | int64
}

func toInteger[To integer, From plain](v From) (To, bool) {
	// Go leaves open what a float past the range becomes, so that is ruled out first.
	if isFloat := From(1)/2 != 0; isFloat && !(float64(v) >= -(1<<63) && float64(v) < 1<<63) {
		return 0, false
	}
	whole := int64(v)
	return To(whole), From(whole) == v && (whole < 0) == (v < 0) && int64(To(whole)) == whole
}

func toHalf(v float64) (float16.Float16, bool) {
	// The way leads through float32. Where that is inexact, the odd one of the two
	// nearest is taken, which cannot pass for a tie between two halves.
	narrow := float32(v)
	if float64(narrow) != v && math.Float32bits(narrow)%2 == 0 {
		narrow = math.Nextafter32(narrow, float32(math.Copysign(math.Inf(1), v-float64(narrow))))
	}
	half := float16.Fromfloat32(narrow)
	return half, half.IsInf(0) == math.IsInf(v, 0)
}
