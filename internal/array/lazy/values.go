package lazy

import (
	"context"
	"runtime"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
)

// Values computes the array and returns a copy of its elements, row by row. T is their type,
// or byte for their memory.
func Values[T any](ctx context.Context, a Array) ([]T, error) {
	if a.node != nil && (!a.layout.IsContiguous() || a.node.work.Load() != nil) {
		a = a.Whole() // which computes no more of the node than is asked for
	}
	d, err := a.Data(ctx)
	if err != nil {
		return nil, err
	}
	values, err := expr.Allocate(ctx, nil, d.Type, d.Size())
	if err == nil {
		err = d.Read(ctx, a.node.on.queue, d.Type, d.Offset, values.Host)
	}
	runtime.KeepAlive(d)
	if err != nil {
		return nil, err
	}
	return expr.Slice[T](values.Host), nil
}

// readCost is how many elements a long read moves in the time of a read of one.
const readCost = 4096

// ValuesAt is [Values] for the elements at some places, which are counted row by row. Where they
// are few, it reads each by itself, which needs no kernel and no copy of a view.
func ValuesAt[T any](ctx context.Context, a Array, places []int) ([]T, error) {
	picked := make([]T, len(places))
	if a.Size()/readCost <= len(places) {
		all, err := Values[T](ctx, a)
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			picked[i] = all[place]
		}
		return picked, nil
	}
	if a.node.work.Load() != nil && a.Size() < expr.Count(a.node.shape) {
		a = a.Whole()
	}
	d, err := a.Data(ctx)
	if err != nil {
		return nil, err
	}
	defer runtime.KeepAlive(d)
	for i, place := range places {
		at := d.Offset
		for axis, side := range slices.Backward(d.Shape) {
			at, place = at+place%side*d.Strides[axis], place/side
		}
		if err := d.Read(ctx, a.node.on.queue, d.Type, at, expr.Slice[byte](picked[i:i+1])); err != nil {
			return nil, err
		}
	}
	return picked, nil
}
