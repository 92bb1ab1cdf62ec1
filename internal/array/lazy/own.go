package lazy

import (
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Own is [From] for values that nothing will change, which plain Go therefore need not copy.
// They must fill the shape.
func Own(on *Device, t dtype.Type, values []byte, shape []int) Array {
	if on != nil && on.queue == nil {
		return Adopt(on, t, expr.Memory{Host: values}, shape)
	}
	return From(on, t, values, shape)
}
