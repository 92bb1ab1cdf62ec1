package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

// arrayBenchmark is a workload beside its baseline, if it has one.
type arrayBenchmark struct {
	workload
	spec     WorkloadSpec
	q        *cl.Queue // nil on the host
	baseline baseline
}

func newArrayBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b := &arrayBenchmark{spec: c.workload(config.Dim), q: config.queue()}
	if b.workload, err = newWorkload(b.spec); err != nil {
		return nil, err
	}
	if err = b.load(ctx, config.Device, checkDepth(config.Verify)); err == nil {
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
			b.baseline = baseline{name: "copy", call: func() error { return arrays.Copy(ctx, j.got, j.in[0]) }}
		default:
			b.baseline, err = fastestCopy(ctx, b.q, j.dst, j.src[0], j.got, j.in[0])
		}
	case op == "sort" && onCPU:
		b.baseline.name = "slices.Sort"
		switch j := b.workload.(type) {
		case *job[float32, float32]:
			b.baseline.time, err = timeSlicesSort(ctx, j.got, j.in[0])
		case *job[uint32, uint32]:
			b.baseline.time, err = timeSlicesSort(ctx, j.got, j.in[0])
		}
	}
	return err
}

func timeSlicesSort[T arrays.Number](ctx context.Context, dst, src []T) (time.Duration, error) {
	return timing.Measure(ctx, nil, func() error {
		copy(dst, src)
		slices.Sort(dst)
		return nil
	})
}

func (b *arrayBenchmark) run(ctx context.Context, result *Result) (err error) {
	var call func() error
	if b.q == nil {
		call, err = b.checkedGoForm(ctx)
	} else {
		call, err = b.checkedKernel(ctx)
	}
	if err != nil {
		return err
	}
	if err := b.baseline.timeBeside(ctx, b.q, call, result); err != nil {
		return err
	}
	result.Shape, result.Fingerprint = b.spec.String(), b.fingerprint()
	in, out := b.sizes()
	result.Bytes = in + out
	bytes, flops := b.work()
	switch {
	case flops > 0:
		result.Rate, result.Unit = flops/result.Seconds/1e9, "GFLOP/s"
	case b.spec.Op == "sort":
		result.Rate, result.Unit = float64(b.spec.len())/result.Seconds/1e6, "Mkeys/s"
	default:
		result.Rate, result.Unit = bytes/result.Seconds/1e9, "GB/s"
	}
	if b.baseline.call != nil {
		// The copy's time for as many bytes, so that the ratio is one of bandwidths.
		result.BaselineSeconds *= bytes / (8 * float64(b.spec.len()))
	}
	return nil
}
