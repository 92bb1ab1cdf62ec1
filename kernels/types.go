package kernels

import (
	"errors"
	"fmt"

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

// checkNeighbours holds the checks of an operation that reads each element's neighbours.
func checkNeighbours[T Float](dst, src *cl.Buffer[T], b Border) error {
	if !border.ForArrays.Has(int(b)) {
		return fmt.Errorf("%w: unknown %v", cl.ErrArgument, b)
	}
	return checkApart(dst, false, src)
}

// checkType returns an error if the device cannot compute with T.
func checkType[T Number](info cl.Info) error {
	if dtype.Of[T]() == dtype.Float64 && !info.Float64 {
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
