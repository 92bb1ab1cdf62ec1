package lazy

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/along"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// indexing checks int64 indices along an axis. It returns that axis, counted from 0, and a function
// that adds the shapes to an error, such as that of an index out of range.
func (a Array) indexing(name string, axis int, indices Array) (int, func(error) error, error) {
	if err := Check(name, a, indices); err != nil {
		return 0, nil, err
	}
	axis, err := a.Axis(name, axis)
	switch {
	case err != nil:
		return 0, nil, err
	case indices.Type() != dtype.Int64:
		return 0, nil, Refuse(name, "the indices are %v, not int64", indices.Type()).err
	case a.Shape()[axis] == 0 && indices.Size() > 0:
		return 0, nil, Refuse(name, "indices of shape %s are out of range for axis %d of shape %s", Spell(indices.Shape()), axis, Spell(a.Shape())).err
	}
	shape, ofIndices := a.Shape(), indices.Shape()
	explain := func(err error) error {
		if err != nil {
			err = fmt.Errorf("axis %d of shape %s, by indices of shape %s: %w", axis, Spell(shape), Spell(ofIndices), err)
		}
		return err
	}
	if a.Size() == 0 && indices.Size() > 0 { // an empty result runs nothing, so the indices are tried on one line
		line := Scalar(a.node.on, name, dtype.Uint8, 0).Broadcast(shape[axis])
		err = Eval(context.Background(), line.take(name, indices, ofIndices, along.Taking{Shape: line.around(0), Count: indices.Size()}, explain))
	}
	return axis, explain, err
}

// replaceAxis returns a's shape with the sides in the place of one axis.
func (a Array) replaceAxis(axis int, sides ...int) []int {
	return slices.Concat(a.Shape()[:axis], sides, a.Shape()[axis+1:])
}

// Take returns the slices that the indices name along an axis, whose place their shape takes.
func (a Array) Take(axis int, indices Array) Array {
	axis, explain, err := a.indexing("take", axis, indices)
	if err != nil {
		return Failed(err)
	}
	return a.take("take", indices, a.replaceAxis(axis, indices.Shape()...), along.Taking{Shape: a.around(axis), Count: indices.Size()}, explain)
}

// TakeAlong returns, for each index, that element of its line along an axis. The other axes broadcast.
func (a Array) TakeAlong(axis int, indices Array) Array {
	const name = "take along"
	axis, explain, err := a.indexing(name, axis, indices)
	if err != nil {
		return Failed(err)
	}
	mismatch := func() Array {
		return Refuse(name, "shape %s and indices of shape %s do not match beside axis %d", Spell(a.Shape()), Spell(indices.Shape()), axis)
	}
	if indices.Rank() != a.Rank() {
		return mismatch()
	}
	shape, err := CommonShape(name, a.replaceAxis(axis, 1), indices.Shape())
	if err != nil {
		return mismatch()
	}
	lines := slices.Clone(shape)
	lines[axis] = a.Shape()[axis]
	if a = a.Broadcast(lines...); a.node == nil {
		return a
	}
	return a.take(name, indices.Broadcast(shape...), shape, along.Taking{Shape: a.around(axis), Count: shape[axis], Each: true}, explain)
}

func (a Array) take(name string, indices Array, shape []int, t along.Taking, explain func(error) error) Array {
	return Call(a.Device(), Operation{
		Name: name, Inputs: []Array{a, indices}, Outputs: []Output{{a.Type(), shape}},
		Go: func(ctx context.Context, in, out []Data) error {
			return explain(inGo[in[0].Type].take(ctx, out[0], in[0], Slice[int64](in[1]), t))
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			return explain(along.Device{Queue: q, Type: in[0].Type}.Take(ctx, out[0].Buffer, in[0].Buffer, in[1].Buffer, t))
		},
	})[0]
}

