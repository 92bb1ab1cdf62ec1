package bench

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

// A baseline is what a case is set against. The zero value is none.
type baseline struct {
	name string
	call func() error  // takes turns with the case
	time time.Duration // of one so slow that it is timed just once
}

// timeBeside puts the times of a call and of the baseline in the result.
func (b baseline) timeBeside(ctx context.Context, q *cl.Queue, call func() error, result *Result) error {
	calls := []func() error{call}
	if b.call != nil {
		calls = append(calls, b.call)
	}
	times, err := timing.MeasureInTurn(ctx, q, calls...)
	if err != nil {
		return err
	}
	if b.call != nil {
		b.time = times[1]
	}
	result.Seconds, result.Baseline, result.BaselineSeconds = times[0].Seconds(), b.name, b.time.Seconds()
	return nil
}

//go:embed copy.cl
var copySource string

// fastestCopy checks the driver's copy and a kernel's, and returns the faster.
// src holds values, and got is room for as many.
func fastestCopy(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[float32], got, values []float32) (baseline, error) {
	program, err := q.Device().Build(ctx, kerneltext.Dialect+"#line 1\n"+copySource, cl.WithFileName("copy.cl"))
	if err != nil {
		return baseline{}, err
	}
	kernel, err := program.Kernel("copy")
	if err != nil {
		return baseline{}, err
	}
	n, group := len(values), min(256, kernel.MaxGroupSize)
	names := []string{"clEnqueueCopyBuffer", "copy kernel"}
	calls := []func() error{
		func() error {
			_, err := cl.Copy(q, dst, src)
			return err
		},
		func() error {
			_, err := launch.Cut(ctx, q, program, "copy", launch.Exactly(group, 1), n/4/group+1, 1, launch.Each(n, 1, 8), dst, src, n)
			return err
		},
	}
	for i, call := range calls {
		if err := checkOnDevice(ctx, q, dst, got, call, equalTo(values)); err != nil {
			return baseline{}, fmt.Errorf("%s: %w", names[i], err)
		}
	}
	times, err := timing.MeasureInTurn(ctx, q, calls...)
	if err != nil {
		return baseline{}, err
	}
	best := slices.Index(times, slices.Min(times))
	return baseline{name: names[best], call: calls[best]}, nil
}
