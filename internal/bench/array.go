package bench

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/arrays"
)

// arrayBenchmark is a workload beside its baseline, if it has one.
type arrayBenchmark struct {
	workload
	spec WorkloadSpec
	q    *cl.Queue // nil on the host

	baseline     string
	copy         func() error  // takes turns with the workload
	baselineTime time.Duration // of one that is timed just once
}

func newArrayBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b := &arrayBenchmark{spec: c.workload(config.Dim), q: config.queue()}
	if b.workload, err = newWorkload(b.spec); err != nil {
		return nil, err
	}
	if err = b.load(ctx, config.Device, checkPart); err == nil {
		err = b.findBaseline(ctx, config.onCPU())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%v: %w", b.spec, err), b.Close())
	}
	return b, nil
}

func (b *arrayBenchmark) findBaseline(ctx context.Context, onCPU bool) (err error) {
	switch op := b.spec.Op; {
	case op == "add" || op == "reverse" || op == "transpose":
		j, ok := b.workload.(*job[float32, float32])
		switch {
		case !ok:
		case b.q == nil:
			b.baseline, b.copy = "copy", func() error { return arrays.Copy(ctx, j.got, j.in[0]) }
		default:
			b.baseline, b.copy, err = fastestCopy(ctx, b.q, j.dst, j.src[0], j.got, j.in[0])
		}
	case op == "sort" && onCPU:
		b.baseline = "slices.Sort"
		switch j := b.workload.(type) {
		case *job[float32, float32]:
			b.baselineTime, err = timeSlicesSort(ctx, j.got, j.in[0])
		case *job[uint32, uint32]:
			b.baselineTime, err = timeSlicesSort(ctx, j.got, j.in[0])
		}
	}
	return err
}

func timeSlicesSort[T arrays.Number](ctx context.Context, dst, src []T) (time.Duration, error) {
	return measure(ctx, nil, func() error {
		copy(dst, src)
		slices.Sort(dst)
		return nil
	})
}

func (b *arrayBenchmark) run(ctx context.Context, result *Result) (err error) {
	calls := make([]func() error, 1)
	if b.q == nil {
		calls[0], err = b.checkedGoForm(ctx)
	} else {
		calls[0], err = b.checkedKernel(ctx)
	}
	if err != nil {
		return err
	}
	if b.copy != nil {
		calls = append(calls, b.copy)
	}
	times, err := measureInTurn(ctx, b.q, calls...)
	if err != nil {
		return err
	}
	result.Shape, result.Seconds, result.Fingerprint = b.spec.String(), times[0].Seconds(), b.fingerprint()
	bytes, flops := b.work()
	switch {
	case flops > 0:
		result.Rate, result.Unit = flops/result.Seconds/1e9, "GFLOP/s"
	case b.spec.Op == "sort":
		result.Rate, result.Unit = float64(b.spec.len())/result.Seconds/1e6, "Mkeys/s"
	default:
		result.Rate, result.Unit = bytes/result.Seconds/1e9, "GB/s"
	}
	result.Baseline, result.BaselineSeconds = b.baseline, b.baselineTime.Seconds()
	if b.copy != nil {
		// The copy's time for as many bytes, so that the ratio is one of bandwidths.
		result.BaselineSeconds = times[1].Seconds() * bytes / (8 * float64(b.spec.len()))
	}
	return nil
}

//go:embed copy.cl
var copySource string

// fastestCopy checks the driver's copy and a kernel's, and returns the faster
// with its name. src holds values, and got is room for as many.
func fastestCopy(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[float32], got, values []float32) (string, func() error, error) {
	program, err := q.Device().Build(ctx, copySource, cl.FileName("copy.cl"))
	if err != nil {
		return "", nil, err
	}
	kernel, err := program.Kernel("copy")
	if err != nil {
		return "", nil, err
	}
	n, group := len(values), min(256, kernel.MaxGroupSize)
	names := []string{"clEnqueueCopyBuffer", "copy kernel"}
	calls := []func() error{
		func() error {
			_, err := cl.Copy(q, dst, src)
			return err
		},
		func() error {
			_, err := program.Launch(q, "copy", cl.Range1D((n/4+group)/group*group).Group(group), dst, src, n)
			return err
		},
	}
	for i, call := range calls {
		if err := checkOnDevice(ctx, q, dst, got, call, equalTo(values)); err != nil {
			return "", nil, fmt.Errorf("%s: %w", names[i], err)
		}
	}
	times, err := measureInTurn(ctx, q, calls...)
	if err != nil {
		return "", nil, err
	}
	best := slices.Index(times, slices.Min(times))
	return names[best], calls[best], nil
}
