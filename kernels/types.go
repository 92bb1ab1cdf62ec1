package kernels

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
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
	BorderClamp = Border(arrays.Clamp) // the nearest element: no heat crosses the rim
	BorderWrap  = Border(arrays.Wrap)  // the far end
	BorderZero  = Border(arrays.Zero)  // zeros
	BorderFixed = Border(arrays.Fixed) // nothing: elements whose neighbours would lie outside keep their values
)

var borderNames = []string{BorderClamp: "clamp", BorderWrap: "wrap", BorderZero: "zero", BorderFixed: "fixed"}

// String returns the name that [ParseBorder] reads.
func (b Border) String() string {
	if !b.valid() {
		return fmt.Sprintf("Border(%d)", int(b))
	}
	return borderNames[b]
}

func (b Border) valid() bool { return b >= 0 && int(b) < len(borderNames) }

// ParseBorder reads "clamp", "wrap", "zero" or "fixed".
func ParseBorder(name string) (Border, error) {
	i := slices.Index(borderNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fmt.Errorf("unknown border %q: the borders are %s", name, strings.Join(borderNames, ", "))
	}
	return Border(i), nil
}

// typeName returns the name of T in OpenCL C.
func typeName[T Number]() string {
	return map[string]string{
		"uint8": "uchar", "int32": "int", "uint32": "uint", "int64": "long", "float32": "float", "float64": "double",
	}[arrays.TypeName[T]()]
}

// checkType returns an error if the device cannot compute with T.
func checkType[T Number](info cl.Info) error {
	if typeName[T]() == "double" && !info.Float64 {
		return fmt.Errorf("%w: %s has no float64", errors.ErrUnsupported, info.Name)
	}
	return nil
}

// checkVector returns an error unless b has n elements on the queue's device.
func checkVector[T cl.Element](q *cl.Queue, name string, b *cl.Buffer[T], n int) error {
	switch {
	case q == nil:
		return fmt.Errorf("%w: the queue is nil", cl.ErrArgument)
	case b != nil && b.Len() != n:
		return fmt.Errorf("%w: %s has %d elements, and should have %d", cl.ErrArgument, name, b.Len(), n)
	default:
		return checkMatrix(q, name, b, 1, n)
	}
}

// checkApart returns an error if dst shares memory with a source. With inPlace,
// it may be the very same memory.
func checkApart[T cl.Element](dst *cl.Buffer[T], inPlace bool, sources ...*cl.Buffer[T]) error {
	for _, src := range sources {
		if dst.Overlaps(src) && (!inPlace || !dst.Same(src)) {
			return fmt.Errorf("%w: the destination overlaps a source", cl.ErrArgument)
		}
	}
	return nil
}
