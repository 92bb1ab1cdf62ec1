package cl_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

type pair struct {
	count  int32
	weight float32
}

func valueArguments(out *cl.Buffer[int64]) []any {
	return []any{out, int8(-1), uint8(2), int16(-3), uint16(4), int32(-5), uint32(6), int64(-7), uint64(8),
		celsius(9), [4]float32{10, 0, 0, 11}, [3]int32{12, 0, 13}, pair{14, 15}, float32(16)}
}

func TestValueArguments(t *testing.T) {
	dev := cltest.Device(t)
	q, program := dev.Queue(), testKernels(t, dev)
	out := cltest.Guarded[int64](t, q, 16)
	args := valueArguments(out)
	must(program.Launch(q, "values", cl.Range1D(1), args...))(t)
	wantValues(t, download(t, q, out), -1, 2, -3, 4, -5, 6, -7, 8, 9, 10, 11, 12, 13, 14, 15, 16)

	// An int serves for each integer type, up to that type's limits.
	lowest := []int{math.MinInt8, 0, math.MinInt16, 0, math.MinInt32, 0, math.MinInt64, 0}
	highest := []int{math.MaxInt8, math.MaxUint8, math.MaxInt16, math.MaxUint16, math.MaxInt32, math.MaxUint32, math.MaxInt64, math.MaxInt64}
	for step, limits := range map[int][]int{-1: lowest, 1: highest} {
		var want []int64
		for i, limit := range limits {
			if limit != math.MinInt64 && limit != math.MaxInt64 {
				args[1+i] = limit + step
				wantError(t, errorOf(program.Launch(q, "values", cl.Range1D(1), args...)), cl.ErrArgument, fmt.Sprint("the int ", limit+step))
			}
			args[1+i], want = limit, append(want, int64(limit))
		}
		must(program.Launch(q, "values", cl.Range1D(1), args...))(t)
		wantValues(t, download(t, q, out)[:8], want...)
	}
}

func pointerArguments(t *testing.T, q *cl.Queue) []any {
	const threeAsHalf = 0x4200
	return []any{cltest.Guarded[float32](t, q, 5), upload(t, q, ramp[float32](8)...), upload[uint16](t, q, 0, threeAsHalf),
		upload[int16](t, q, 0, -9), upload[int32](t, q, 0, 0, 77, 0), upload[uint8](t, q, 0, 200)}
}

func TestPointerArguments(t *testing.T) {
	dev := cltest.Device(t)
	q, args := dev.Queue(), pointerArguments(t, dev.Queue())
	must(testKernels(t, dev).Launch(q, "pointers", cl.Range1D(1), args...))(t)
	wantValues(t, download(t, q, args[0].(*cl.Buffer[float32])), 5, 3, -9, 77, 200)
}

func TestMisalignedBorrowedVectorsAreRefused(t *testing.T) {
	dev := cltest.Device(t)
	if !dev.Info().UnifiedMemory {
		t.Skip("the device works on an aligned copy")
	}
	values := make([]float32, 16)
	for uintptr(unsafe.Pointer(&values[0]))%16 != 4 {
		values = values[1:]
	}
	args, borrowed := pointerArguments(t, dev.Queue()), must(cl.Borrow(dev, values))(t)
	args[1] = borrowed
	wantError(t, errorOf(testKernels(t, dev).Launch(dev.Queue(), "pointers", cl.Range1D(1), args...)), cl.ErrArgument, "multiple of 16")
	check(t, borrowed.Close())
}

func TestWrongArguments(t *testing.T) {
	dev := cltest.Device(t)
	q, program := dev.Queue(), testKernels(t, dev)
	floats, ints := upload[float32](t, q, 1), upload[int32](t, q, 1)
	right := map[string][]any{
		"scale": {floats, float32(1)}, "reverse": {ints, cl.Local[int32](1)},
		"values": valueArguments(cltest.Guarded[int64](t, q, 16)), "pointers": pointerArguments(t, q),
	}
	for _, c := range []struct {
		kernel string
		index  int
		arg    any
		want   string
	}{
		{"scale", 1, 1e39, "got the float64 1e+39"},
		{"scale", 1, 1<<24 + 1, "got the int 16777217"},
		{"values", 5, 2.0, "wanted int32 or an int that fits, got the float64 2"},
		{"reverse", 1, nil, "nil"},
		{"scale", 1, int32(2), "type int32"},
		{"scale", 1, nil, "nil"},
		{"scale", 1, "2", "type string"},
		{"scale", 1, floats, "got a buffer"},
		{"scale", 0, ints, "wanted a buffer of float32, got a buffer of int32"},
		{"scale", 0, []float32{1}, "type []float32"},
		{"scale", 0, uint64(1), "type uint64"},
		{"scale", 0, cl.Local[float32](1), "got local memory"},
		{"scale", 0, (*cl.Sampler)(nil), "got a sampler"},
		{"scale", 0, (*cl.Image[float32])(nil), "got an image"},
		{"reverse", 1, ints, "wanted local memory of int32"},
		{"reverse", 1, cl.Local[float32](1), "local memory of float32"},
		{"reverse", 1, cl.Local[int32](0), "the least is 1"},
		{"reverse", 1, cl.Local[int32](math.MaxInt), fmt.Sprint(dev.Info().LocalMemory)},
		{"values", 6, int32(1), "wanted uint32"},
		{"values", 10, [2]float32{}, "wanted [4]float32"},
		{"values", 10, [4]int32{}, "wanted [4]float32"},
		{"values", 12, struct{ p *int }{}, "type pair"},
		{"values", 12, 1, "type pair"},
		{"values", 12, int32(1), "4 bytes"},
		{"values", 12, [5]int32{}, "20 bytes"},
		{"values", 13, int32(16), "on the device that is float"},
		{"values", 12, [2]float32{}, "{int count at 0, float weight at 4}"},
		{"pointers", 4, floats, "float32 does not match the type pair"},
		{"pointers", 1, ints, "wanted a buffer of float32"},
		{"pointers", 2, floats, "wanted a buffer of uint16"},
		{"pointers", 5, upload(t, q, make([]uint8, min(dev.Info().ConstantMemory+1, 64<<20))...), "constant memory"},
	} {
		if b, ok := c.arg.(*cl.Buffer[uint8]); ok && int64(b.Len()) <= dev.Info().ConstantMemory {
			continue // constant memory is too large here to be overfilled
		}
		args := slices.Clone(right[c.kernel])
		args[c.index] = c.arg
		wantError(t, errorOf(program.Launch(q, c.kernel, cl.Range1D(1), args...)), cl.ErrArgument,
			c.want, "launch "+c.kernel, fmt.Sprint("argument ", c.index+1))
	}
	wantError(t, errorOf(program.Launch(q, "scale", cl.Range1D(1), floats)), cl.ErrArgument,
		"scale(__global float* values, float by) takes 2 arguments, not 1")
	wantError(t, errorOf(program.Launch(q, "scael", cl.Range1D(1))), cl.ErrArgument, `"scael"`, `"scale"`)
	foreign := must(cl.Alloc[float32](t.Context(), ownDevice(t), 1))(t)
	wantError(t, errorOf(program.Launch(q, "scale", cl.Range1D(1), foreign, float32(1))), cl.ErrArgument, "another device")
}

