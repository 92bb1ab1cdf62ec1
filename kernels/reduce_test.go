package kernels_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

// reduceWith runs "sum", "dot", "min" or "max".
func reduceWith[S, T kernels.Number](c passCase, op string, a, b []T) S {
	c.Helper()
	if c.host {
		var extreme T
		var sum S
		var err error
		switch op {
		case "sum":
			sum, err = arrays.Sum[S](c.ctx, a)
		case "dot":
			sum, err = arrays.Dot[S](c.ctx, a, b)
		case "min":
			extreme, err = arrays.Min(c.ctx, a)
			sum = S(extreme)
		default:
			extreme, err = arrays.Max(c.ctx, a)
			sum = S(extreme)
		}
		must(c.T, err)
		return sum
	}
	src := passInput(c, a)
	if op == "min" || op == "max" {
		return S(passOutput(c, 1, func(dst *cl.Buffer[T]) (*cl.Event, error) {
			if op == "min" {
				return kernels.Min(c.ctx, c.q, dst, src, c.options...)
			}
			return kernels.Max(c.ctx, c.q, dst, src, c.options...)
		})[0])
	}
	return passOutput(c, 1, func(dst *cl.Buffer[S]) (*cl.Event, error) {
		if op == "sum" {
			return kernels.Sum(c.ctx, c.q, dst, src, c.options...)
		}
		return kernels.Dot(c.ctx, c.q, dst, src, passInput(c, b), c.options...)
	})[0]
}

// reduceExpect compares with a plain loop, exactly.
func reduceExpect[S, T kernels.Number](c passCase, op string, a, b []T) {
	c.Helper()
	var want S
	for i, x := range a {
		switch {
		case op == "sum":
			want += S(x)
		case op == "dot":
			want += S(x) * S(b[i])
		case i == 0:
			want = S(x)
		case op == "min":
			want = min(want, S(x))
		default:
			want = max(want, S(x))
		}
	}
	got := reduceWith[S](c, op, a, b)
	if arrays.Equal([]S{got}, []S{want}) != nil || want == 0 && math.Signbit(float64(got)) != math.Signbit(float64(want)) {
		c.Errorf("the %s of %d %T is %v, and should be %v", op, len(a), T(0), got, want)
	}
}

func reduceCheck[S, T kernels.Number](c passCase, lengths []int, ops ...string) {
	if passLacks[T](c) {
		return
	}
	for _, n := range lengths {
		a, b := passValues[T](c.T, n), passValues[T](c.T, n+1)[:n]
		for _, op := range ops {
			switch {
			case op == "sum" || op == "dot":
				reduceExpect[S](c, op, a, b)
			case n > 0:
				reduceExpect[S](c, op, a, nil)
				// The extreme comes last, and a padding of zeros would beat it.
				level, step := T(100), T(1)
				if op == "max" && T(0)-step < 0 {
					level = -level
				}
				flat := slices.Repeat([]T{level}, n)
				flat[n-1] = map[string]T{"min": level - step, "max": level + step}[op]
				reduceExpect[S](c, op, flat, nil)
			}
		}
	}
}

func TestReduceAroundTileEdges(t *testing.T) {
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		reduceCheck[float32, float32](c, passLengths, "dot", "min")
	})
}

// Each type and operation is a program to compile, so devices get a sample.
func TestReduceTypes(t *testing.T) {
	lengths := []int{1, 257, 70001}
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		reduceCheck[int64, uint8](c, lengths, "sum")
		if c.host || cltest.Full() {
			reduceCheck[int64, int32](c, lengths, "dot", "max")
			reduceCheck[int64, int64](c, lengths, "min")
			reduceCheck[float64, float64](c, lengths, "max")
			reduceCheck[float32, float32](c, lengths, "sum")
		}
		if c.host {
			reduceCheck[int64, uint32](c, lengths, "sum", "dot", "min", "max")
		}
	})
}

func TestReduceDotIsAccurateAndRepeats(t *testing.T) {
	for name, values := range passFractions(t, 1<<24) {
		other, want := values, 0.0
		if name == "dwarfed" {
			other = slices.Repeat([]float32{1}, len(values))
		}
		for i, x := range values {
			want += float64(x) * float64(other[i])
		}
		eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
			got := reduceWith[float32](c, "dot", values, other)
			if !(math.Abs(float64(got)-want) <= 1e-6*want) {
				c.Errorf("%s: got %v, want %v", name, got, want)
			}
			if name == "random" && reduceWith[float32](c, "dot", values, other) != got {
				c.Error("a second run gave another result")
			}
		})
	}
}

func TestReduceSpecialValues(t *testing.T) {
	inf, nan, minusZero := float32(math.Inf(1)), float32(math.NaN()), float32(math.Copysign(0, -1))
	const n = 70001
	ones := slices.Repeat([]float32{1}, n)
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		for _, pair := range [][2]float32{{inf, 0}, {-inf, -inf}, {inf, -inf}, {nan, -inf}, {-inf, nan}, {3e38, 3e38}, {minusZero, 0}, {0, minusZero}} {
			for _, places := range [][2]int{{0, 1}, {300, n - 1}} {
				values := make([]float32, n)
				values[places[0]], values[places[1]] = pair[0], pair[1]
				reduceExpect[float32](c, "dot", values, ones)
				reduceExpect[float32](c, "min", values, nil)
			}
		}
	})
}

