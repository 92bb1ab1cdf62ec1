package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

var (
	mapLengths   = []int{0, 1, 3, 4, 15, 16, 17, 1023, 1024, 1025, 4099, 1<<16 + 1}
	mapStreaming = mapTuned(cpuForm, "map.stream_bytes=0,map.block_bytes=4096")
)

// addOperands returns any bit patterns for integers, which overflow half the
// time. Floats are ordinary, but for a few that are not finite.
func addOperands[T kernels.Number](t *testing.T, n int) (a, b []T) {
	values := noise[T](t, 2*n)
	if dtype.Of[T]().IsFloat() {
		for i, v := range noise[int32](t, 2*n) {
			values[i] = T(v) / 97
			if v%16 == 0 {
				values[i] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3])
			}
		}
	}
	return values[:n], values[n:]
}

func addCall[T kernels.Number](t *testing.T, b []T) mapCall[T] {
	return mapCall[T]{
		func(ctx context.Context, dst, a []T) error { return arrays.Add(ctx, dst, a, b) },
		func(ctx context.Context, q *cl.Queue, dst, a *cl.Buffer[T], options ...kernels.Option) (*cl.Event, error) {
			return kernels.Add(ctx, q, dst, a, mapUpload(t, q, b), options...)
		},
	}
}

func addSums[T kernels.Number](a, b []T) []T {
	sums := make([]T, len(a))
	for i := range sums {
		sums[i] = a[i] + b[i]
	}
	return sums
}

func addCheck[T kernels.Number](t *testing.T, dev *cl.Device, lengths []int, forms ...form) {
	for _, f := range forms {
		t.Run(fmt.Sprintf("%s/%T", f.name, T(0)), func(t *testing.T) {
			if dtype.Of[T]() == dtype.Float64 && !dev.Info().Float64 {
				t.Skip("the device has no float64")
			}
			for _, n := range lengths {
				a, b := addOperands[T](t, n)
				must(t, arrays.Equal(addCall(t, b).run(t, dev, f, a), addSums(a, b)))
			}
		})
	}
}

func TestAdd(t *testing.T) {
	dev := cltest.Device(t)
	addCheck[float32](t, dev, mapLengths, hostForm, gpuForm, cpuForm, mapStreaming)
	addCheck[uint8](t, dev, mapLengths, hostForm, gpuForm)
	addCheck[int64](t, dev, mapLengths, hostForm, cpuForm)
	if cltest.Full() {
		addCheck[float32](t, dev, mapLengths, mapGrouped(gpuForm, 7, 3), mapGrouped(mapStreaming, 7, 3))
		addCheck[int32](t, dev, mapLengths, gpuForm)
		addCheck[uint32](t, dev, mapLengths, gpuForm)
		addCheck[int64](t, dev, mapLengths, gpuForm)
		addCheck[float64](t, dev, mapLengths, gpuForm, cpuForm)
	}
}

func TestAddInPlaceAndBorrowed(t *testing.T) {
	dev := cltest.Device(t)
	a, b := addOperands[float32](t, 4099)
	for _, f := range []form{gpuForm, cpuForm, mapStreaming} {
		must(t, arrays.Equal(addCall(t, b).runBorrowed(t, dev, f, a), addSums(a, b)))

		ctx, q, got := schedule.With(t.Context(), f.settings), dev.Queue(), make([]float32, len(a))
		sum := mapUpload(t, q, b)
		_, err := kernels.Add(ctx, q, sum, mapUpload(t, q, a), sum)
		must(t, err)
		must(t, sum.Download(ctx, q, got))
		must(t, arrays.Equal(got, addSums(a, b)))
	}
}

