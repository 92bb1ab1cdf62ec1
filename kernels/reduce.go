package kernels

import (
	"context"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var reduceProgram = programOf("reduce_common.cl", "reduce.cl")

var (
	reduceOps = schedule.Register(schedule.Operation{
		Name: "reduce", Help: "sum, dot, min and max", Turn: 7, Weight: 1, Kernels: []string{"kernels/reduce*.cl"},
	})

	reduceGroups = reduceOps.Declare(schedule.Setting{Name: "reduce.groups", Help: "GPU: the most work-groups for each compute unit",
		Default: 48, Max: 1 << 12, GPU: []int{16, 96, 8}})
	reduceGroup = reduceOps.Declare(schedule.Setting{Name: "reduce.group", Help: "GPU: work-items in a group",
		Default: 256, Min: 1, Max: 1024, GPU: []int{128, 512, 64}})
	reduceVectors = reduceOps.Declare(schedule.Setting{Name: "reduce.vectors", Help: "GPU: 16-byte vectors that a work-item loads from each tile",
		Default: 4, Min: 1, Max: mostVectors, GPU: []int{2, 8, 1}})
	reduceStretch = reduceOps.Declare(schedule.Setting{Name: "reduce.stretch", Help: "CPU: elements for a work-item",
		Default: 1 << 16, Min: 256, Max: 1 << 30, PowerOfTwo: true, CPU: []int{1 << 18, 1 << 14}})
)

// Sum computes
//
//	dst[0] = src[0] + src[1] + …
//
// where dst has one element. S is T for floats, and int64, which wraps, for
// integers. An empty array gives 0.
//
// A float32 sum is within 1e-6 of the sum of the terms' magnitudes at any length,
// and the same from run to run. Infinities and NaN behave as in a plain sum.
func Sum[S, T Number](ctx context.Context, q *cl.Queue, dst *cl.Buffer[S], src *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	return reduce(ctx, q, reduceSum, dst, src, src, options)
}

// Dot computes
//
//	dst[0] = a[0]*b[0] + a[1]*b[1] + …
//
// by the rules of [Sum]. Integers are multiplied in 64 bits. a and b are equally
// long, and may overlap.
func Dot[S, T Number](ctx context.Context, q *cl.Queue, dst *cl.Buffer[S], a, b *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	return reduce(ctx, q, reduceDot, dst, a, b, options)
}

// Min sets the one element of dst to the least of src, which must not be empty.
// As with Go's min, any NaN gives NaN, and −0 is less than 0.
func Min[T Number](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	return reduce(ctx, q, reduceMin, dst, src, src, options)
}

// Max is [Min] for the greatest element.
func Max[T Number](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...Option) (*cl.Event, error) {
	return reduce(ctx, q, reduceMax, dst, src, src, options)
}

type reduceOp string

const (
	reduceSum reduceOp = "sum"
	reduceDot reduceOp = "dot"
	reduceMin reduceOp = "min"
	reduceMax reduceOp = "max"
)

func (op reduceOp) adds() bool { return op == reduceSum || op == reduceDot }

func reduce[S, T Number](ctx context.Context, q *cl.Queue, op reduceOp, dst *cl.Buffer[S], a, b *cl.Buffer[T], options []Option) (event *cl.Event, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", op, err)
		}
	}()
	if err := checkReduction(q, op, dst, a, b); err != nil {
		return nil, err
	}
	r, err := newSinglePass[T](ctx, q, options, reduceGroup, reduceVectors)
	if err != nil {
		return nil, err
	}
	n := a.Len()
	if n == 0 {
		return dst.Fill(q, 0)
	}

	var shares int
	args, cost := []any{a, b, n}, costOf(n, r.size, 8, 1+arith.OneIf(op == reduceDot))
	if r.forCPU {
		stretch := r.Get(reduceStretch)
		shares, args = arith.CeilDiv(n, stretch), append(args, stretch)
	} else {
		// Each launch has enough groups to fill the device.
		tiles := arith.CeilDiv(n, r.tile(r.group))
		launches := arith.CeilDiv(tiles, launch.Share(r.info, tiles, cost))
		shares = min(tiles, launches*max(r.info.ComputeUnits*r.Get(reduceGroups), 1))
	}
	partials, err := cl.Get[S](ctx, q.Device().Pool(), q, 2*shares) // each a value and what it has lost
	if err != nil {
		return nil, err
	}
	defer partials.Close()

	program := reduceProgram.With(reduceDefines[T](op)...)
	_, err = launch.Run(ctx, q, r.group, func(g launch.Group, _ int) launch.Call {
		return r.plan(program, "reduce_shares", g, shares, append([]any{partials}, args...)...).Cut(cost)
	})
	if err != nil {
		return nil, err
	}
	return launch.Run(ctx, q, r.group, func(g launch.Group, _ int) launch.Call {
		return r.plan(program, "reduce_partials", g, 1, dst, partials, shares)
	})
}

func checkReduction[S, T Number](q *cl.Queue, op reduceOp, dst *cl.Buffer[S], a, b *cl.Buffer[T]) error {
	name, result := "src", dtype.Of[T]()
	if op == reduceDot {
		name = "a"
	}
	if op.adds() && !dtype.Of[T]().IsFloat() {
		result = dtype.Int64
	}
	if err := checkVector(q, name, a, a.Len()); err != nil {
		return err
	}
	if err := checkVector(q, "b", b, a.Len()); err != nil {
		return err
	}
	if err := checkVector(q, "dst", dst, 1); err != nil {
		return err
	}
	switch {
	case dtype.Of[S]() != result:
		return fmt.Errorf("%w: dst holds %s, but the %s of %s is %s", cl.ErrArgument, dtype.Of[S](), op, dtype.Of[T](), result)
	case dst.Overlaps(a) || dst.Overlaps(b):
		return fmt.Errorf("%w: the destination overlaps a source", cl.ErrArgument)
	case a.Len() == 0 && !op.adds():
		return fmt.Errorf("%w: src is empty", cl.ErrArgument)
	}
	return nil
}

// reduceLimits names the least and the greatest value of each type in OpenCL C.
var reduceLimits = map[string][2]string{
	"uchar": {"0", "UCHAR_MAX"}, "int": {"INT_MIN", "INT_MAX"}, "uint": {"0", "UINT_MAX"}, "long": {"LONG_MIN", "LONG_MAX"},
	"float": {"-INFINITY", "INFINITY"}, "double": {"-INFINITY", "INFINITY"},
}

// reduceDefines returns the parameters of reduce.cl.
func reduceDefines[T Number](op reduceOp) []launch.Define {
	element := dtype.Of[T]().OpenCL()
	term, result, neutral := element, element, "0"
	switch {
	case op == reduceMin:
		neutral = reduceLimits[element][1]
	case op == reduceMax:
		neutral = reduceLimits[element][0]
	case element == "uchar":
		term, result = "uint", "ulong"
	case !dtype.Of[T]().IsFloat():
		term, result = "ulong", "ulong" // only unsigned overflow is defined
	}
	defines := []launch.Define{
		launch.Int(strings.ToUpper(string(op)), 1),
		launch.Text("ELEMENT", element), launch.Text("TERM", term), launch.Text("RESULT", result), launch.Text("NEUTRAL", neutral),
	}
	if dtype.Of[T]().IsFloat() {
		defines = append(defines, launch.Text("BITS", bitsType[dtype.SizeOf[T]()]))
	}
	return defines
}
