package arrayop

import (
	"context"
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/table"
	"github.com/clkit-go/clkit/kernels"
)

// Plan checks the operands against the job, and picks the code for their type.
func (job *Job) Plan(in []Operand) (Task, error) {
	if err := job.checkTypes(in); err != nil {
		return nil, err
	}
	if len(in) == 2 && job.Op != "matmul" {
		if err := checkSameShape(in[0], in[1]); err != nil {
			return nil, err
		}
	}
	in, err := job.widen(in)
	if err != nil {
		return nil, err
	}
	switch in[0].Type() {
	case dtype.Uint8:
		return planNumbers[uint8, int64](job, in)
	case dtype.Int32:
		return planNumbers[int32, int64](job, in)
	case dtype.Uint32:
		return planNumbers[uint32, int64](job, in)
	case dtype.Int64:
		return planNumbers[int64, int64](job, in)
	case dtype.Float32:
		return planFloats[float32](job, in)
	case dtype.Float64:
		return planFloats[float64](job, in)
	}
	if job.Op == "matmul" {
		return planMatmul(job, in, arrays.MatmulHalf[float16.Float16], kernels.MatmulHalf[float16.Float16], arrays.CheckMatmulHalf[float16.Float16])
	}
	return planMove[float16.Float16](job, in)
}

func planFloats[T kernels.Float](job *Job, in []Operand) (Task, error) {
	switch job.Op {
	case "matmul":
		return planMatmul(job, in, arrays.Matmul[T], kernels.Matmul[T], arrays.CheckMatmul[T])
	case "heat":
		return planHeat[T](job, in)
	case "stencil":
		return planStencil[T](job, in)
	}
	return planNumbers[T, T](job, in)
}

// planNumbers plans for elements of type T, whose sums have type S.
func planNumbers[T, S kernels.Number](job *Job, in []Operand) (Task, error) {
	switch job.Op {
	case "add":
		return planAdd[T](job, in)
	case "sort":
		return unary(job, in, arrays.Sort[T], kernels.Sort[T]).task()
	case "scan":
		o := unary(job, in, arrays.Scan[T], kernels.Scan[T])
		o.check = func(ctx context.Context, got []T) error { return arrays.CheckScan(ctx, got, o.in[0]) }
		return o.task()
	case "sum":
		o := reduction(job, in, arrays.Sum[S, T], kernels.Sum[S, T])
		o.check = func(ctx context.Context, got []S) error { return arrays.CheckSum(ctx, got[0], o.in[0]) }
		return o.task()
	case "min", "max":
		if in[0].Len() == 0 {
			return nil, fmt.Errorf("%v is empty, and so has no %s", in[0], job.Op)
		}
		if job.Op == "min" {
			return reduction(job, in, arrays.Min[T], kernels.Min[T]).task()
		}
		return reduction(job, in, arrays.Max[T], kernels.Max[T]).task()
	case "dot":
		return planDot[T, S](job, in)
	case "histogram":
		return planHistogram[T](job, in)
	}
	return planMove[T](job, in)
}

// unaryKernel is a kernel with one source and no parameters.
type unaryKernel[T, R cl.Element] func(context.Context, *cl.Queue, *cl.Buffer[R], *cl.Buffer[T], ...kernels.Option) (*cl.Event, error)

// unary is an operation on one operand, which keeps its shape.
func unary[T, R cl.Element](job *Job, in []Operand, goForm func(context.Context, []R, []T) error, kernel unaryKernel[T, R]) *operation[T, R] {
	o := newOperation[T, R](job, in, in[0].Shape)
	o.goForm = func(ctx context.Context, dst []R) error { return goForm(ctx, dst, o.in[0]) }
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[R], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernel(ctx, q, dst, src[0], job.Options...)
	}
	return o
}

