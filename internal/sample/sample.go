// Package sample converts between stored samples and the float32 values that
// stages compute with. Kernels give the same results to the bit.
package sample

import (
	"math"
	"unsafe"
)

// Cast returns the memory of s as a slice of another type. The caller sees to
// it that s is aligned for that type.
func Cast[To, From uint8 | uint16 | uint32 | int32 | float32](s []From) []To {
	n := uintptr(len(s)) * unsafe.Sizeof(From(0)) / unsafe.Sizeof(To(0))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Round8 clamps v to 0…1 and returns the nearest 8-bit level. NaN gives 0.
func Round8(v float32) uint8 { return uint8(round(v, math.MaxUint8)) }

// Round16 clamps v to 0…1 and returns the nearest 16-bit level. NaN gives 0.
func Round16(v float32) uint16 { return uint16(round(v, math.MaxUint16)) }

func round(v float32, top float64) int32 {
	switch {
	case v >= 1:
		return int32(top)
	case v > 0:
		return int32(float64(v)*top + 0.5) // the product is exact in float64
	default:
		return 0
	}
}
