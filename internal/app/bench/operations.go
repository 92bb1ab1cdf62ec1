package bench

import (
	"context"
	"errors"
	"fmt"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/kernels"
)

// newWorkload finds the job for a spec. It makes no data yet.
func newWorkload(s WorkloadSpec) (w workload, err error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	switch s.Type {
	case dtype.Float32:
		w = floatJob[float32](s)
	case dtype.Float64:
		w = floatJob[float64](s)
	case dtype.Uint8:
		w = numberJob[int64, uint8](s)
	case dtype.Int32:
		w = numberJob[int64, int32](s)
	case dtype.Uint32:
		w = numberJob[int64, uint32](s)
	case dtype.Int64:
		w = numberJob[int64, int64](s)
	case dtype.Half:
		if s.Op == "matmul" {
			w = halfMatmulJob(s)
		}
	}
	if w == nil {
		return nil, fmt.Errorf("%w: there is no %s of %s", cl.ErrArgument, s.Op, s.Type)
	}
	return w, nil
}

func floatJob[T arrays.Float](s WorkloadSpec) workload {
	switch s.Op {
	case "heat":
		return heatJob[T](s)
	case "stencil":
		return stencilJob[T](s)
	case "matmul":
		return matmulJob[T](s)
	default:
		return numberJob[T, T](s)
	}
}

// numberJob has the operations for every type. S is the type of a sum.
func numberJob[S, T arrays.Number](s WorkloadSpec) workload {
	switch s.Op {
	case "add":
		return addJob[T](s)
	case "reverse":
		return reverseJob[T](s)
	case "transpose":
		return transposeJob[T](s)
	case "sum":
		return sumJob[S, T](s)
	case "dot":
		return dotJob[S, T](s)
	case "min", "max":
		return extremeJob[T](s)
	case "scan":
		return scanJob[T](s)
	case "histogram":
		return histogramJob[T](s)
	case "sort":
		return sortJob[T](s)
	default:
		return nil
	}
}

// newJob returns a job on uniform inputs of the spec's length.
func newJob[T, U arrays.Number](s WorkloadSpec, inputs, outLen int) *job[T, U] {
	j := &job[T, U]{outLen: outLen, generate: uniform[T]}
	for range inputs {
		j.lengths = append(j.lengths, s.len())
	}
	return j
}

func addJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	j := newJob[T, T](s, 2, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Add(ctx, out, j.in[0], j.in[1]) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Add(ctx, j.q, j.dst, j.src[0], j.src[1], options...)
	}
	return j
}

func reverseJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	goForm, kernel := arrays.Reverse[T], kernels.Reverse[T]
	if s.SwapPairs {
		goForm, kernel = arrays.ReversePairs[T], kernels.ReversePairs[T]
	}
	j := newJob[T, T](s, 1, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return goForm(ctx, out, j.in[0], s.Chunk) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernel(ctx, j.q, j.dst, j.src[0], s.Chunk, options...)
	}
	return j
}

func transposeJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	j := newJob[T, T](s, 1, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Transpose(ctx, out, j.in[0], s.rows(), s.Cols) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Transpose(ctx, j.q, j.dst, j.src[0], s.rows(), s.Cols, options...)
	}
	return j
}

func sumJob[S, T arrays.Number](s WorkloadSpec) *job[T, S] {
	j := newJob[T, S](s, 1, 1)
	j.scalar, j.generate = true, small[T](24)
	j.goForm = func(ctx context.Context, out []S) (err error) {
		out[0], err = arrays.Sum[S](ctx, j.in[0])
		return err
	}
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Sum(ctx, j.q, j.dst, j.src[0], options...)
	}
	j.check = func(ctx context.Context, got []S) error { return arrays.CheckSum(ctx, got[0], j.in[0]) }
	return j
}

func dotJob[S, T arrays.Number](s WorkloadSpec) *job[T, S] {
	j := newJob[T, S](s, 2, 1)
	j.scalar, j.generate = true, small[T](12)
	j.goForm = func(ctx context.Context, out []S) (err error) {
		out[0], err = arrays.Dot[S](ctx, j.in[0], j.in[1])
		return err
	}
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Dot(ctx, j.q, j.dst, j.src[0], j.src[1], options...)
	}
	j.check = func(ctx context.Context, got []S) error { return arrays.CheckDot(ctx, got[0], j.in[0], j.in[1]) }
	return j
}

func extremeJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	goForm, kernel := arrays.Min[T], kernels.Min[T]
	if s.Op == "max" {
		goForm, kernel = arrays.Max[T], kernels.Max[T]
	}
	j := newJob[T, T](s, 1, 1)
	j.scalar = true
	j.goForm = func(ctx context.Context, out []T) (err error) {
		out[0], err = goForm(ctx, j.in[0])
		return err
	}
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernel(ctx, j.q, j.dst, j.src[0], options...)
	}
	return j
}

func scanJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	j := newJob[T, T](s, 1, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Scan(ctx, out, j.in[0]) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Scan(ctx, j.q, j.dst, j.src[0], options...)
	}
	j.check = func(ctx context.Context, got []T) error { return arrays.CheckScan(ctx, got, j.in[0]) }
	return j
}

