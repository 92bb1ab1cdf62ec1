package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

var heatBorders = []kernels.Border{kernels.BorderClamp, kernels.BorderWrap, kernels.BorderZero, kernels.BorderFixed}

// heatField returns noise in -1…1.
func heatField[T kernels.Float](t *testing.T, n int) []T {
	values := make([]T, n)
	for i, v := range noise[int32](t, n) {
		values[i] = T(v) / (1 << 31)
	}
	return values
}

func heatNeeds[T kernels.Float](t *testing.T, dev *cl.Device) {
	if dtype.Of[T]() == dtype.Float64 && !dev.Info().Float64 {
		t.Skip("the device has no float64")
	}
}

// heatLine as a shape's rows asks for one dimension.
const heatLine = -1

func heatLines(lengths ...int) (shapes []shape) {
	for _, n := range lengths {
		shapes = append(shapes, shape{heatLine, n})
	}
	return shapes
}

func heatCall[T kernels.Float](s shape, steps int, rule kernels.Border) mapCall[T] {
	return mapCall[T]{device: func(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], options ...kernels.Option) (*cl.Event, error) {
		if s.rows == heatLine {
			return kernels.Heat(ctx, q, dst, src, steps, 0.5, rule, options...)
		}
		return kernels.Heat2D(ctx, q, dst, src, s.rows, s.cols, steps, 0.25, rule, options...)
	}}
}

// heatExpect checks a heatCall. At the limit of alpha a cell's reach is at its
// strongest, so that a halo one cell short shows even after several steps.
func heatExpect[T kernels.Float](t *testing.T, got, src []T, s shape, steps int, rule kernels.Border) {
	t.Helper()
	var err error
	if s.rows == heatLine {
		err = arrays.CheckHeat(t.Context(), got, src, s.cols, steps, 0.5, border.ForArrays[rule])
	} else {
		err = arrays.CheckHeat2D(t.Context(), got, src, s.rows, s.cols, steps, 0.25, border.ForArrays[rule])
	}
	if err != nil {
		t.Fatalf("%d × %d, %d steps, %v: %v", s.rows, s.cols, steps, rule, err)
	}
}

func heatCheck[T kernels.Float](t *testing.T, dev *cl.Device, shapes []shape, steps []int, forms ...form) {
	for _, f := range forms {
		t.Run(fmt.Sprintf("%s/%T", f.name, T(0)), func(t *testing.T) {
			heatNeeds[T](t, dev)
			for _, s := range shapes {
				values := heatField[T](t, max(s.rows, -s.rows)*s.cols)
				for _, count := range steps {
					for _, rule := range heatBorders {
						heatExpect(t, heatCall[T](s, count, rule).run(t, dev, f, values), values, s, count, rule)
					}
				}
			}
		})
	}
}

func TestHeat(t *testing.T) {
	dev, lines := cltest.Device(t), heatLines(0, 1, 2, 8, 1919, 1920, 1921, 2944, 4099)
	heatCheck[float32](t, dev, lines, []int{0, 1, 9, 64, 131}, gpuForm, cpuForm)
	heatCheck[float32](t, dev, heatLines(1, 2, 256, 521), []int{1, 4}, localForm)
	if cltest.Full() {
		heatCheck[float32](t, dev, heatLines(1, 2, 256, 521), []int{1, 4}, naiveForm)
		heatCheck[float64](t, dev, lines, []int{131}, gpuForm, cpuForm)
		heatCheck[float32](t, dev, lines, []int{43}, mapGrouped(gpuForm, 7, 3))
	}
}

// heatGPUForm is the GPU schedule. Its default pipeline takes a CPU's compiler
// several seconds, and so is left to the full sweep.
func heatGPUForm() form {
	if cltest.Full() {
		return gpuForm
	}
	return mapTuned(gpuForm, "heat.depth=2")
}

func TestHeat2D(t *testing.T) {
	// A default strip of the GPU schedule writes 496 columns, and a block of the CPU's 368.
	dev, steps := cltest.Device(t), []int{0, 1, 8, 17}
	inQuads := []shape{{1, 4}, {5, 4}, {19, 368}, {9, 496}, {17, 508}, {21, 1000}, {151, 12}}
	odd := append(allPairs(0, 1, 2, 5), shape{17, 369}, shape{16, 495}, shape{21, 497})
	shapes := append(inQuads, odd...)
	heatCheck[float32](t, dev, shapes, steps, cpuForm)
	heatCheck[float32](t, dev, inQuads, steps, heatGPUForm())
	heatCheck[float32](t, dev, odd, []int{2}, mapTuned(gpuForm, "heat.depth=3,heat.group=8"))
	heatCheck[float32](t, dev, allPairs(1, 2, 32, 37), []int{1, 4}, naiveForm, localForm)
	if cltest.Full() {
		heatCheck[float32](t, dev, odd, steps, gpuForm)
		heatCheck[float64](t, dev, inQuads, []int{23}, gpuForm, cpuForm)
		heatCheck[float32](t, dev, inQuads, []int{23}, mapGrouped(gpuForm, 7, 3), mapGrouped(gpuForm, 1, 1), mapGrouped(cpuForm, 2, 3))
		heatCheck[float32](t, dev, []shape{{2053, 2056}}, []int{20}, gpuForm)
	}
}

