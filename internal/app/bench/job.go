package bench

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/kernels"
)

// A workload is a [job], whatever its element types.
type workload interface {
	// load makes the data, and puts it on the device unless that is nil.
	load(ctx context.Context, dev *cl.Device, depth checkDepth) error
	// checkedKernel and checkedGoForm run once, check, and return the call to time.
	checkedKernel(ctx context.Context, options ...kernels.Option) (func() error, error)
	checkedGoForm(ctx context.Context) (func() error, error)
	// withTransfers wraps a kernel in the way from Go's memory and back.
	withTransfers(ctx context.Context, kernel func() error) func() error
	sizes() (in, out float64) // in bytes
	work() (bytes, flops float64)
	value() string // of the last checked run, if it was a reduction
	fingerprint() uint32
	Close() error
}

// checkDepth says how much of a result is checked, where all of it takes long.
type checkDepth bool

const (
	checkAll  checkDepth = true
	checkPart checkDepth = false
)

// A checker returns an error if a result is wrong.
type checker[U any] func(ctx context.Context, got []U) error

// A job is an operation from arrays of T to an array of U.
type job[T cl.Element, U arrays.Number] struct {
	lengths  []int // of the inputs
	outLen   int
	generate generator[T]
	scalar   bool // the output is a number to show
	passes   int  // over the data, if more than one
	flops    float64

	setUp  func(ctx context.Context) error // runs once the inputs are made; may be nil
	goForm func(ctx context.Context, out []U) error
	kernel func(ctx context.Context, options ...kernels.Option) (*cl.Event, error)
	// check is nil if the result must equal the Go form's.
	check checker[U]
	// newQuickCheck, if set, works out a reference once, for many results of a large job.
	newQuickCheck func(ctx context.Context) (checker[U], error)

	in        [][]T
	got, want []U
	q         *cl.Queue // nil on the host, as are the buffers
	src       []*cl.Buffer[T]
	dst       *cl.Buffer[U]
}

func (j *job[T, U]) sizes() (in, out float64) {
	for _, n := range j.lengths {
		in += float64(n) * float64(dtype.SizeOf[T]())
	}
	return in, float64(j.outLen) * float64(dtype.SizeOf[U]())
}

func (j *job[T, U]) work() (bytes, flops float64) {
	in, out := j.sizes()
	return (in + out) * float64(max(j.passes, 1)), j.flops
}

func (j *job[T, U]) load(ctx context.Context, dev *cl.Device, depth checkDepth) (err error) {
	in, out := j.sizes()
	onHost := in + 3*out // with a reference, and the Go form's scratch
	if dev != nil {
		if err := j.allocate(ctx, dev); err != nil {
			return err
		}
		if dev.Info().UnifiedMemory {
			onHost += in + out
		}
	}
	if err := hostmem.Check(onHost); err != nil {
		return err
	}
	j.in, j.got = make([][]T, len(j.lengths)), make([]U, j.outLen)
	for i, n := range j.lengths {
		if j.in[i], err = generate(ctx, n, uint32(i+1), j.generate); err != nil {
			return err
		}
	}
	if j.setUp != nil {
		if err := j.setUp(ctx); err != nil {
			return err
		}
	}
	if depth == checkPart && j.newQuickCheck != nil {
		if j.check, err = j.newQuickCheck(ctx); err != nil {
			return err
		}
	}
	return j.upload(ctx)
}

func (j *job[T, U]) allocate(ctx context.Context, dev *cl.Device) (err error) {
	j.q = dev.Queue()
	for _, n := range j.lengths {
		src, err := cl.Alloc[T](ctx, dev, n)
		if err != nil {
			return err
		}
		j.src = append(j.src, src)
	}
	j.dst, err = cl.Alloc[U](ctx, dev, j.outLen)
	return err
}

func (j *job[T, U]) upload(ctx context.Context) error {
	for i, src := range j.src {
		if err := src.Write(ctx, j.q, j.in[i]); err != nil {
			return err
		}
	}
	return nil
}

func (j *job[T, U]) Close() (err error) {
	for _, src := range j.src {
		err = errors.Join(err, src.Close())
	}
	return errors.Join(err, closeIfMade(j.dst))
}

func (j *job[T, U]) checkedKernel(ctx context.Context, options ...kernels.Option) (func() error, error) {
	call := func() error {
		_, err := j.kernel(ctx, options...)
		return err
	}
	check := j.check
	if check == nil {
		check = j.equalsGoForm
	}
	return call, checkOnDevice(ctx, j.q, j.dst, j.got, call, check)
}

func (j *job[T, U]) equalsGoForm(ctx context.Context, got []U) error {
	if j.want == nil {
		j.want = make([]U, j.outLen)
		if err := j.goForm(ctx, j.want); err != nil {
			return err
		}
	}
	return equalTo(j.want)(ctx, got)
}

func (j *job[T, U]) checkedGoForm(ctx context.Context) (func() error, error) {
	call := func() error { return j.goForm(ctx, j.got) }
	if err := call(); err != nil || j.check == nil {
		return call, err
	}
	if err := j.check(ctx, j.got); err != nil {
		return nil, fmt.Errorf("wrong result from the Go form: %w", err)
	}
	return call, nil
}

func (j *job[T, U]) withTransfers(ctx context.Context, kernel func() error) func() error {
	return func() error {
		if err := j.upload(ctx); err != nil {
			return err
		}
		if err := kernel(); err != nil {
			return err
		}
		return j.dst.Download(ctx, j.q, j.got)
	}
}

func (j *job[T, U]) value() string {
	if !j.scalar {
		return ""
	}
	return fmt.Sprint(j.got[0])
}

func (j *job[T, U]) fingerprint() uint32 { return fingerprint(j.in) }

// checkOnDevice runs a call that writes dst, and checks the result in got. It
// poisons dst first, which may still hold the right answer from an earlier run.
func checkOnDevice[U arrays.Number](ctx context.Context, q *cl.Queue, dst *cl.Buffer[U], got []U, call func() error, check checker[U]) error {
	poison := float64(0x5a)
	if dtype.Of[U]().IsFloat() {
		poison = math.NaN()
	}
	if _, err := dst.Fill(q, U(poison)); err != nil {
		return err
	}
	if err := call(); err != nil {
		return err
	}
	if err := dst.Download(ctx, q, got); err != nil {
		return err
	}
	if err := check(ctx, got); err != nil {
		return fmt.Errorf("wrong result on %s: %w", q.Device().Info().Name, err)
	}
	return nil
}