// reduction is an operation that makes one number of one operand.
func reduction[T, R cl.Element](job *Job, in []Operand, goForm func(context.Context, []T) (R, error), kernel unaryKernel[T, R]) *operation[T, R] {
	o := unary(job, in, func(ctx context.Context, dst []R, src []T) (err error) {
		dst[0], err = goForm(ctx, src)
		return err
	}, kernel)
	o.shape = nil
	return o
}

// planMove plans reverse and transpose.
func planMove[T cl.Element](job *Job, in []Operand) (Task, error) {
	o := newOperation[T, T](job, in, in[0].Shape)
	if job.Op == "reverse" {
		goForm, kernel := arrays.Reverse[T], kernels.Reverse[T]
		if job.SwapPairs {
			goForm, kernel = arrays.ReversePairs[T], kernels.ReversePairs[T]
		}
		o.goForm = func(ctx context.Context, dst []T) error { return goForm(ctx, dst, o.in[0], job.Chunk) }
		o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
			return kernel(ctx, q, dst, src[0], job.Chunk, job.Options...)
		}
		return o.task()
	}

	rows, cols := 1, in[0].Len()
	switch len(o.shape) {
	case 0, 1:
		job.Warn(fmt.Sprintf("%v is no matrix, and so stays as it is", in[0]))
	case 2:
		rows, cols = o.shape[0], o.shape[1]
		o.shape = []int{cols, rows}
	default:
		return nil, fmt.Errorf("transpose takes a matrix, and not %v", in[0])
	}
	o.goForm = func(ctx context.Context, dst []T) error { return arrays.Transpose(ctx, dst, o.in[0], rows, cols) }
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernels.Transpose(ctx, q, dst, src[0], rows, cols, job.Options...)
	}
	return o.task()
}

func planAdd[T kernels.Number](job *Job, in []Operand) (Task, error) {
	o := newOperation[T, T](job, in, in[0].Shape)
	if job.Constant == "" {
		o.goForm = func(ctx context.Context, dst []T) error { return arrays.Add(ctx, dst, o.in[0], o.in[1]) }
		o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
			return kernels.Add(ctx, q, dst, src[0], src[1], job.Options...)
		}
		return o.task()
	}

	number, err := table.ParseNumber(job.Constant, in[0].Type())
	if err != nil {
		return nil, fmt.Errorf("the constant %w, the type of %s: --type float64 converts both", err, in[0].name())
	}
	constant := number.([]T)[0]
	o.goForm = func(ctx context.Context, dst []T) error { return arrays.AddConstant(ctx, dst, o.in[0], constant) }
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernels.AddConstant(ctx, q, dst, src[0], constant, job.Options...)
	}
	return o.task()
}

func planDot[T, S kernels.Number](job *Job, in []Operand) (Task, error) {
	o := newOperation[T, S](job, in, nil)
	o.goForm = func(ctx context.Context, dst []S) (err error) {
		dst[0], err = arrays.Dot[S](ctx, o.in[0], o.in[1])
		return err
	}
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[S], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernels.Dot(ctx, q, dst, src[0], src[1], job.Options...)
	}
	o.check = func(ctx context.Context, got []S) error { return arrays.CheckDot(ctx, got[0], o.in[0], o.in[1]) }
	return o.task()
}

func planHistogram[T kernels.Number](job *Job, in []Operand) (Task, error) {
	o := newOperation[T, int64](job, in, []int{job.Bins})
	low, high := job.Low, job.High
	if !job.HasRange {
		span, left := finiteSpan(o.in[0])
		if low, high = span[0], span[1]; left == in[0].Len() {
			high = 1
		}
		if left > 0 {
			job.Warn(fmt.Sprintf("%s: left out %d of %d elements, as NaN or infinite", in[0].name(), left, in[0].Len()))
		}
	}
	low, high, err := arrays.HistogramRange[T](low, high)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give --range LO,HI", in[0].name(), err)
	}
	o.span = []float64{low, high}
	o.goForm = func(ctx context.Context, dst []int64) error { return arrays.Histogram(ctx, dst, o.in[0], low, high) }
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[int64], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernels.Histogram(ctx, q, dst, src[0], low, high, job.Options...)
	}
	return o.task()
}