func TestAddConstantCompilesOnce(t *testing.T) {
	dev, values := cltest.Device(t), []int32{math.MaxInt32, math.MinInt32, 0, -7, 40}
	var builds []any
	for c, want := range map[int32][]int32{
		1:  {math.MinInt32, math.MinInt32 + 1, 1, -6, 41},
		-2: {math.MaxInt32 - 2, math.MaxInt32 - 1, -2, -9, 38},
	} {
		call := mapCall[int32]{
			func(ctx context.Context, dst, a []int32) error { return arrays.AddConstant(ctx, dst, a, c) },
			func(ctx context.Context, q *cl.Queue, dst, a *cl.Buffer[int32], _ ...kernels.Option) (*cl.Event, error) {
				return kernels.AddConstant(ctx, q, dst, a, c)
			},
		}
		must(t, arrays.Equal(call.run(t, dev, hostForm, values), want))
		must(t, arrays.Equal(call.run(t, dev, form{name: "default"}, values), want))
		builds = append(builds, dev.Stats().Builds)
	}
	if builds[0] != builds[1] {
		t.Error("a new constant built a new program")
	}
}

// On vectors, a true comparison would be -1, and bytes would not be widened.
func mapCheckScalarRules(t *testing.T, dev *cl.Device, f form, n int) {
	const expression = "(a < b) + (a + b) / 2 + (c == ';' ? k1 : min(c, k0))\n + i % 251"
	values, want := noise[uint8](t, 3*n), make([]uint8, n)
	a, b, c := values[:n], values[n:2*n], values[2*n:]
	for i := range want {
		want[i] = uint8((int(a[i])+int(b[i]))/2+i%251) + min(c[i], 100)
		if a[i] < b[i] {
			want[i]++
		}
		if c[i] == ';' {
			want[i] += 200 - ';'
		}
	}
	call := mapCall[uint8]{device: func(ctx context.Context, q *cl.Queue, dst, a *cl.Buffer[uint8], _ ...kernels.Option) (*cl.Event, error) {
		return kernels.Map(ctx, q, dst, expression, []*cl.Buffer[uint8]{a, mapUpload(t, q, b), mapUpload(t, q, c)}, []uint8{100, 200})
	}}
	must(t, arrays.Equal(call.run(t, dev, f, a), want))
}

func TestMapFollowsScalarRules(t *testing.T) {
	for _, f := range []form{gpuForm, cpuForm} {
		mapCheckScalarRules(t, cltest.Device(t), f, 10007)
	}
}

func mapCheckFunctions[T kernels.Number](t *testing.T, a []T, want ...T) {
	call := mapCall[T]{device: func(ctx context.Context, q *cl.Queue, dst, a *cl.Buffer[T], _ ...kernels.Option) (*cl.Event, error) {
		return kernels.Map(ctx, q, dst, "abs(a) + 2 * max(a, 0) + clamp(a, 1, 2) + min (i, 1) + abs(a - 3)", []*cl.Buffer[T]{a}, nil)
	}}
	must(t, arrays.Equal(call.run(t, cltest.Device(t), gpuForm, a), want))
}

func TestMapFunctionsTakeMixedTypes(t *testing.T) {
	mapCheckFunctions[float32](t, []float32{-1.5, 1.25, 4}, 7, 7.75, 16)
	mapCheckFunctions[uint8](t, []uint8{0, 2, 4}, 4, 10, 16)
	if cltest.Full() {
		mapCheckFunctions[int32](t, []int32{-1, 2, 4}, 6, 10, 16)
		mapCheckFunctions[int64](t, []int64{-1 << 40, 2, 4}, 1<<41+4, 10, 16)
		mapCheckFunctions[uint32](t, []uint32{3, 5, 4}, 11, 20, 16)
	}
}

func TestMapShowsAnExpressionThatDoesNotCompile(t *testing.T) {
	q := cltest.Device(t).Queue()
	empty := cltest.Guarded[float32](t, q, 0)
	_, err := kernels.Map(t.Context(), q, empty, "a * k7", []*cl.Buffer[float32]{empty}, nil)
	refusal, ok := errors.AsType[*cl.BuildError](err)
	if !ok || !strings.Contains(refusal.Log, "a * k7") || !strings.Contains(refusal.Log, "expression:1:") {
		t.Errorf("got %v, want a BuildError with the expression and the place in it", err)
	}
}