// A NaN spreads one cell a step, which shows any cell that is heard too early or
// too late, however small its weight. It must not enter a rim that is held.
func TestHeatNotFiniteAndBorrowed(t *testing.T) {
	for s, steps := range map[shape]int{{heatLine, 6000}: 64, {60, 1000}: 8} {
		values := heatField[float32](t, max(s.rows, 1)*s.cols)
		for i := 1; i < len(values); i += 743 {
			values[i] = float32([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3])
		}
		for _, f := range []form{heatGPUForm(), cpuForm} {
			for _, rule := range heatBorders {
				got := heatCall[float32](s, steps, rule).runBorrowed(t, cltest.Device(t), f, values)
				heatExpect(t, got, values, s, steps, rule)
			}
		}
	}
}

func TestHeatLongRuns(t *testing.T) {
	// Enough launches to make the call wait for its first ones.
	s, values := shape{heatLine, 101}, heatField[float32](t, 101)
	got := heatCall[float32](s, 4099, kernels.BorderFixed).run(t, cltest.Device(t), localForm, values)
	heatExpect(t, got, values, s, 4099, kernels.BorderFixed)

	q := cltest.Device(t).Queue()
	dst, src := cltest.Guarded[float32](t, q, 9), mapUpload(t, q, make([]float32, 9))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := kernels.Heat(ctx, q, dst, src, math.MaxInt, 0.2, kernels.BorderClamp); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want context.DeadlineExceeded", err)
	}
}

func TestHeatAndStencilUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		small := mapTuned(gpuForm, "heat.group=5,heat.depth=3,heat.run_group=5,stencil.group=8,stencil.segment=16")
		heatCheck[float32](t, dev, []shape{{heatLine, 53}}, []int{9}, small, cpuForm)
		heatCheck[float32](t, dev, []shape{{7, 16}, {2, 13}}, []int{4}, small)
		heatCheck[float32](t, dev, []shape{{4, 9}}, []int{2}, mapGrouped(localForm, 7, 3), cpuForm)
		stencilCheck[float32](t, dev, []int{101}, []int{10}, small, cpuForm)
	})
}

func TestHeatAndStencilMoreThan2To31Elements(t *testing.T) {
	const rows, cols, n, window = 46349, 46352, 46349 * 46352, 64
	dev := mapHuge(t, 3, 4*n)
	ctx, q := t.Context(), dev.Queue()
	dst, src := cltest.Guarded[float32](t, q, n), cltest.Guarded[float32](t, q, n)
	_, err := src.Fill(q, 0)
	must(t, err)
	// Heat from the last cell does not reach the edge of a small field at the end.
	must(t, src.WriteAt(ctx, q, n-1, []float32{1}))
	corner := make([]float32, window*window)
	corner[len(corner)-1] = 1
	line, got := corner[len(corner)-window:], make([]float32, len(corner))

	_, err = heatCall[float32](shape{rows, cols}, 9, kernels.BorderClamp).device(ctx, q, dst, src)
	must(t, err)
	for r := range window {
		must(t, dst.DownloadAt(ctx, q, n-(window-1-r)*cols-window, got[r*window:][:window]))
	}
	heatExpect(t, got, corner, shape{window, window}, 9, kernels.BorderClamp)

	got = got[:window]
	_, err = heatCall[float32](shape{heatLine, n}, 5, kernels.BorderClamp).device(ctx, q, dst, src)
	must(t, err)
	must(t, dst.DownloadAt(ctx, q, n-window, got))
	heatExpect(t, got, line, shape{heatLine, window}, 5, kernels.BorderClamp)

	weights := []float32{1, 2, 4}
	_, err = kernels.Stencil(ctx, q, dst, src, weights, kernels.BorderClamp)
	must(t, err)
	must(t, dst.DownloadAt(ctx, q, n-window, got))
	must(t, arrays.CheckStencil(ctx, got, line, weights, border.Clamp))
}

func TestHeatRefusesBadArguments(t *testing.T) {
	ctx, q := t.Context(), cltest.Device(t).Queue()
	a, b := cltest.Guarded[float32](t, q, 6), cltest.Guarded[float32](t, q, 6)
	mapRefusal(t, "queue is nil")(kernels.Heat(ctx, nil, b, a, 1, 0.2, 0))
	mapRefusal(t, "queue is nil")(kernels.Heat2D(ctx, nil, b, a, 2, 3, 1, 0.2, 0))
	mapRefusal(t, "dst has 7 elements, and should have 6")(kernels.Heat(ctx, q, cltest.Guarded[float32](t, q, 7), a, 1, 0.2, 0))
	mapRefusal(t, "which is not 2 × 4")(kernels.Heat2D(ctx, q, b, a, 2, 4, 1, 0.2, 0))
	mapRefusal(t, "dst is nil")(kernels.Heat2D(ctx, q, nil, a, 2, 3, 1, 0.2, 0))
	mapRefusal(t, "overlaps")(kernels.Heat2D(ctx, q, a, a, 2, 3, 1, 0.2, 0))
	mapRefusal(t, "-1 steps")(kernels.Heat(ctx, q, b, a, -1, 0.2, 0))
	mapRefusal(t, "Border(-1)")(kernels.Heat(ctx, q, b, a, 1, 0.2, -1))
	mapRefusal(t, "0 to 0.5 ")(kernels.Heat(ctx, q, b, a, 1, 0.51, 0))
	for _, alpha := range []float32{0.26, -0.1, float32(math.NaN())} {
		mapRefusal(t, "0 to 0.25 ")(kernels.Heat2D(ctx, q, b, a, 2, 3, 0, alpha, 0))
	}
}
