package dtype

import (
	"math"

	"github.com/x448/float16"
)

// ToInteger converts v, and reports whether To holds it exactly. To must fit an int64.
func ToInteger[To, From Number](v From) (To, bool) {
	// Go leaves open what a float past the range becomes, so that is ruled out first.
	if isFloat := From(1)/2 != 0; isFloat && !(float64(v) >= -(1<<63) && float64(v) < 1<<63) {
		return 0, false
	}
	whole := int64(v)
	return To(whole), From(whole) == v && (whole < 0) == (v < 0) && int64(To(whole)) == whole
}

// ToHalf rounds v to the nearest half, and reports whether it is within the range.
func ToHalf(v float64) (float16.Float16, bool) {
	// The way leads through float32. Where that is inexact, the odd one of the two
	// nearest is taken, which cannot pass for a tie between two halves.
	narrow := float32(v)
	if float64(narrow) != v && math.Float32bits(narrow)%2 == 0 {
		narrow = math.Nextafter32(narrow, float32(math.Copysign(math.Inf(1), v-float64(narrow))))
	}
	half := float16.Fromfloat32(narrow)
	return half, half.IsInf(0) == math.IsInf(v, 0)
}
