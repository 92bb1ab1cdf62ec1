package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/kernels"
	"github.com/clkit-go/clkit/nd"
)

const (
	callLength = 1024
	// callsInBatch spans several collections of garbage, which are part of a call's cost.
	callsInBatch = 4096
)

// callBenchmark adds a short vector to itself, again and again.
type callBenchmark struct {
	Config
	values []float32
	call   func(context.Context) error
	result func(context.Context) ([]float32, error)
	close  func() error
}

func newCallBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b, q := &callBenchmark{Config: config}, config.queue()
	if b.values, err = generate(ctx, callLength, 1, uniform[float32]); err != nil {
		return nil, err
	}
	if c.throughND {
		on := nd.On(q)
		x := nd.From(on, b.values, callLength)
		var sum nd.Array[float32]
		b.call = func(ctx context.Context) error { sum = x.Add(x); return nd.Eval(ctx, sum) }
		b.result, b.close = func(ctx context.Context) ([]float32, error) { return sum.Values(ctx) }, on.Close
		return b, nil
	}
	if q == nil {
		return nil, errors.New("package kernels needs an OpenCL device")
	}
	x, err := cl.Upload(ctx, q, b.values)
	if err != nil {
		return nil, err
	}
	sum, err := cl.Alloc[float32](ctx, config.Device, callLength)
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	b.call = func(ctx context.Context) error { _, err := kernels.Add(ctx, q, sum, x, x); return err }
	b.result = func(ctx context.Context) ([]float32, error) {
		got := make([]float32, callLength)
		return got, sum.Download(ctx, q, got)
	}
	b.close = func() error { return errors.Join(sum.Close(), x.Close()) }
	return b, nil
}

func (b *callBenchmark) Close() error { return b.close() }

func (b *callBenchmark) run(ctx context.Context, result *Result) error {
	if err := b.call(ctx); err != nil {
		return err
	}
	got, err := b.result(ctx)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(got, b.values, func(sum, v float32) bool { return sum == v+v }) {
		return errors.New("wrong result")
	}
	result.Samples = &Samples{Length: callLength, Places: []int{0, callLength - 1}, Values: []float32{got[0], got[callLength-1]}}
	times, err := timing.Repeat(func() (time.Duration, error) {
		return timing.Batch(ctx, b.queue(), callsInBatch, func() error { return b.call(ctx) })
	}, func(runs int, _ time.Duration) bool { return runs > timing.Batches })
	result.Shape, result.Seconds = fmt.Sprint(callLength), times.Median.Seconds()
	return err
}
