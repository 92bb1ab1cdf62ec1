package arrayop

import (
	"context"
	"fmt"
	"io"
	"reflect"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A Task is a job whose inputs have been read and found to fit it.
type Task func(context.Context, work.Device) (Outcome, error)

// An Outcome is what a task has made.
type Outcome struct {
	Array    *arrayfile.Array
	Verified bool
	Span     []float64             // the ends of a histogram's bins, or of a picture's colours
	Draw     func(io.Writer) error // writes a picture in place of the array
}

// An operation makes an array of R from arrays of T, on the host or on a device.
type operation[T, R cl.Element] struct {
	job    *Job
	in     [][]T
	shape  []int     // of the result
	span   []float64 // for the outcome
	goForm func(ctx context.Context, dst []R) error
	kernel func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[R], in []*cl.Buffer[T]) (*cl.Event, error)
	check  func(ctx context.Context, got []R) error // nil if the result must equal the Go form's
}

// newOperation starts an operation on operands that hold []T.
func newOperation[T, R cl.Element](job *Job, in []Operand, shape []int) *operation[T, R] {
	o := &operation[T, R]{job: job, shape: shape}
	for _, a := range in {
		o.in = append(o.in, a.Values.([]T))
	}
	return o
}

// task refuses a result that memory or the output's format cannot hold.
func (o *operation[T, R]) task() (Task, error) {
	if err := hostmem.Check(bytesOf[R](o.shape...)); err != nil {
		return nil, fmt.Errorf("the result of %s: %w", o.job.Command, err)
	}
	return o.run, arrayfile.Formats[o.job.Format].CheckShape(o.shape)
}

func bytesOf[T cl.Element](shape ...int) float64 {
	bytes := float64(reflect.TypeFor[T]().Size())
	for _, side := range shape {
		bytes *= float64(side)
	}
	return bytes
}

// hostBytes returns what running takes of the host's memory, beside the operands.
func (o *operation[T, R]) hostBytes(dev work.Device) float64 {
	result, spare := bytesOf[R](o.shape...), 0.0
	if o.job.Op == "sort" || o.job.Op == "heat" { // they go to and fro between two arrays
		spare = result
	}
	bytes := result
	if dev.CL == nil {
		bytes += spare
	} else if dev.CL.Info().Kind == cl.CPU { // its buffers are the host's memory too
		bytes += result + spare
		for _, in := range o.in {
			bytes += bytesOf[T](len(in))
		}
	}
	if o.job.Verify { // by then the device's buffers are closed
		bytes = max(bytes, 2*result+spare)
	}
	return bytes
}

func (o *operation[T, R]) run(ctx context.Context, dev work.Device) (out Outcome, err error) {
	if err := hostmem.Check(o.hostBytes(dev)); err != nil {
		return out, fmt.Errorf("%s on %s: %w", o.job.Command, dev.Name(), err)
	}
	n := 1
	for _, side := range o.shape {
		n *= side
	}
	got := make([]R, n)
	if dev.CL == nil {
		err = o.goForm(ctx, got)
	} else {
		err = o.launch(ctx, dev.CL, got)
	}
	if err != nil {
		return out, err
	}
	out = Outcome{Array: &arrayfile.Array{Shape: o.shape, Values: got}, Span: o.span}
	if out.Verified = o.job.Verify && (dev.CL != nil || o.check != nil); out.Verified {
		if err := o.verify(ctx, got); err != nil {
			return Outcome{}, dev.FailedVerify(err)
		}
	}
	return out, nil
}

// launch frees its buffers only on success. After a failure or an interrupt the
// device may still be busy with them, and the process is about to end.
func (o *operation[T, R]) launch(ctx context.Context, dev *cl.Device, got []R) error {
	q := dev.Queue()
	in := make([]*cl.Buffer[T], len(o.in))
	dst, err := cl.Alloc[R](ctx, dev, len(got))
	for i := 0; i < len(in) && err == nil; i++ {
		in[i], err = cl.Upload(ctx, q, o.in[i])
	}
	if err != nil {
		return err
	}
	if _, err := o.kernel(ctx, q, dst, in); err != nil {
		return err
	}
	if err := dst.Download(ctx, q, got); err != nil {
		return err
	}
	for _, b := range in {
		if err := b.Close(); err != nil {
			return err
		}
	}
	return dst.Close()
}

func (o *operation[T, R]) verify(ctx context.Context, got []R) error {
	defer trace.Span(ctx, "verify")()
	if o.check != nil {
		return o.check(ctx, got)
	}
	want := make([]R, len(got))
	if err := o.goForm(ctx, want); err != nil {
		return err
	}
	return arrays.Equal(got, want)
}