func planMatmul[T, R cl.Element](job *Job, in []Operand,
	goForm func(ctx context.Context, dst []R, a, b []T, m, k, n int) error,
	kernel func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[R], a, b *cl.Buffer[T], m, k, n int, options ...kernels.Option) (*cl.Event, error),
	check func(ctx context.Context, got []R, a, b []T, m, k, n int) error,
) (Task, error) {
	p, err := job.productOf(in[0], in[1])
	if err != nil {
		return nil, err
	}
	o := newOperation[T, R](job, in, p.shape)
	o.goForm = func(ctx context.Context, dst []R) error { return goForm(ctx, dst, o.in[0], o.in[1], p.m, p.k, p.n) }
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[R], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernel(ctx, q, dst, src[0], src[1], p.m, p.k, p.n, job.Options...)
	}
	o.check = func(ctx context.Context, got []R) error { return check(ctx, got, o.in[0], o.in[1], p.m, p.k, p.n) }
	return o.task()
}

func planStencil[T kernels.Float](job *Job, in []Operand) (Task, error) {
	if !in[0].isVector() {
		return nil, fmt.Errorf("stencil takes a vector, and not %v", in[0])
	}
	weights, rule := make([]T, len(job.Weights)), border.ForArrays[job.Border]
	for i, weight := range job.Weights {
		if weights[i] = T(weight); math.IsInf(float64(weights[i]), 0) {
			return nil, work.WrongCall("--weights: %v does not fit %v", weight, in[0].Type())
		}
	}
	o := newOperation[T, T](job, in, in[0].Shape)
	o.goForm = func(ctx context.Context, dst []T) error { return arrays.Stencil(ctx, dst, o.in[0], weights, rule) }
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernels.Stencil(ctx, q, dst, src[0], weights, job.Border, job.Options...)
	}
	o.check = func(ctx context.Context, got []T) error {
		return arrays.CheckStencil(ctx, got, o.in[0], weights, rule)
	}
	return o.task()
}

func planHeat[T kernels.Float](job *Job, in []Operand) (Task, error) {
	switch field := in[0]; {
	case field.isVector():
	case len(field.Shape) != 2:
		return nil, fmt.Errorf("heat takes a vector or a matrix, and not %v", field)
	default:
		if err := job.CheckAlpha(2); err != nil {
			return nil, err
		}
	}
	if job.Draws() {
		return planHeatPicture[T](job, in[0])
	}
	return heatOperation[T](job, in[0], job.Steps).task()
}

func heatOperation[T kernels.Float](job *Job, field Operand, steps int) *operation[T, T] {
	o := newOperation[T, T](job, []Operand{field}, field.Shape)
	u, alpha, rule := o.in[0], T(job.Alpha), border.ForArrays[job.Border]
	if field.isVector() {
		o.goForm = func(ctx context.Context, dst []T) error {
			return arrays.Heat(ctx, dst, u, len(u), steps, alpha, rule)
		}
		o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
			return kernels.Heat(ctx, q, dst, src[0], steps, alpha, job.Border, job.Options...)
		}
		o.check = func(ctx context.Context, got []T) error {
			return arrays.CheckHeat(ctx, got, u, len(u), steps, alpha, rule)
		}
		return o
	}
	rows, cols := field.Shape[0], field.Shape[1]
	o.goForm = func(ctx context.Context, dst []T) error {
		return arrays.Heat2D(ctx, dst, u, rows, cols, steps, alpha, rule)
	}
	o.kernel = func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], src []*cl.Buffer[T]) (*cl.Event, error) {
		return kernels.Heat2D(ctx, q, dst, src[0], rows, cols, steps, alpha, job.Border, job.Options...)
	}
	o.check = func(ctx context.Context, got []T) error {
		return arrays.CheckHeat2D(ctx, got, u, rows, cols, steps, alpha, rule)
	}
	return o
}
