package kernels

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Number is an element type that operations compute with.
type Number interface {
	uint8 | int32 | uint32 | int64 | float32 | float64
}

// Float is a floating-point element type. float64 needs a device that has it.
type Float interface{ float32 | float64 }

// Border says what an operation finds past the ends of an array.
type Border int

// The borders.
const (
	BorderClamp Border = iota // the nearest element: no heat crosses the rim
	BorderWrap                // the far end
	BorderZero                // zeros
	BorderFixed               // nothing: elements whose neighbours would lie outside keep their values
)

// String returns the name that [ParseBorder] reads.
func (b Border) String() string { return border.ForArrays.Name(int(b)) }

// ParseBorder reads "clamp", "wrap", "zero" or "fixed".
func ParseBorder(name string) (Border, error) {
	i, err := border.ForArrays.Parse(name)
	return Border(i), err
}

// argument returns the border as kernels know it.
func (b Border) argument() int { return int(border.ForArrays[b]) }

// bitsType names, by size in bytes, an OpenCL type for data that is only moved.
// As integers, NaNs keep their bits and doubles need no support from the device.
var bitsType = map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"}

// asBits returns another reference to b's memory, as elements of its bitsType.
func asBits[T cl.Element](b *cl.Buffer[T]) (cl.Memory, error) {
	switch dtype.SizeOf[T]() {
	case 1:
		return cl.Reinterpret[uint8](b)
	case 2:
		return cl.Reinterpret[uint16](b)
	case 4:
		return cl.Reinterpret[uint32](b)
	default:
		return cl.Reinterpret[uint64](b)
	}
}
