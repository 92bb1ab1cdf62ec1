package arrays

import (
	"fmt"
)

// Number is an element type that operations compute with.
type Number interface {
	uint8 | int32 | uint32 | int64 | float32 | float64
}

// Float is a floating-point element type.
type Float interface{ float32 | float64 }

// Equal returns an error that locates the first difference. NaN equals NaN.
func Equal[T comparable](got, want []T) error {
	if len(got) != len(want) {
		return fmt.Errorf("the result has %d elements, and should have %d", len(got), len(want))
	}
	isNaN := func(v T) bool { w := v; return v != w }
	for i, v := range got {
		if v != want[i] && (!isNaN(v) || !isNaN(want[i])) {
			return fmt.Errorf("element %d is %v, and should be %v", i, v, want[i])
		}
	}
	return nil
}