func TestLocalMemory(t *testing.T) {
	dev := cltest.Device(t)
	cltest.NeedGroup(t, dev, 4)
	q := dev.Queue()
	b := upload(t, q, ramp[int32](8)...)
	must(testKernels(t, dev).Launch(q, "reverse", cl.Range1D(8).Group(4), b, cl.Local[int32](4)))(t)
	wantValues(t, download(t, q, b), 3, 2, 1, 0, 7, 6, 5, 4)
}

func TestRanges(t *testing.T) {
	dev := cltest.Device(t)
	cltest.NeedGroup(t, dev, 4)
	q, program := dev.Queue(), testKernels(t, dev)
	for r, want := range map[cl.Range][]int32{
		cl.Range1D(7):                   {0, 1, 2, 3, 4, 5, 6},
		cl.Range2D(2, 3).Group(2):       {0, 1, 10, 11, 20, 21},
		cl.Range3D(2, 1, 2).Group(2, 1): {0, 1, 100, 101},
		cl.Range2D(5, 0):                {},
	} {
		out := cltest.Guarded[int32](t, q, len(want))
		must(program.Launch(q, "places", r, out))(t)
		wantValues(t, download(t, q, out), want...)
	}
	out, most := cltest.Guarded[int32](t, q, 8), dev.Info().MaxGroupSize
	for r, want := range map[cl.Range]string{
		{}:                                   "zero Range",
		cl.Range1D(-1):                       "negative",
		cl.Range2D(math.MaxInt, 2):           "too large",
		cl.Range1D(7).Group(2):               "work-group 2 does not divide the range 7",
		cl.Range1D(8).Group(0):               "under 1",
		cl.Range1D(8).Group():                "0 dimensions",
		cl.Range1D(8).Group(2, 2):            "2 dimensions",
		cl.Range1D(2 * most).Group(2 * most): "too large",
		cl.Range2D(most, 2).Group(most, 2):   "too large",
	} {
		wantError(t, errorOf(program.Launch(q, "places", r, out)), cl.ErrArgument, want)
	}
	wantError(t, errorOf(program.Launch(q, "fours", cl.Range1D(8).Group(2), out)), cl.ErrArgument, "requires work-groups of 4x1x1")
	wantError(t, errorOf(program.Launch(q, "fours", cl.Range1D(6), out)), cl.ErrArgument, "does not divide")
	must(program.Launch(q, "fours", cl.Range1D(8), out))(t)
	wantValues(t, download(t, q, out), slices.Repeat([]int32{4}, 8)...)
}

func TestTwoHundredArguments(t *testing.T) {
	dev := cltest.Device(t)
	q := dev.Queue()
	const n = 200
	var params, body strings.Builder
	out, want := cltest.Guarded[float32](t, q, n), ramp[float32](n)
	args := []any{out}
	for i, value := range want {
		fmt.Fprintf(&params, ", float a%d", i)
		fmt.Fprintf(&body, "out[%d] = a%d;\n", i, i)
		args = append(args, value)
	}
	program := must(dev.Build(t.Context(), "__kernel void many(__global float *out"+params.String()+") {"+body.String()+"}"))(t)
	must(program.Launch(q, "many", cl.Range1D(1), args...))(t)
	wantValues(t, download(t, q, out), want...)

	calls := countCalls(t, "clSetKernelArg")
	args[n], want[n-1] = float32(-1), -1
	must(program.Launch(q, "many", cl.Range1D(1), args...))(t)
	wantValues(t, download(t, q, out), want...)
	if got := calls.Load(); got != 1 {
		t.Errorf("%d arguments were set again, want only the one that changed", got)
	}
}

func BenchmarkLaunch(b *testing.B) {
	dev := cltest.Device(b)
	q, program := dev.Queue(), testKernels(b, dev)
	values := upload[float32](b, q, 1, 2, 3)
	runScale(b, dev, program)
	for name, wait := range map[string]bool{"queued": false, "awaited": true} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				event, err := program.Launch(q, "scale", cl.Range1D(3), values, float32(1))
				if err == nil && wait {
					err = event.Wait(b.Context())
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			check(b, q.Finish(b.Context()))
		})
	}
}
