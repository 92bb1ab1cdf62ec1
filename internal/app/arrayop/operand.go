package arrayop

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// An Operand is an input that has been read.
type Operand struct {
	*arrayfile.Array
	Path string
}

func (a Operand) name() string { return work.StreamName(a.Path, "standard input") }

func (a Operand) String() string { return fmt.Sprintf("%s (%v)", a.name(), a.Array) }

// Read reads the inputs.
func (job *Job) Read(ctx context.Context, stdin io.Reader) ([]Operand, error) {
	defer trace.Span(ctx, "read")()
	in := make([]Operand, len(job.Inputs))
	for i, path := range job.Inputs {
		a, options, source := &in[i], job.Reading, stdin
		a.Path, options.KeepDigits = path, job.Takes.Takes(dtype.Int64)
		options.Warn = func(message string) { job.Warn(a.name() + ": " + message) }
		if path != work.StandardStream {
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			source = file
		}
		var err error
		a.Array, err = arrayfile.Read(ctx, source, options)
		if err == nil && a.Type() == dtype.Half && !job.Takes.Takes(dtype.Half) {
			options.Warn("half is read as float32, with no loss")
			a.Array, err = a.As(dtype.Float32)
		}
		if err != nil {
			return nil, work.Naming(a.name(), err)
		}
	}
	if len(in) == 2 {
		return in, job.matchText(in)
	}
	return in, nil
}

// matchText gives two operands one type again, where text was read as int64 to keep its digits.
func (job *Job) matchText(in []Operand) (err error) {
	for i, a := range in {
		other := &in[1-i]
		if a.Format == arrayfile.NPY || a.Type() != dtype.Int64 || other.Type() != dtype.Float64 {
			continue
		}
		if whole, err := other.As(dtype.Int64); err == nil {
			other.Array = whole
			return nil
		}
		job.Warn(fmt.Sprintf("%s is rounded to float64, to go with %v", a.name(), other))
		in[i].Array, err = a.As(dtype.Float64)
	}
	return err
}

// isVector reports whether an operand has one dimension. Text cannot say so,
// and counts if it is one row or one column.
func (a Operand) isVector() bool {
	return len(a.Shape) == 1 || a.Format != arrayfile.NPY && slices.Contains(a.Shape, 1)
}

// checkTypes returns an error unless the operands share a type that the job takes.
func (job *Job) checkTypes(in []Operand) error {
	if len(in) == 2 && in[0].Type() != in[1].Type() {
		return fmt.Errorf("the types of %v and %v do not match: --type reads both as one", in[0], in[1])
	}
	if !job.Takes.Takes(in[0].Type()) {
		return fmt.Errorf("%s takes %v, and not %v: --type float64 converts it", job.Command, job.Takes, in[0])
	}
	return nil
}

// checkSameShape returns an error unless the operands' elements pair off.
func checkSameShape(a, b Operand) error {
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
func (job *Job) productOf(a, b Operand) (p product, err error) {
	for _, x := range []Operand{a, b} {
		if len(x.Shape) != 1 && len(x.Shape) != 2 {
			return p, fmt.Errorf("matmul takes matrices and vectors, and not %v", x)
		}
	}
	left, right := a.Shape[:len(a.Shape)-1], b.Shape[1:] // the outer sides; a vector has none
	p = product{k: a.Shape[len(a.Shape)-1], shape: slices.Concat(left, right)}
	switch {
	case p.k == b.Shape[0]:
	case b.isVector() && !a.isVector() && b.Len() == p.k:
		job.Warn(fmt.Sprintf("%v is taken as a vector", b))
		right, p.shape = nil, []int{1, left[0]}
	case a.isVector() && !b.isVector() && a.Len() == b.Shape[0]:
		job.Warn(fmt.Sprintf("%v is taken as a vector", a))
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