func TestReduceScanAndHistogramOnBorrowedMemory(t *testing.T) {
	dev := cltest.Device(t)
	eachPassForm(t, dev, passForms[1:], func(c passCase) {
		values := passValues[float32](c.T, 20001)[1:] // off a vector boundary
		wantDot, wantCounts := reduceWith[float32](c, "dot", values, values), histogramWith(c, values, 5, -2, 3)
		wantScan := scanWith(c, values, false)
		src, err := cl.Borrow(dev, values)
		must(c.T, err)
		defer src.Close()
		must(c.T, arrays.Equal(passOutput(c, 1, func(dst *cl.Buffer[float32]) (*cl.Event, error) {
			return kernels.Dot(c.ctx, c.q, dst, src, src)
		}), []float32{wantDot}))
		must(c.T, arrays.Equal(passOutput(c, 5, func(dst *cl.Buffer[int64]) (*cl.Event, error) {
			return kernels.Histogram(c.ctx, c.q, dst, src, -2, 3)
		}), wantCounts))
		_, err = kernels.Scan(c.ctx, c.q, src, src)
		must(c.T, errors.Join(err, src.Sync(c.ctx, c.q)))
		must(c.T, arrays.Equal(values, wantScan))
	})
}

func TestReduceScanAndHistogramUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		eachPassForm(t, dev, append(passUnusualForms("reduce")[:3], gpuForm), func(c passCase) {
			reduceCheck[int64, int32](c, []int{4201}, "dot")
		})
		eachPassForm(t, dev, append(passUnusualForms("scan")[:2], gpuForm), func(c passCase) {
			scanCheck[int32](c, []int{4201})
		})
		eachPassForm(t, dev, passUnusualForms("scan")[2:3], func(c passCase) { scanCheck[float64](c, []int{77}) })
		eachPassForm(t, dev, passUnusualForms("histogram")[:3], func(c passCase) {
			histogramCheck[int32](c, 601, histogramSpec{10, -5.5, 1000})
		})
		eachPassForm(t, dev, passUnusualForms("histogram")[:1], func(c passCase) {
			histogramCheck[uint8](c, 2101, histogramSpec{7, 3, 250})
			histogramCheck[float64](c, 301, histogramSpec{9001, 0.1, 0.7})
		})
	})
}

func TestReduceMoreThan2To32Elements(t *testing.T) {
	src := passHuge(t, 1<<32+1009, 3)
	n := int64(src.Len())
	must(t, src.WriteAt(t.Context(), src.Device().Queue(), src.Len()-1, []uint8{200}))
	eachPassForm(t, src.Device(), passForms[1:], func(c passCase) {
		must(c.T, arrays.Equal(passOutput(c, 1, func(dst *cl.Buffer[int64]) (*cl.Event, error) {
			return kernels.Sum(c.ctx, c.q, dst, src)
		}), []int64{3*(n-1) + 200}))
		must(c.T, arrays.Equal(passOutput(c, 2, func(dst *cl.Buffer[int64]) (*cl.Event, error) {
			return kernels.Histogram(c.ctx, c.q, dst, src, 0, 256)
		}), []int64{n - 1, 1}))
	})
}

func TestReduceRefusesBadArguments(t *testing.T) {
	dev := cltest.Device(t)
	ctx, q := t.Context(), dev.Queue()
	one, two, empty := cltest.Guarded[int32](t, q, 1), cltest.Guarded[int32](t, q, 2), cltest.Guarded[int32](t, q, 0)
	wide := cltest.Guarded[int64](t, q, 1)
	builds := dev.Stats().Builds
	passRefuses(t, "queue is nil")(kernels.Sum(ctx, nil, wide, two))
	passRefuses(t, "src is nil")(kernels.Min(ctx, q, one, nil))
	passRefuses(t, "dst is nil")(kernels.Min(ctx, q, nil, one))
	passRefuses(t, "dst has 2 elements, and should have 1")(kernels.Max(ctx, q, two, one))
	passRefuses(t, "b has 1 elements, and should have 2")(kernels.Dot(ctx, q, wide, two, one))
	passRefuses(t, "dst holds int32, but the sum of int32 is int64")(kernels.Sum(ctx, q, one, two))
	passRefuses(t, "overlaps")(kernels.Sum(ctx, q, wide, wide))
	passRefuses(t, "src is empty")(kernels.Max(ctx, q, one, empty))
	passRefuses(t, "no naive variant")(kernels.Sum(ctx, q, wide, two, kernels.WithVariant(kernels.Naive)))
	passRefuses(t, "past the limit")(kernels.Sum(ctx, q, wide, two, kernels.WithGroup(dev.Info().MaxGroupSize, 2)))
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := kernels.Sum(cancelled, q, wide, empty); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: got %v", err)
	}
	if dev.Stats().Builds != builds {
		t.Error("a refused call built a program")
	}
}
