package cl_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// limitedSource does not compile where the limits are hidden from the compiler.
const limitedSource = `
#if defined(cl_khr_fp64) || defined(__IMAGE_SUPPORT__)
#error a feature shows
#endif
__kernel void sizes(__global int *out, __local int *spare) { out[get_global_id(0)] = get_local_size(0); }
__kernel void large(__global int *out) {
    __local volatile int tile[1024];
    tile[out[0] & 1023] = 1;
    out[0] = tile[out[1] & 1023];
}`

func TestLimitsAreReportedAndEnforced(t *testing.T) {
	cltest.NeedGroup(t, cltest.Device(t), 8)
	t.Setenv("CLKIT_LIMITS", "group=8, kernel=4,local=1024,buffer=65536,float64=0,images=0")
	ctx, dev := t.Context(), ownDevice(t)
	info, q := dev.Info(), dev.Queue()
	if info.MaxGroupSize != 8 || info.MaxGroupShape[0] != 8 || info.LocalMemory != 1024 || info.MaxBuffer != 65536 ||
		info.Float64 || info.HasExtension("cl_khr_fp64") || info.Images {
		t.Errorf("the device is %+v", info)
	}
	if listed := must(cl.Devices())(t)[info.Index]; listed != info {
		t.Errorf("it is listed as %+v", listed)
	}

	program, out := must(dev.Build(ctx, limitedSource))(t), cltest.Guarded[int32](t, q, 6)
	if most := must(program.Kernel("sizes"))(t).MaxGroupSize; most != 4 {
		t.Errorf("the kernel allows groups of %d", most)
	}
	must(program.Launch(q, "sizes", cl.Range1D(6), out, cl.Local[int32](1)))(t)
	wantValues(t, download(t, q, out), 3, 3, 3, 3, 3, 3)

	wantError(t, errorOf(program.Launch(q, "sizes", cl.Range1D(6).Group(6), out, cl.Local[int32](1))), cl.ErrArgument, "4 for this kernel and 8 for the device")
	wantError(t, errorOf(program.Launch(q, "sizes", cl.Range1D(6), out, cl.Local[int32](257))), cl.ErrArgument, "local memory")
	wantError(t, errorOf(program.Launch(q, "large", cl.Range1D(1), out)), cl.ErrArgument, "local memory")
	wantError(t, errorOf(cl.Alloc[byte](ctx, dev, 65537)), cl.ErrOutOfMemory)

	_, err := dev.Build(ctx, "__kernel void wide(__global double4 *a) {}\n__kernel void sampled(image2d_t a) {}")
	refusal, ok := errors.AsType[*cl.BuildError](err)
	if !ok || !strings.Contains(refusal.Log, "forbids_float64") || !strings.Contains(refusal.Log, "forbids_images") {
		t.Errorf("a program with doubles and images gave %v", err)
	}
}

func TestMalformedLimitsAreRefused(t *testing.T) {
	for _, entry := range []string{"group=0", "local=16K", "float64=1", "images", "groups=4", "=4"} {
		t.Setenv("CLKIT_LIMITS", "group=64,"+entry)
		wantError(t, errorOf(cl.Open("")), cl.ErrArgument, "CLKIT_LIMITS", entry)
		wantError(t, errorOf(cl.Devices()), cl.ErrArgument, "CLKIT_LIMITS", entry)
	}
}
