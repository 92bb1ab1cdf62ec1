package lazy

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// An Operation is work that does not fuse, such as a sort. Its functions get stored inputs,
// which they must not change, and fill the whole of each output. They are not called if every
// output is empty. They run while the device's graph is locked, so they must not evaluate arrays.
// An error of theirs gets the Name before it.
type Operation struct {
	Name   string
	Inputs []Array
	// Strided admits inputs of any layout. Otherwise each is all of its memory, row by row.
	Strided bool
	Outputs []Output
	Go      func(ctx context.Context, in, out []Data) error
	// Device enqueues the work. It waits only if it must, as to learn of an index out of range.
	Device func(ctx context.Context, q *cl.Queue, in, out []Data) error
}

// An Output describes a result of an [Operation]. It is all of its memory, row by row.
type Output struct {
	Type  dtype.Type
	Shape []int
}

// Data is a stored array. Its memory lasts at least as long as the Data is reachable.
type Data struct {
	Type dtype.Type
	expr.Layout
	*storage
}

// Slice returns all the memory of an array in Go, as elements of any type.
func Slice[T any](d Data) []T { return expr.Slice[T](d.Host) }

// Buffer returns all the memory of an array on a device. T is the array's type, but uint8 for
// bool and float32 for complex64. The caller must not close it.
func Buffer[T cl.Element](d Data) *cl.Buffer[T] { return d.Buffer.(*cl.Buffer[T]) }

// call is an Operation in the graph. All its outputs share it.
type call struct {
	Operation
	outputs []*node
}

// Call adds an operation to the graph, and returns an array for each of its outputs.
// If an input has an error, they all have that.
func Call(on *Device, op Operation) []Array {
	failed := func(err error) []Array { return slices.Repeat([]Array{Failed(err)}, len(op.Outputs)) }
	w := &work{call: &call{Operation: op}, operands: slices.Clone(op.Inputs)}
	for i, a := range w.operands {
		if !op.Strided {
			w.operands[i] = a.Whole()
		}
	}
	if err := Check(op.Name, w.operands...); err != nil {
		return failed(err)
	}
	if len(op.Inputs) > 0 && op.Inputs[0].node.on != on {
		return failed(Refuse(op.Name, "the arrays belong to different devices").err)
	}
	if err := w.bound(); err != nil {
		return failed(err)
	}
	results := make([]Array, len(op.Outputs))
	for i, out := range op.Outputs {
		if results[i] = on.newArray(op.Name, out.Type, slices.Clone(out.Shape)); results[i].node == nil {
			return failed(results[i].err)
		}
		w.call.outputs = append(w.call.outputs, results[i].node)
	}
	await(w, w.call.outputs...)
	return results
}

func (a Array) stored() Data { return Data{a.node.typ, a.layout, a.node.data} }

// run fills the outputs, which have their memory, from the stored operands.
func (c *call) run(ctx context.Context, q *cl.Queue, operands []Array, memory []*storage) (err error) {
	var in, out []Data
	for _, a := range operands {
		in = append(in, a.stored())
	}
	for i, n := range c.outputs {
		out = append(out, Data{n.typ, expr.Dense(n.shape), memory[i]})
	}
	switch {
	case !slices.ContainsFunc(out, func(d Data) bool { return d.Size() > 0 }):
	case q == nil:
		err = c.Go(ctx, in, out)
	default:
		err = c.Device(ctx, q, in, out)
	}
	runtime.KeepAlive(in)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name, err)
	}
	return nil
}

// Data computes the array, and returns it with the layout that it has.
func (a Array) Data(ctx context.Context) (Data, error) {
	if err := Eval(ctx, a); err != nil {
		return Data{}, err
	}
	return a.stored(), nil
}