func TestMapRefusesBadArguments(t *testing.T) {
	dev := cltest.Device(t)
	ctx, q, builds := t.Context(), dev.Queue(), dev.Stats().Builds
	a, short := cltest.Guarded[int32](t, q, 2048), cltest.Guarded[int32](t, q, 5)
	for expression, want := range map[string]string{
		" ": "empty", "a; a": `";"`, "a) + (a": "closes nothing", "(a]": "closes nothing", "sin(a": "never closed",
		"2,5 * a": "comma", "({ a })": `"{"`, "a // b": `"//"`, "a /* b */": `"/*"`, "a\n#define b": `"#"`,
		"a\\": `"\\"`, `"a"`: `"\""`, "'a": `"'"`, "(<% a %>)": `"<%"`, "a ??> b": `"??"`, "a × 2": `"×"`,
	} {
		mapRefusal(t, want)(kernels.Map(ctx, q, a, expression, []*cl.Buffer[int32]{a}, nil))
	}
	mapRefusal(t, "9 sources")(kernels.Map(ctx, q, a, "a", make([]*cl.Buffer[int32], 9), nil))
	mapRefusal(t, "65 constants")(kernels.Map(ctx, q, a, "k0", nil, make([]int32, 65)))
	mapRefusal(t, "dst is nil")(kernels.Map[int32](ctx, q, nil, "i", nil, nil))
	mapRefusal(t, "queue is nil")(kernels.Add(ctx, nil, a, a, a))
	mapRefusal(t, "a is nil")(kernels.AddConstant(ctx, q, a, nil, 1))
	mapRefusal(t, "b has 5 elements, and should have 2048")(kernels.Add(ctx, q, a, a, short))
	mapRefusal(t, "dst has 5 elements")(kernels.Add(ctx, q, short, a, a))
	mapRefusal(t, "no naive variant")(kernels.Add(ctx, q, a, a, a, naiveForm.options...))

	whole := cltest.Guarded[int32](t, q, 3072)
	low, err := whole.Slice(0, 2048)
	must(t, err)
	defer low.Close()
	high, err := whole.Slice(1024, 2048)
	must(t, err)
	defer high.Close()
	mapRefusal(t, "overlaps")(kernels.Add(ctx, q, high, a, low))
	if dev.Stats().Builds != builds {
		t.Error("a refused call built a program")
	}
}

func TestMapAndReverseMoreThan2To31Elements(t *testing.T) {
	const n, chunk, window = 1<<31 + 100003, 1<<30 - 35, 1 << 16
	dev := mapHuge(t, 2, n)
	q, got := dev.Queue(), make([]uint8, window)
	for _, f := range []form{gpuForm, cpuForm} {
		t.Run(f.name, func(t *testing.T) {
			ctx := schedule.With(t.Context(), f.settings)
			src, dst := cltest.Guarded[uint8](t, q, n), cltest.Guarded[uint8](t, q, n)
			_, err := kernels.Map(ctx, q, src, "i % 251", nil, nil)
			must(t, err)
			_, err = kernels.ReversePairs(ctx, q, dst, src, chunk)
			must(t, err)
			for _, first := range []int{0, chunk - window/2, 1<<31 - window/2, n - window} {
				must(t, dst.DownloadAt(ctx, q, first, got))
				for k, v := range got {
					if want := uint8(reverseSourceOf(first+k, n, chunk, true) % 251); v != want {
						t.Fatalf("element %d is %d, and should be %d", first+k, v, want)
					}
				}
			}
		})
	}
}

func TestElementwiseUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		addCheck[float32](t, dev, []int{1029}, gpuForm, mapStreaming)
		small := []form{mapTuned(gpuForm, "reverse.group=16,reverse.packets=2"), reverseStreaming, mapGrouped(localForm, 7, 3)}
		reverseCheck[float32](t, dev, []int{288, 291}, []int{7, 16, 110, 999}, small...)
		reverseCheck[uint8](t, dev, []int{1159}, []int{5, 500}, small[0], mapGrouped(gpuForm, 1, 1))
	})
}
