package dtype

import (
	"math"
	"unsafe"
)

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

// Narrow returns the 8-bit level nearest to the 16-bit level v.
func Narrow(v uint16) uint8 { return uint8((uint32(v) + 0x80) / 0x101) }

// Unpremultiply divides the colours of each pixel by its last channel, alpha,
// and rounds to nearest. Pixels whose alpha is 0 stay as they are.
func Unpremultiply[T uint8 | uint16](samples []T, channels int) {
	top := uint32(^T(0))
	for ; len(samples) >= channels; samples = samples[channels:] {
		alpha := uint32(samples[channels-1])
		if alpha == top || alpha == 0 {
			continue
		}
		for c, v := range samples[:channels-1] {
			samples[c] = T(min((uint32(v)*top+alpha/2)/alpha, top))
		}
	}
}

// Saturate returns the T nearest to v, with ties to even. NaN gives 0.
func Saturate[T int16 | int32 | uint32](v float32) T {
	if v != v {
		return 0
	}
	least, most := int64(0), int64(^T(0))
	if most < 0 {
		least = -1 << (8*unsafe.Sizeof(T(0)) - 1)
		most = ^least
	}
	return T(math.RoundToEven(min(max(float64(v), float64(least)), float64(most))))
}
