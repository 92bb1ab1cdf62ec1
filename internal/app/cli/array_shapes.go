package cli

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/internal/format/arrayfile"
)

// isVector reports whether an operand has one dimension. Text cannot say so,
// and counts if it is one row or one column.
func (a operand) isVector() bool {
	return len(a.Shape) == 1 || a.Format != arrayfile.NPY && slices.Contains(a.Shape, 1)
}

// checkTypes returns an error unless the operands share a type that the job takes.
func (job *arrayJob) checkTypes(in []operand) error {
	if len(in) == 2 && in[0].Type() != in[1].Type() {
		return fmt.Errorf("the types of %v and %v do not match: --type reads both as one", in[0], in[1])
	}
	if !job.elements.takes(in[0].Type()) {
		return fmt.Errorf("%s takes %v, and not %v: --type float64 converts it", job.name, job.elements, in[0])
	}
	return nil
}

// checkSameShape returns an error unless the operands' elements pair off.
func checkSameShape(a, b operand) error {
	if slices.Equal(a.Shape, b.Shape) || a.isVector() && b.isVector() && a.Len() == b.Len() {
		return nil
	}
	return fmt.Errorf("the shapes of %v and %v do not match", a, b)
}

// A product has the sides of a matmul, m × k by k × n, and the result's shape.
type product struct {
	m, k, n int
	shape   []int
}

// productOf follows NumPy: a vector is a row on the left and a column on the
// right. Text that has to be turned for that comes back in the form it had.
func (con *console) productOf(a, b operand) (p product, err error) {
	for _, x := range []operand{a, b} {
		if len(x.Shape) != 1 && len(x.Shape) != 2 {
			return p, fmt.Errorf("matmul takes matrices and vectors, and not %v", x)
		}
	}
	left, right := a.Shape[:len(a.Shape)-1], b.Shape[1:] // the outer sides; a vector has none
	p = product{k: a.Shape[len(a.Shape)-1], shape: slices.Concat(left, right)}
	switch {
	case p.k == b.Shape[0]:
	case b.isVector() && !a.isVector() && b.Len() == p.k:
		con.warn(fmt.Sprintf("%v is taken as a vector", b))
		right, p.shape = nil, []int{1, left[0]}
	case a.isVector() && !b.isVector() && a.Len() == b.Shape[0]:
		con.warn(fmt.Sprintf("%v is taken as a vector", a))
		left, p.k, p.shape = nil, a.Len(), []int{right[0], 1}
	default:
		return p, fmt.Errorf("the shapes of %v and %v do not match: the first has %d columns, and the second %d rows", a, b, p.k, b.Shape[0])
	}
	p.m, p.n = 1, 1
	if len(left) > 0 {
		p.m = left[0]
	}
	if len(right) > 0 {
		p.n = right[0]
	}
	return p, nil
}
