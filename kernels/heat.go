package kernels

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

// Heat lets heat diffuse along a vector. It takes so many steps of
//
//	u[i] ← u[i] + alpha × (u[i−1] + u[i+1] − 2 × u[i])
//
// from the field src, which is left as it is, and puts the result in dst. Zero
// steps make a copy. alpha must lie in 0…0.5: more would be unstable.
//
// The steps may take many launches, and the event is that of the last. A run of
// thousands of launches waits for the early ones before it returns, and stops if
// ctx ends. Heat has all three variants.
func Heat[T Float](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], steps int, alpha T, border Border, options ...Option) (*cl.Event, error) {
	n := src.Len()
	err := checkVector(q, "src", src, n)
	if err == nil {
		err = checkVector(q, "dst", dst, n)
	}
	var event *cl.Event
	if err == nil {
		event, err = heat(ctx, q, dst, src, heatField{dimensions: 1, rows: 1, cols: n, border: border}, steps, alpha, options)
	}
	if err != nil {
		return nil, fmt.Errorf("heat: %w", err)
	}
	return event, nil
}

// Heat2D is [Heat] on a rows × cols matrix, where a step is
//
//	u ← u + alpha × (north + south + west + east − 4 × u)
//
// and alpha must lie in 0…0.25.
func Heat2D[T Float](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], rows, cols, steps int, alpha T, border Border, options ...Option) (*cl.Event, error) {
	err := checkMatrix(q, "src", src, rows, cols)
	if err == nil {
		err = checkMatrix(q, "dst", dst, rows, cols)
	}
	var event *cl.Event
	if err == nil {
		event, err = heat(ctx, q, dst, src, heatField{dimensions: 2, rows: rows, cols: cols, border: border}, steps, alpha, options)
	}
	if err != nil {
		return nil, fmt.Errorf("heat: %w", err)
	}
	return event, nil
}

func heat[T Float](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], f heatField, steps int, alpha T, options []Option) (*cl.Event, error) {
	if steps < 0 {
		return nil, fmt.Errorf("%w: %d steps: the least is 0", cl.ErrArgument, steps)
	}
	if limit := T(arrays.HeatLimit(f.dimensions)); alpha < 0 || alpha > limit || math.IsNaN(float64(alpha)) {
		return nil, fmt.Errorf("%w: alpha is %v, and in %d-D only 0 to %v is stable", cl.ErrArgument, alpha, f.dimensions, limit)
	}
	var err error
	f.call, err = newCall(ctx, q, options, Tuned, Naive, Local)
	if err = cmp.Or(checkNeighbours(dst, src, f.border), checkType[T](f.info), err); err != nil {
		return nil, err
	}
	f.element, f.size = dtype.Of[T]().OpenCL(), dtype.SizeOf[T]()
	if steps == 0 || src.Len() == 0 {
		return cl.Copy(q, dst, src)
	}
	var scratch *cl.Buffer[T]
	if steps > 1 {
		if scratch, err = cl.Get[T](ctx, q.Device().Pool(), q, src.Len()); err != nil {
			return nil, err
		}
		defer scratch.Close()
	}
	return heatLaunches(ctx, q, dst, scratch, src, f, steps, alpha)
}

// heatBacklog bounds the launches in the queue, at twice this.
const heatBacklog = 2048

// heatLaunches goes back and forth between dst and scratch until the steps are done.
func heatLaunches[T Float](ctx context.Context, q *cl.Queue, dst, scratch, src *cl.Buffer[T], f heatField, steps int, alpha T) (*cl.Event, error) {
	preferred, planFor := f.choose()
	var event, earlier *cl.Event
	for launches := 1; steps > 0; launches++ {
		var (
			to    *cl.Buffer[T]
			depth int
			err   error
		)
		event, err = launch.Run(ctx, q, preferred, func(g launch.Group, localMemory int) (p launch.Call) {
			p, depth = planFor(g, localMemory, steps)
			// The first launch picks its side so that the last one writes dst.
			to = dst
			if src == dst || launches == 1 && (steps-1)/depth%2 == 1 {
				to = scratch
			}
			p.Args = append([]any{to, src, f.rows, f.cols, alpha, f.border.argument()}, p.Args...)
			return p
		})
		if err != nil {
			return nil, err
		}
		src, steps = to, steps-depth
		if launches%heatBacklog == 0 {
			if earlier != nil {
				if err := earlier.Wait(ctx); err != nil {
					return nil, err
				}
			}
			earlier = event
		}
	}
	if src != dst { // a refusal by the driver changed the depth along the way
		return cl.Copy(q, dst, src)
	}
	return event, nil
}
