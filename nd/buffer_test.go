package nd_test

import (
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/ndtest"
	"github.com/clkit-go/clkit/nd"
)

func TestBuffersAreSharedAndClosedApart(t *testing.T) {
	ctx, on := t.Context(), ndtest.Device(t)
	b, err := cl.Upload(ctx, on.Queue(), []float32{1, 2, 3, 4, 5, 6})
	if err != nil {
		t.Fatal(err)
	}
	a := nd.FromBuffer(on, b, -1, 3)
	same, err := nd.Buffer(ctx, a)
	if err != nil || !same.Same(b) {
		t.Fatalf("the memory was copied, or %v", err)
	}
	if err := errors.Join(b.Close(), same.Close()); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	turned, err := nd.Buffer(ctx, a.T())
	if err != nil {
		t.Fatal(err)
	}
	defer turned.Close()
	if !errors.Is(nd.FromBuffer(on, b).Err(), cl.ErrClosed) {
		t.Error("a closed buffer made an array")
	}
	for i, wrong := range []nd.Array[float32]{
		nd.FromBuffer(on, turned, 4), nd.FromBuffer[float32](on, nil), nd.FromBuffer(nd.On(nil), turned), nd.FromBuffer(nil, turned),
	} {
		if !errors.Is(wrong.Err(), cl.ErrArgument) {
			t.Errorf("case %d gave %v", i, wrong)
		}
	}
	got := make([]float32, 6)
	if err := errors.Join(on.Close(), turned.Download(ctx, on.Queue(), got)); err != nil || !slices.Equal(got, []float32{1, 4, 2, 5, 3, 6}) {
		t.Errorf("once the arrays are freed, the buffer has %v, %v", got, err)
	}
	if _, err := nd.Buffer(ctx, nd.Ones[int32](nd.On(nil), 2)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("plain Go gave %v", err)
	}
}

// A slice that is borrowed may start anywhere, while kernels read whole vectors.
func TestABorrowedBufferNeedsNoAlignment(t *testing.T) {
	on, values := ndtest.Device(t), slices.Repeat([]float32{1}, 4097)
	b, err := cl.Borrow(on.Queue().Device(), values[1:])
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if sum, err := nd.FromBuffer(on, b).Sum().Item(t.Context()); sum != 4096 {
		t.Errorf("got %v, %v", sum, err)
	}
}

func TestLaunchTakesArrays(t *testing.T) {
	ctx, on := t.Context(), ndtest.Device(t)
	prog, err := on.Queue().Device().Build(ctx, `__kernel void part(__global float *out, __global const float2 *z, __global const uchar *imaginary) {
		size_t i = get_global_id(0);
		out[i] = imaginary[i] ? z[i].y : z[i].x;
	}`)
	if err != nil {
		t.Fatal(err)
	}
	out, err := cl.Alloc[float32](ctx, on.Queue().Device(), 2)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	z, mask := nd.From(on, []complex64{1 + 2i, 3 + 4i}), nd.From(on, []bool{true, false})
	if _, err := on.Launch(ctx, prog, "part", cl.Range1D(2), out, z, mask); err != nil {
		t.Fatal(err)
	}
	if got := nd.FromBuffer(on, out).String(); got != "[2. 3.]" {
		t.Errorf("got %s", got)
	}
	for i, wrong := range []any{z.Reshape(3), nd.From(on, []int64{1, 2}), nd.Ones[complex64](nd.On(nil), 2)} {
		if _, err := on.Launch(ctx, prog, "part", cl.Range1D(2), out, wrong, mask); !errors.Is(err, cl.ErrArgument) {
			t.Errorf("case %d gave %v", i, err)
		}
	}
}
