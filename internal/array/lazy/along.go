package lazy

import (
	"context"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// inGo leads from a type that is known at run time to package along's generic functions.
// A complex64 is only ever moved here, as an int64.
var inGo = [...]interface {
	sort(ctx context.Context, values []byte, places []int64, src Data, o along.Ordering) error
	take(ctx context.Context, dst, src Data, indices []int64, t along.Taking) error
	scatterAdd(ctx context.Context, dst, base, values Data, indices []int64, s along.Scattering) error
}{
	dtype.Bool: goForms[uint8]{}, dtype.Uint8: goForms[uint8]{}, dtype.Int32: goForms[int32]{}, dtype.Uint32: goForms[uint32]{},
	dtype.Int64: goForms[int64]{}, dtype.Float32: goForms[float32]{}, dtype.Float64: goForms[float64]{}, dtype.Complex64: goForms[int64]{},
}

type goForms[T arrays.Number] struct{}

func (goForms[T]) sort(ctx context.Context, values []byte, places []int64, src Data, o along.Ordering) error {
	return along.Sort(ctx, dtype.Cast[T](values), places, Slice[T](src), o)
}

func (goForms[T]) take(ctx context.Context, dst, src Data, indices []int64, t along.Taking) error {
	return along.Take(ctx, Slice[T](dst), Slice[T](src), indices, t)
}

func (goForms[T]) scatterAdd(ctx context.Context, dst, base, values Data, indices []int64, s along.Scattering) error {
	return along.ScatterAdd(ctx, Slice[T](dst), Slice[T](base), Slice[T](values), indices, s)
}

// around returns the shape as an operation along the axis sees it.
func (a Array) around(axis int) along.Shape {
	return along.Shape{Outer: expr.Count(a.Shape()[:axis]), N: a.Shape()[axis], Inner: expr.Count(a.Shape()[axis+1:])}
}

// moveAxis returns a view in which an axis has another number, and the others keep their order.
func (a Array) moveAxis(from, to int) Array {
	if a.node == nil {
		return a
	}
	axes := make([]int, a.Rank())
	for k := range axes {
		axes[k] = k
	}
	return a.Transpose(slices.Insert(slices.Delete(axes, from, from+1), to, from)...)
}

// Cumsum returns the cumulative sums along an axis. Those of integers are int64, which wrap.
func (a Array) Cumsum(axis int) Array {
	axis, err := a.Axis("cumsum", axis)
	if err != nil {
		return Failed(err)
	}
	s := a.around(axis)
	switch a.Type() {
	case dtype.Complex64:
		s.Inner *= 2
		return cumsum[float32](a, s)
	case dtype.Float32:
		return cumsum[float32](a, s)
	case dtype.Float64:
		return cumsum[float64](a, s)
	default:
		return cumsum[int64](a.Cast(dtype.Int64), s)
	}
}

func cumsum[T int64 | arrays.Float](a Array, s along.Shape) Array {
	return Call(a.Device(), Operation{
		Name: "cumsum", Inputs: []Array{a}, Outputs: []Output{{a.Type(), a.Shape()}},
		Go: func(ctx context.Context, in, out []Data) error {
			return along.Cumsum(ctx, Slice[T](out[0]), Slice[T](in[0]), s)
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			return along.Device{Queue: q, Type: dtype.Of[T]()}.Cumsum(ctx, out[0].Buffer, in[0].Buffer, s)
		},
	})[0]
}

// CumsumChecked is [Array.Cumsum], but a sum that int64 cannot hold is an [expr.ErrOverflow].
func (a Array) CumsumChecked(axis int) Array {
	sums := a.Cumsum(axis)
	if sums.Type() != dtype.Int64 || sums.Size() == 0 {
		return sums
	}
	// Taking each term away again gives the sum before it, so the additions can be repeated with a
	// check. Every sum is made to depend on all of them, so that no slice of the result escapes it.
	terms := a.Cast(dtype.Int64)
	redone := Reduce(expr.Max, ApplyChecked(expr.Add, Apply(expr.Sub, sums, terms), terms), nil, false)
	return Apply(expr.Add, sums, Apply(expr.Sub, redone, redone))
}

// Sort returns the elements in ascending order along an axis. It is stable, and NaN comes last.
func (a Array) Sort(axis int) Array { return a.sort("sort", axis, -1, sortedValues)[0] }

// ArgSort returns the int64 places along an axis from which [Array.Sort] takes its elements.
func (a Array) ArgSort(axis int) Array { return a.sort("argsort", axis, -1, sortedPlaces)[0] }

// TopK returns the k greatest elements along an axis, descending, and their int64 places. NaN is
// the greatest, and of equal ones the earlier comes first.
func (a Array) TopK(axis, k int) (values, places Array) {
	named, err := a.Axis("topk", axis)
	if err == nil && (k < 0 || k > a.Shape()[named]) {
		a = Refuse("topk", "axis %d of shape %s does not have %d elements", axis, Spell(a.Shape()), k)
	}
	both := a.sort("topk", axis, k, sortedValues, sortedPlaces)
	return both[0], both[1]
}

// A sortOutput is one of the two results that a sort can give.
type sortOutput bool

const sortedValues, sortedPlaces sortOutput = false, true

// sort returns the greatest k, or if k is −1 all in ascending order.
func (a Array) sort(name string, axis, k int, outputs ...sortOutput) []Array {
	axis, err := a.Axis(name, axis)
	if err == nil && a.Type() == dtype.Complex64 {
		err = Refuse(name, "complex numbers have no order; take their real parts or magnitudes").err
	}
	if err != nil {
		return slices.Repeat([]Array{Failed(err)}, len(outputs))
	}
	t, last, s := a.Type(), a.Rank()-1, a.around(axis)
	o := along.Ordering{Rows: s.Outer * s.Inner, N: s.N, Keep: s.N}
	if k >= 0 {
		o.Keep, o.Descending = k, true
	}
	pick := func(out []Data) (values, places expr.Memory) {
		for i, d := range out {
			if outputs[i] == sortedPlaces {
				places = d.Memory
			} else {
				values = d.Memory
			}
		}
		return values, places
	}
	op := Operation{
		Name: name, Inputs: []Array{a.moveAxis(axis, last)},
		Go: func(ctx context.Context, in, out []Data) error {
			values, places := pick(out)
			return inGo[t].sort(ctx, values.Host, dtype.Cast[int64](places.Host), in[0], o)
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			values, places := pick(out)
			return along.Device{Queue: q, Type: t}.Sort(ctx, values.Buffer, places.Buffer, in[0].Buffer, o)
		},
	}
	for _, output := range outputs {
		holds := t
		if output == sortedPlaces {
			holds = dtype.Int64
		}
		op.Outputs = append(op.Outputs, Output{holds, slices.Concat(a.Shape()[:axis], a.Shape()[axis+1:], []int{o.Keep})})
	}
	results := Call(a.Device(), op)
	for i, result := range results {
		results[i] = result.moveAxis(last, axis)
	}
	return results
}
