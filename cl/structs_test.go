package cl_test

import (
	_ "embed"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

var (
	//go:embed testdata/structs.cl
	structSource string
	//go:embed testdata/point.h
	pointHeader []byte
)

type point struct {
	ID     int32
	Weight float32
}

type body struct {
	Tag    int8
	_      [15]byte
	Place  [4]float32
	Mass   float32
	Near   [2]point
	Length uint16
	Grid   [2][3]uint16
	Now    int32
	Bits   uint32
	_      [4]byte
}

type roomy struct {
	A int16
	_ [14]byte
}

func structsOf[T any](t *testing.T, q *cl.Queue, values ...T) *cl.Structs[T] {
	t.Helper()
	s := must(cl.UploadStructs(t.Context(), q, values))(t)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// One program serves all of this, since a CPU driver is slow to compile.
func TestOtherPeoplesKernels(t *testing.T) {
	dev, folder := cltest.Device(t), t.TempDir()
	check(t, os.WriteFile(filepath.Join(folder, "point.h"), pointHeader, 0o600))
	q := dev.Queue()
	program := must(dev.Build(t.Context(), structSource, cl.WithFlags("-I "+folder), cl.WithDefine("WITH_MASS", "")))(t)
	before := body{Tag: -2, Place: [4]float32{1, 2, 3}, Mass: 4, Near: [2]point{{5, 6}, {7, 8}}, Grid: [2][3]uint16{1: {2: 9}}}
	bodies, one := structsOf(t, q, body{}, before), cl.Range1D(2).Group(1)
	arguments := func() []any {
		return []any{bodies, point{10, 3}, 2.5, cl.LocalStructs[point](1),
			upload[uint8](t, q, 0, 0, 0, 0, 0, 0, 20, 0, 0, 0), structsOf(t, q, roomy{}, roomy{A: 300})}
	}

	t.Run("structs", func(t *testing.T) {
		must(program.Launch(q, "step", one, arguments()...))(t)
		got := make([]body, bodies.Len())
		check(t, bodies.Download(t.Context(), q, got))
		want := before
		want.Tag, want.Place, want.Mass = -1, [4]float32{3.5, 4.5, 5.5}, 12
		want.Near[1].ID, want.Length, want.Now, want.Bits = 17, 329, 1, math.Float32bits(1)
		if got[1].Place[3] = 0; got[1] != want {
			t.Errorf("got %+v, want %+v", got[1], want)
		}
		wantError(t, bodies.Write(t.Context(), q, got[:1]), cl.ErrArgument, "1 structs and the buffer 2")
		wantError(t, errorOf(cl.UploadStructs(t.Context(), q, []struct{ N int }{{1}})), cl.ErrArgument, "fixed size")
	})

	t.Run("wrong layouts", func(t *testing.T) {
		type unpadded struct {
			Tag   int8
			Place [3]float32
		}
		for _, c := range []struct {
			index int
			arg   any
			want  string
		}{
			{0, structsOf(t, q, unpadded{}), "no field starts at byte 16, where the device has float place[0]"},
			{0, upload[float32](t, q, 1), "float3 place at 16, float mass at 32"},
			{1, struct{ ID, Weight float32 }{}, "ID float32 is at byte 0, where the device has int id"},
			{1, struct {
				Weight int32
				ID     float32
			}{}, "Weight is at byte 0, and on the device at byte 4"},
			{1, struct{ ID int }{}, "fixed size"},
			{2, [2]float32{}, "8 bytes"},
			{2, 1e300, "1e+300"},
			{3, cl.LocalStructs[roomy](1), "A int16 is at byte 0"},
			{3, cl.LocalStructs[struct{}](1), "fixed size"},
			{4, structsOf(t, q, struct {
				Kind  uint8
				Count int32
			}{}), "no field starts at byte 1"},
			{5, structsOf(t, q, struct{ A int16 }{}), "it has 2 bytes, and on the device 16"},
			{5, upload[int32](t, q, 1), "int32 does not match the type roomy"},
		} {
			args := arguments()
			args[c.index] = c.arg
			wantError(t, errorOf(program.Launch(q, "step", one, args...)), cl.ErrArgument, c.want)
		}
	})

	t.Run("names, offsets and null", func(t *testing.T) {
		if got := must(program.Kernel("dot"))(t).String(); got != "dot(__global int* out, __constant float4* maybe, float min)" {
			t.Errorf("the kernel is %s", got)
		}
		out, r := cltest.Guarded[int32](t, q, 2), cl.Range2D(2, 1).Group(1).Offset(5, 3)
		for _, c := range []struct {
			maybe, least any
			added        int32
		}{{nil, 2.5, 5}, {structsOf(t, q, [4]float32{1, 2, 3, 4}), 0, 30}, {nil, 4, 8}} {
			must(program.Launch(q, "dot", r, out, c.maybe, c.least))(t)
			wantValues(t, download(t, q, out), 305+c.added, 306+c.added)
		}
		wantError(t, errorOf(program.Launch(q, "dot", r.Offset(-1), out, nil, 0)), cl.ErrArgument, "2x1 from -1x0")
		wantError(t, errorOf(program.Launch(q, "dot", r.Offset(1, 1, 1), out, nil, 0)), cl.ErrArgument, "offset has 3 dimensions")
	})
}

func TestCUDAGetsAPointerToItsPage(t *testing.T) {
	for _, source := range []string{
		"__global__ void f(float *a) { a[threadIdx.x] = 0; }",
		"kernel void f(global float *a) { atomic_add(a, 1.5f); }",
	} {
		wantError(t, errorOf(cltest.Device(t).Build(t.Context(), source)), nil, "cuda.md")
	}
}
