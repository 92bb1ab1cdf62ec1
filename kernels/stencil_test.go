package kernels_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

func stencilCall[T kernels.Float](weights []T, rule kernels.Border) mapCall[T] {
	return mapCall[T]{device: func(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...kernels.Option) (*cl.Event, error) {
		return kernels.Stencil(ctx, q, dst, src, weights, rule, options...)
	}}
}

func stencilCheck[T kernels.Float](t *testing.T, dev *cl.Device, lengths, radii []int, forms ...form) {
	for _, f := range forms {
		t.Run(fmt.Sprintf("%s/%T", f.name, T(0)), func(t *testing.T) {
			heatNeeds[T](t, dev)
			for _, n := range lengths {
				for _, radius := range radii {
					values, weights := heatField[T](t, n), heatField[T](t, 2*radius+1)
					for _, rule := range heatBorders {
						got := stencilCall(weights, rule).run(t, dev, f, values)
						if err := arrays.CheckStencil(t.Context(), got, values, weights, border.ForArrays[rule]); err != nil {
							t.Fatalf("%d elements, radius %d, %v: %v", n, radius, rule, err)
						}
					}
				}
			}
		})
	}
}

func TestStencil(t *testing.T) {
	dev, forms := cltest.Device(t), []form{gpuForm, cpuForm, naiveForm}
	stencilCheck[float32](t, dev, []int{0, 1, 2, 511, 512, 513, 2053}, []int{0, 1, 2, 63, 64, 201}, forms...)
	stencilCheck[float32](t, dev, []int{33301}, []int{3}, forms...)
	stencilCheck[float32](t, dev, []int{9001}, []int{100}, cpuForm)
	stencilCheck[float32](t, dev, []int{31}, []int{9001}, forms...)
	if cltest.Full() {
		stencilCheck[float64](t, dev, []int{2053}, []int{1, 201}, gpuForm, cpuForm)
		stencilCheck[float32](t, dev, []int{2053}, []int{1, 201}, mapGrouped(gpuForm, 7, 3))
	}
}

// A value that is not finite must reach as far as the weights do, and no further.
func TestStencilNotFiniteAndBorrowed(t *testing.T) {
	values := heatField[float32](t, 2000)
	values[0], values[700], values[1024] = float32(math.Inf(1)), float32(math.NaN()), float32(math.Inf(-1))
	for _, f := range []form{gpuForm, cpuForm, naiveForm} {
		for _, weights := range [][]float32{{2}, {1, 0, -3}, {1, 2, 3, 4, 5}} {
			got := stencilCall(weights, kernels.BorderWrap).runBorrowed(t, cltest.Device(t), f, values)
			must(t, arrays.CheckStencil(t.Context(), got, values, weights, border.Wrap))
		}
	}
}

func TestStencilRefusesBadArguments(t *testing.T) {
	ctx, q, one := t.Context(), cltest.Device(t).Queue(), []float32{1}
	a, b, short := cltest.Guarded[float32](t, q, 6), cltest.Guarded[float32](t, q, 6), cltest.Guarded[float32](t, q, 5)
	mapRefusal(t, "queue is nil")(kernels.Stencil(ctx, nil, b, a, one, 0))
	mapRefusal(t, "dst has 5 elements")(kernels.Stencil(ctx, q, short, a, one, 0))
	mapRefusal(t, "overlaps")(kernels.Stencil(ctx, q, a, a, one, 0))
	mapRefusal(t, "0 weights")(kernels.Stencil(ctx, q, b, a, nil, 0))
	mapRefusal(t, "must be odd")(kernels.Stencil(ctx, q, b, a, []float32{1, 1}, 0))
	mapRefusal(t, "Border(7)")(kernels.Stencil(ctx, q, b, a, one, 7))
	mapRefusal(t, "no local variant")(kernels.Stencil(ctx, q, b, a, one, 0, localForm.options...))
}
