package rank

import (
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Order is the type of integer whose bits a float32 holds, or 0 if it holds a float.
type Order dtype.Type

// negativeNaNs is the number of bit patterns that are NaN with the sign set.
const negativeNaNs = 1<<23 - 1

// Key maps values one to one onto integers of the same order. For floats, flipping bits
// puts the negative NaNs first; the subtraction wraps them round to the end.
func (o Order) Key(value float32) uint32 {
	bits := math.Float32bits(value)
	if o != 0 {
		return bits ^ o.sign()
	}
	return bits ^ (uint32(int32(bits)>>31) | 1<<31) - negativeNaNs
}

// Value is the inverse of Key.
func (o Order) Value(key uint32) float32 {
	if o != 0 {
		return math.Float32frombits(key ^ o.sign())
	}
	key += negativeNaNs
	return math.Float32frombits(key ^ (uint32(int32(^key)>>31) | 1<<31))
}

func (o Order) sign() uint32 {
	if o == Order(dtype.Int32) {
		return 1 << 31
	}
	return 0
}