func histogramJob[T arrays.Number](s WorkloadSpec) *job[T, int64] {
	j := newJob[T, int64](s, 1, s.Bins)
	j.setUp = func(ctx context.Context) (err error) {
		if !s.HasRange {
			low, lowErr := arrays.Min(ctx, j.in[0])
			high, highErr := arrays.Max(ctx, j.in[0])
			if err := errors.Join(lowErr, highErr); err != nil {
				return err
			}
			s.Low, s.High = float64(low), float64(high)
		}
		s.Low, s.High, err = arrays.HistogramRange[T](s.Low, s.High)
		return err
	}
	j.goForm = func(ctx context.Context, out []int64) error {
		return arrays.Histogram(ctx, out, j.in[0], s.Low, s.High)
	}
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Histogram(ctx, j.q, j.dst, j.src[0], s.Low, s.High, options...)
	}
	return j
}

func sortJob[T arrays.Number](s WorkloadSpec) *job[T, T] {
	j := newJob[T, T](s, 1, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Sort(ctx, out, j.in[0]) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Sort(ctx, j.q, j.dst, j.src[0], options...)
	}
	return j
}

func heatJob[T arrays.Float](s WorkloadSpec) *job[T, T] {
	j := newJob[T, T](s, 1, s.len())
	j.passes = s.Steps
	alpha, rule := T(s.Alpha), border.ForArrays[s.Border]
	if s.Rows == 0 {
		j.goForm = func(ctx context.Context, out []T) error {
			return arrays.Heat(ctx, out, j.in[0], s.Cols, s.Steps, alpha, rule)
		}
		j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
			return kernels.Heat(ctx, j.q, j.dst, j.src[0], s.Steps, alpha, s.Border, options...)
		}
		j.check = func(ctx context.Context, got []T) error {
			return arrays.CheckHeat(ctx, got, j.in[0], s.Cols, s.Steps, alpha, rule)
		}
		return j
	}
	j.goForm = func(ctx context.Context, out []T) error {
		return arrays.Heat2D(ctx, out, j.in[0], s.Rows, s.Cols, s.Steps, alpha, rule)
	}
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Heat2D(ctx, j.q, j.dst, j.src[0], s.Rows, s.Cols, s.Steps, alpha, s.Border, options...)
	}
	j.check = func(ctx context.Context, got []T) error {
		return arrays.CheckHeat2D(ctx, got, j.in[0], s.Rows, s.Cols, s.Steps, alpha, rule)
	}
	if s.Border != kernels.BorderWrap { // or a band would depend on the far side
		j.newQuickCheck = func(ctx context.Context) (checker[T], error) { return heatBands(ctx, j.in[0], s) }
	}
	return j
}

func stencilJob[T arrays.Float](s WorkloadSpec) *job[T, T] {
	// Lopsided, so that a mirrored stencil fails its check.
	weights, rule := []T{1. / 28, 2. / 28, 3. / 28, 4. / 28, 5. / 28, 6. / 28, 7. / 28}, border.ForArrays[s.Border]
	j := newJob[T, T](s, 1, s.len())
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Stencil(ctx, out, j.in[0], weights, rule) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Stencil(ctx, j.q, j.dst, j.src[0], weights, s.Border, options...)
	}
	j.check = func(ctx context.Context, got []T) error {
		return arrays.CheckStencil(ctx, got, j.in[0], weights, rule)
	}
	return j
}

// productJob has what the products of all types share.
func productJob[T cl.Element, U arrays.Float](m, k int, generate generator[T], widen func(T) float64) *job[T, U] {
	j := &job[T, U]{lengths: []int{m * k, k * m}, outLen: m * m, generate: generate, flops: 2 * float64(m) * float64(k) * float64(m)}
	j.newQuickCheck = func(ctx context.Context) (checker[U], error) {
		return productRows[U](ctx, j.in[0], j.in[1], m, k, m, widen)
	}
	return j
}

func matmulJob[T arrays.Float](s WorkloadSpec) *job[T, T] {
	m, k := s.rows(), s.Cols
	j := productJob[T, T](m, k, signed[T], func(v T) float64 { return float64(v) })
	j.goForm = func(ctx context.Context, out []T) error { return arrays.Matmul(ctx, out, j.in[0], j.in[1], m, k, m) }
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.Matmul(ctx, j.q, j.dst, j.src[0], j.src[1], m, k, m, options...)
	}
	j.check = func(ctx context.Context, got []T) error {
		return arrays.CheckMatmul(ctx, got, j.in[0], j.in[1], m, k, m)
	}
	return j
}

func halfMatmulJob(s WorkloadSpec) *job[float16.Float16, float32] {
	m, k := s.rows(), s.Cols
	j := productJob[float16.Float16, float32](m, k, signedHalves, func(v float16.Float16) float64 { return float64(v.Float32()) })
	j.goForm = func(ctx context.Context, out []float32) error {
		return arrays.MatmulHalf(ctx, out, j.in[0], j.in[1], m, k, m)
	}
	j.kernel = func(ctx context.Context, options ...kernels.Option) (*cl.Event, error) {
		return kernels.MatmulHalf(ctx, j.q, j.dst, j.src[0], j.src[1], m, k, m, options...)
	}
	j.check = func(ctx context.Context, got []float32) error {
		return arrays.CheckMatmulHalf(ctx, got, j.in[0], j.in[1], m, k, m)
	}
	return j
}