// ScatterAdd returns a, with the values added to the slices that the indices name along an axis.
// The values broadcast to the shape that [Array.Take] would give. Integers wrap.
func (a Array) ScatterAdd(axis int, indices, values Array) Array {
	const name = "scatter add"
	axis, explain, err := a.indexing(name, axis, indices)
	if err == nil {
		err = Check(name, a, values)
	}
	if err != nil {
		return Failed(err)
	}
	shape := a.replaceAxis(axis, indices.Shape()...)
	switch _, fits := values.layout.Broadcast(shape); {
	case a.Type() == dtype.Bool:
		return Refuse(name, "bool cannot hold a sum; cast the array first")
	case values.Type() != a.Type():
		return Refuse(name, "the operands are %v and %v; cast one of them", a.Type(), values.Type())
	case !fits:
		return Refuse(name, "values of shape %s do not stretch to %s, which indices of shape %s take along axis %d of shape %s",
			Spell(values.Shape()), Spell(shape), Spell(indices.Shape()), axis, Spell(a.Shape()))
	}
	around, t := a.around(axis), a.Type()
	s := along.Scattering{Targets: around.N, Count: indices.Size(), Inner: around.Outer * around.Inner}
	if t == dtype.Complex64 {
		t, s.Inner = dtype.Float32, 2*s.Inner
	}
	base, rows := a.moveAxis(axis, 0), values.Broadcast(shape...).Reshape(a.replaceAxis(axis, s.Count)...).moveAxis(axis, 0)
	if s.Count == 0 {
		return a
	}
	return Call(a.Device(), Operation{
		Name: name, Inputs: []Array{base, rows, indices}, Outputs: []Output{{a.Type(), base.Shape()}},
		Go: func(ctx context.Context, in, out []Data) error {
			return explain(inGo[t].scatterAdd(ctx, out[0], in[0], in[1], Slice[int64](in[2]), s))
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			return explain(along.Device{Queue: q, Type: t}.ScatterAdd(ctx, out[0].Buffer, in[0].Buffer, in[1].Buffer, in[2].Buffer, s))
		},
	})[0].moveAxis(0, axis)
}

// FlatNonzero returns the int64 places, row by row, of the elements that are not 0. It computes
// the array, since their number is the result's shape.
func (a Array) FlatNonzero(ctx context.Context) Array {
	mask := Apply(expr.NotEqual, a, Scalar(a.Device(), "nonzero", a.Type(), 0))
	if a.Type() == dtype.Bool {
		mask = a.Whole()
	}
	if err := Eval(ctx, mask); err != nil {
		return Failed(err)
	}
	count, err := Values[int64](ctx, Reduce(expr.Sum, mask, nil, false))
	if err != nil {
		return Failed(err)
	}
	return Call(a.Device(), Operation{
		Name: "nonzero", Inputs: []Array{mask}, Outputs: []Output{{dtype.Int64, []int{int(count[0])}}},
		Go: func(ctx context.Context, in, out []Data) error {
			return along.Places(ctx, Slice[int64](out[0]), Slice[uint8](in[0]))
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			return along.Device{Queue: q}.Places(ctx, out[0].Buffer, Buffer[uint8](in[0]))
		},
	})[0]
}

// Select returns the slices at which a mask over the first axes is true. It computes the mask.
func (a Array) Select(ctx context.Context, mask Array) Array {
	if err := Check("select", a, mask); err != nil {
		return Failed(err)
	}
	if mask.Rank() > a.Rank() || !slices.Equal(mask.Shape(), a.Shape()[:mask.Rank()]) {
		return Refuse("select", "a mask of shape %s does not match the first axes of shape %s", Spell(mask.Shape()), Spell(a.Shape()))
	}
	return a.Reshape(slices.Concat([]int{mask.Size()}, a.Shape()[mask.Rank():])...).Take(0, mask.FlatNonzero(ctx))
}

// Concat joins arrays along an axis, in which alone their shapes may differ.
func Concat(axis int, parts ...Array) Array {
	const name = "concat"
	if len(parts) == 0 {
		return Refuse(name, "there are no arrays")
	}
	if err := Check(name, parts...); err != nil {
		return Failed(err)
	}
	first, length := parts[0], 0
	axis, err := first.Axis(name, axis)
	if err != nil {
		return Failed(err)
	}
	for _, a := range parts {
		if a.Type() != first.Type() {
			return Refuse(name, "the arrays are %v and %v; cast one of them", first.Type(), a.Type())
		}
		if a.Rank() != first.Rank() || !slices.Equal(a.replaceAxis(axis), first.replaceAxis(axis)) {
			return Refuse(name, "shapes %s and %s do not match beside axis %d", Spell(first.Shape()), Spell(a.Shape()), axis)
		}
		length = min(length+a.Shape()[axis], MaxElements+1)
	}
	rows := first.around(axis).Outer
	return Call(first.Device(), Operation{
		Name: name, Inputs: parts, Outputs: []Output{{first.Type(), first.replaceAxis(axis, length)}},
		Go: func(ctx context.Context, in, out []Data) error {
			bytes := make([][]byte, len(in))
			for i, d := range in {
				bytes[i] = d.Host
			}
			return along.Concat(ctx, out[0].Host, bytes, rows)
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			var buffers []cl.Memory
			for _, d := range in {
				if d.Size() > 0 {
					buffers = append(buffers, d.Buffer)
				}
			}
			return along.Device{Queue: q, Type: out[0].Type}.Concat(ctx, out[0].Buffer, buffers, rows)
		},
	})[0]
}
