package bench

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/nd"
)

// Samples are some of a result's floats, to which a peer's result is held. A complex number is two.
type Samples struct {
	Length    int       `json:"length"` // of the whole result
	Places    []int     `json:"places"`
	Values    []float32 `json:"values"`
	Tolerance float64   `json:"tolerance"` // within which each lies of its value in float64
}

// An ndProblem is an expression on data that is in place.
type ndProblem struct {
	shape []int // of the first input
	bytes int   // that must be read and written
	build func() nd.AnyArray
	// want computes a float of the result in float64, without package nd. It is nil for normal random numbers.
	want      func(place int) float64
	length    int     // of the result
	samples   int     // that are checked
	tolerance float64 // as a share of the largest of them
	// matrix and vector are those of a product, which has a baseline.
	matrix, vector []float32
}

type ndBenchmark struct {
	Config
	ndProblem
	on *nd.Device
}

func newNDBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	if c.onHost {
		config.Device = nil
	}
	b := &ndBenchmark{Config: config, on: nd.On(config.queue())}
	data := ndData{ctx: ctx, on: b.on, dim: config.Dim}
	if b.ndProblem = c.problem(&data); data.err != nil {
		return nil, errors.Join(data.err, b.Close())
	}
	return b, nil
}

func (b *ndBenchmark) Close() error { return b.on.Close() }

func (b *ndBenchmark) run(ctx context.Context, result *Result) error {
	var last nd.AnyArray
	call := func() error {
		last = b.build()
		return nd.Eval(ctx, last)
	}
	first, err := timing.Batch(ctx, b.queue(), 1, call)
	if err != nil {
		return err
	}
	got, err := floatsOf(ctx, last)
	if err != nil {
		return err
	}
	if result.Samples, err = b.check(ctx, got); err != nil {
		return fmt.Errorf("wrong result: %w", err)
	}
	result.Shape, result.Seconds = fmt.Sprintf("%d×%d", b.shape[0], b.shape[1]), first.Seconds()
	if b.FirstRun {
		return nil
	}
	if result.Seconds, err = timeCall(ctx, b.queue(), call); err != nil {
		return err
	}
	result.Bytes = float64(b.bytes)
	result.Rate, result.Unit = result.Bytes/result.Seconds/1e9, "GB/s"
	switch {
	case b.matrix == nil:
		return nil
	case b.onCPU():
		return b.besideGonum(ctx, result)
	default:
		return b.besideCopy(ctx, result)
	}
}

func floatsOf(ctx context.Context, a nd.AnyArray) ([]float32, error) {
	if z, isComplex := a.(nd.Array[complex64]); isComplex {
		values, err := z.Values(ctx)
		return expr.Slice[float32](values), err
	}
	return a.(nd.Array[float32]).Values(ctx)
}

// check compares the first and last floats of a result, and some at random places, with their values in float64.
func (p ndProblem) check(ctx context.Context, got []float32) (*Samples, error) {
	if len(got) != p.length {
		return nil, fmt.Errorf("it has %d floats, not %d", len(got), p.length)
	}
	if p.want == nil {
		return nil, checkNormal(got)
	}
	n := min(p.samples, p.length)
	s, want := &Samples{Length: p.length, Places: make([]int, n), Values: make([]float32, n)}, make([]float64, n)
	for i := range n {
		if s.Places[i] = i; n < p.length && i > 0 {
			s.Places[i] = int(word(9, i)) % p.length
		}
	}
	s.Places[n-1] = p.length - 1
	if err := parallel.For(ctx, n, 1, func(i, _ int) { want[i] = p.want(s.Places[i]) }); err != nil {
		return nil, err
	}
	for _, w := range want {
		s.Tolerance = max(s.Tolerance, p.tolerance*math.Abs(w))
	}
	for i, place := range s.Places {
		if s.Values[i] = got[place]; !(math.Abs(float64(got[place])-want[i]) <= s.Tolerance) {
			return nil, fmt.Errorf("float %d is %v, not %v", place, got[place], want[i])
		}
	}
	return s, nil
}

// checkNormal holds three moments of up to a million evenly spread values to six standard errors.
func checkNormal(values []float32) error {
	for _, m := range []struct{ power, mean, variance float64 }{{1, 0, 1}, {2, 1, 2}, {4, 3, 96}} {
		var sum, n float64
		for i := 0; i < len(values); i += len(values)>>20 | 1 {
			sum, n = sum+math.Pow(float64(values[i]), m.power), n+1
		}
		if !(math.Abs(sum/n-m.mean) <= 6*math.Sqrt(m.variance/n)) {
			return fmt.Errorf("moment %v is %.4g, not %v", m.power, sum/n, m.mean)
		}
	}
	return nil
}

func (b *ndBenchmark) besideGonum(ctx context.Context, result *Result) (err error) {
	rows, cols := b.shape[0], b.shape[1]
	product := make([]float32, rows)
	call := func() error {
		gonum.Implementation{}.Sgemv(blas.NoTrans, rows, cols, 1, b.matrix, cols, b.vector, 1, 0, product, 1)
		return nil
	}
	_ = call()
	if _, err := b.check(ctx, product); err != nil {
		return fmt.Errorf("gonum: %w", err)
	}
	result.Baseline = "gonum"
	result.BaselineSeconds, err = timeCall(ctx, nil, call)
	return err
}
