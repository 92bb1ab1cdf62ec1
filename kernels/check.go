package kernels

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// checkMatrix returns an error unless b is a rows × cols matrix on the queue's device.
func checkMatrix[T cl.Element](q *cl.Queue, name string, b *cl.Buffer[T], rows, cols int) error {
	overflow, n := bits.Mul(uint(rows), uint(cols))
	switch {
	case q == nil:
		return fmt.Errorf("%w: the queue is nil", cl.ErrArgument)
	case rows < 0 || cols < 0:
		return fmt.Errorf("%w: %s cannot be %d × %d", cl.ErrArgument, name, rows, cols)
	case b == nil:
		return fmt.Errorf("%w: %s is nil", cl.ErrArgument, name)
	case b.Device() != q.Device():
		return fmt.Errorf("%w: %s belongs to another device than the queue", cl.ErrArgument, name)
	case overflow != 0 || n != uint(b.Len()):
		return fmt.Errorf("%w: %s has %d elements, which is not %d × %d", cl.ErrArgument, name, b.Len(), rows, cols)
	}
	return nil
}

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
	if q != nil && b != nil && b.Len() != n {
		return fmt.Errorf("%w: %s has %d elements, and should have %d", cl.ErrArgument, name, b.Len(), n)
	}
	return checkMatrix(q, name, b, 1, n)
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
