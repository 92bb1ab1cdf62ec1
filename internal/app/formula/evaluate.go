package formula

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// An evaluation turns terms into arrays of one device.
type evaluation struct {
	ctx    context.Context
	on     *lazy.Device
	float  dtype.Type // of a float that no array gives a type
	inputs map[string]lazy.Array
}

// A Result is a formula that is ready to be computed.
type Result struct{ array lazy.Array }

// On applies the formula to its inputs, and finds any shapes and axes that do not fit.
// The error is an [errors.ErrUnsupported] if it needs float64 and the device has none.
func (f *Formula) On(ctx context.Context, dev work.Device, inputs []Input) (Result, error) {
	e := &evaluation{ctx: ctx, on: lazy.NewDevice(nil), float: dtype.Float32, inputs: map[string]lazy.Array{}}
	if dev.CL != nil {
		e.on = lazy.NewDevice(dev.CL.Queue())
	}
	for _, in := range inputs {
		t, data := dtype.Memory(in.held.Values)
		a := lazy.Own(e.on, t, data, in.Shape)
		if !slices.Contains(ladder, t) {
			a = a.Cast(dtype.Int64)
		}
		if e.inputs[in.Name] = a; a.Err() != nil {
			return Result{}, fmt.Errorf("%v: %w", in, a.Err())
		}
	}
	v, err := e.value(f.root)
	if err != nil {
		return Result{}, advise(err)
	}
	result := e.promote([]value{v}, dtype.Bool)[0]
	return Result{result}, result.Err()
}

func (e *evaluation) value(t *term) (v value, err error) {
	if t.op == nil {
		return value{e.inputs[t.text], t.number}, nil
	}
	args := make([]value, len(t.args))
	for i, arg := range t.args {
		if args[i], err = e.value(arg); err != nil {
			return v, err
		}
	}
	switch {
	case t.op.whole != nil:
		v.Array, err = e.applyWhole(t, args)
	case slices.ContainsFunc(args, func(a value) bool { return a.number == nil }):
		v.Array = t.op.each(e, args)
		err = v.Err()
	default:
		v.number, err = fold(e.ctx, t.op, args)
	}
	if err != nil {
		return v, fmt.Errorf("in %s: %w", phrase.Quote(t.text), err)
	}
	return v, nil
}

func (e *evaluation) applyWhole(t *term, args []value) (lazy.Array, error) {
	var numbers []int
	for i := t.op.arrays(); i < len(args); i++ {
		n, isWhole := args[i].number.(int64)
		if !isWhole || n < math.MinInt+1 || n > math.MaxInt {
			return lazy.Array{}, work.WrongCall("%s must be a whole number, as in %s", phrase.Quote(t.args[i].text), t.op.form)
		}
		numbers = append(numbers, int(n))
	}
	result := t.op.whole(e.promote(args[:t.op.arrays()], dtype.Bool), numbers)
	return result, result.Err()
}

// fold computes an operation on numbers at once, in Go and in float64.
func fold(ctx context.Context, op *operation, args []value) (any, error) {
	a, err := Result{op.each(&evaluation{ctx: ctx, on: lazy.NewDevice(nil), float: dtype.Float64}, args)}.compute(ctx)
	if err != nil {
		return nil, err
	}
	number := reflect.ValueOf(a.Values).Index(0)
	if number.CanFloat() {
		return number.Float(), nil
	}
	return number.Interface(), nil
}

// Type returns the type of the result's elements.
func (r Result) Type() dtype.Type { return r.array.Type() }

// Shape returns the result's sides.
func (r Result) Shape() []int { return append([]int{}, r.array.Shape()...) }

// Explain lists the kernels that will compute the result, and with source their OpenCL C.
func (r Result) Explain(ctx context.Context, source bool) (string, error) {
	return lazy.Explain(ctx, source, r.array)
}

// Compute does the work, and brings the result to the host.
func (r Result) Compute(ctx context.Context) (*arrayfile.Array, error) {
	a, err := r.compute(ctx)
	return a, advise(err)
}

func (r Result) compute(ctx context.Context) (*arrayfile.Array, error) {
	data, err := lazy.Values[byte](ctx, r.array)
	if err != nil {
		return nil, err
	}
	return &arrayfile.Array{Shape: r.Shape(), Values: r.Type().Slice(data)}, nil
}

func advise(err error) error {
	if errors.Is(err, expr.ErrOverflow) {
		return fmt.Errorf("%w; --type float64, or a decimal point in a number, gives it rounded", err)
	}
	return err
}
