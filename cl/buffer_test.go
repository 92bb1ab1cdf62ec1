package cl_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

type celsius float32

func transfers[T cl.Element](t *testing.T) {
	q := cltest.Device(t).Queue()
	for _, n := range []int{0, 1, 3, 4097} {
		a, b := upload(t, q, ramp[T](n)...), cltest.Guarded[T](t, q, n)
		must(cl.Copy(q, b, a))(t)
		must(a.Fill(q, 42))(t)
		wantValues(t, download(t, q, b), ramp[T](n)...)
		wantValues(t, download(t, q, a), slices.Repeat([]T{42}, n)...)
	}
}

func TestTransfers(t *testing.T) {
	t.Run("int8", transfers[int8])
	t.Run("uint16", transfers[uint16])
	t.Run("named float32", transfers[celsius])
	t.Run("int64", transfers[int64])
	t.Run("float64", transfers[float64])
}

func TestEmptyBuffers(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	for _, b := range []*cl.Buffer[float32]{
		must(cl.Alloc[float32](ctx, dev, 0))(t),
		must(cl.Upload[float32](ctx, q, nil))(t),
		must(cl.Borrow[float32](dev, nil))(t),
		must(cl.Get[float32](ctx, pool, q, 0))(t),
	} {
		must(testKernels(t, dev).Launch(q, "scale", cl.Range1D(0), b, float32(2)))(t)
		check(t, b.Map(ctx, q, cl.ReadWrite, func(values []float32) error {
			wantValues(t, values)
			return nil
		}))
		wantValues(t, download(t, q, b))
		check(t, b.Close())
	}
	check(t, pool.Close())
}

func TestPartialTransfers(t *testing.T) {
	q, ctx := cltest.Device(t).Queue(), t.Context()
	b := upload[int16](t, q, 0, 1, 2, 3, 4)
	check(t, b.WriteAt(ctx, q, 3, []int16{-3, -4}))
	out := make([]int16, 2)
	check(t, b.DownloadAt(ctx, q, 2, out))
	wantValues(t, out, 2, -3)
	for _, offset := range []int{-1, 4, math.MaxInt} {
		wantError(t, b.WriteAt(ctx, q, offset, out), cl.ErrArgument, fmt.Sprint("offset ", offset))
		wantError(t, errorOf(b.DownloadAsync(q, offset, out)), cl.ErrArgument)
	}
	wantError(t, b.Download(ctx, q, out), cl.ErrArgument, "2 elements", "buffer 5")
	wantError(t, errorOf(cl.Copy(q, b, upload[int16](t, q, 1))), cl.ErrArgument, "5 elements")
	wantError(t, errorOf(cl.Copy(q, b, b)), cl.ErrArgument, "overlaps")
}

func TestSlicesShareMemoryAndOutliveTheirParent(t *testing.T) {
	dev := ownDevice(t)
	q := dev.Queue()
	whole := must(cl.Upload(t.Context(), q, ramp[float32](4096)))(t)
	front, back := must(whole.Slice(0, 1024))(t), must(whole.Slice(1024, 3000))(t)
	inner := must(back.Slice(1024, 3))(t)
	if !inner.Overlaps(whole) || !inner.Overlaps(back) || inner.Overlaps(front) || front.Overlaps(back) || whole.Overlaps(nil) {
		t.Error("wrong overlaps")
	}
	wantError(t, errorOf(whole.Slice(1, 1)), cl.ErrArgument, "alignment")
	wantError(t, errorOf(back.Slice(2048, 1024)), cl.ErrArgument, "within 3000")
	check(t, whole.Close())

	must(must(dev.Build(t.Context(), scaleSource))(t).Launch(q, "scale", cl.Range1D(3), inner, float32(-1)))(t)
	wantValues(t, download(t, q, back)[1023:1028], 2047, -2048, -2049, -2050, 2051)
	check(t, errors.Join(front.Close(), back.Close()))
	wantValues(t, download(t, q, inner), -2048, -2049, -2050)
	check(t, inner.Close())
	if s := dev.Stats(); s.LiveBuffers != 0 || s.LiveBytes != 0 || s.Allocations != 1 {
		t.Errorf("left: %+v", s)
	}
}

func TestReinterpret(t *testing.T) {
	q := cltest.Device(t).Queue()
	floats := must(cl.Upload(t.Context(), q, []float32{1, -2, 0}))(t)
	bits := must(cl.Reinterpret[uint32](floats))(t)
	wantError(t, errorOf(cl.Reinterpret[int64](floats)), cl.ErrArgument, "12 bytes")
	if !bits.Overlaps(floats) {
		t.Error("no overlap")
	}
	check(t, errors.Join(floats.Close(), floats.Close()))
	wantValues(t, download(t, q, bits), 0x3F800000, 0xC0000000, 0)
	check(t, bits.Close())
}

func TestBorrow(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	q, values := dev.Queue(), ramp[float32](5)
	b, other := must(cl.Borrow(dev, values[1:4]))(t), must(cl.Borrow(dev, values[4:]))(t)
	again := must(cl.Borrow(dev, values[3:]))(t)
	if b.Overlaps(other) || !b.Overlaps(again) {
		t.Error("wrong overlaps")
	}
	if !b.Same(b) || b.Same(again) || b.Same(other) {
		t.Error("only the very same memory is the same")
	}
	check(t, errors.Join(other.Close(), again.Close()))
	check(t, b.Map(ctx, q, cl.ReadWrite, func(mapped []float32) error {
		mapped[0] = 7
		return nil
	}))
	must(testKernels(t, dev).Launch(q, "scale", cl.Range1D(3), b, float32(10)))(t)
	check(t, b.Sync(ctx, q))
	wantValues(t, values, 0, 70, 20, 30, 4)
	check(t, b.Close())
}

func TestMap(t *testing.T) {
	q, ctx := cltest.Device(t).Queue(), t.Context()
	b := cltest.Guarded[int32](t, q, 3)
	check(t, b.Map(ctx, q, cl.WriteOnly, func(values []int32) error {
		copy(values, []int32{1, 2, 3})
		return nil
	}))
	mine := errors.New("the caller's error")
	wantError(t, b.Map(ctx, q, cl.ReadWrite, func(values []int32) error {
		values[1] *= 10
		return mine
	}), mine)
	wantValues(t, download(t, q, b), 1, 20, 3)
	wantError(t, b.Map(ctx, q, 0, func([]int32) error { return nil }), cl.ErrArgument)

	unmaps := countCalls(t, "clEnqueueUnmapMemObject")
	func() {
		defer func() { _ = recover() }()
		_ = b.Map(ctx, q, cl.ReadOnly, func([]int32) error { panic("the caller's panic") })
	}()
	if unmaps.Load() != 1 {
		t.Error("a panic left the buffer mapped")
	}
}

func TestPinned(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	check(t, dev.Queue().Finish(ctx)) // so that earlier tests hold no memory
	q, before := dev.Queue(), dev.Stats()
	const n = 100_000
	b := must(cl.Alloc[uint32](ctx, dev, n+2))(t)
	in, out := must(cl.NewPinned[uint32](ctx, dev, n))(t), must(cl.NewPinned[uint32](ctx, dev, n))(t)
	check(t, in.Use(ctx, func(values []uint32) error {
		copy(values, ramp[uint32](n))
		return nil
	}))
	occupy(t, q, b, 9)
	must(b.WritePinned(q, 1, in, n))(t)
	check(t, in.Close()) // before its transfer has begun
	must(b.DownloadPinned(q, 0, out, n))(t)
	check(t, out.Use(ctx, func(values []uint32) error {
		wantValues(t, values, append([]uint32{9}, ramp[uint32](n-1)...)...)
		check(t, b.DownloadAt(ctx, q, 6, values[:2]))
		wantValues(t, values[:2], 5, 6)
		return nil
	}))
	wantError(t, errorOf(b.WritePinned(q, 0, out, n+1)), cl.ErrArgument, "pinned memory has")
	check(t, errors.Join(out.Close(), b.Close()))
	if after := dev.Stats(); after.LiveBytes != before.LiveBytes {
		t.Errorf("%d bytes are left", after.LiveBytes-before.LiveBytes)
	}
}

func TestHostMemoryLivesAsLongAsItsCommands(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	q := dev.Queue()
	const n = 1 << 16
	b, copied := cltest.Guarded[uint32](t, q, n), cltest.Guarded[uint32](t, q, n)
	occupy(t, q, b, 1)
	lent := func() []weak.Pointer[uint32] {
		read, written, borrowed := make([]uint32, n), ramp[uint32](n), ramp[uint32](n)
		must(b.DownloadAsync(q, 0, read))(t)
		must(b.WriteAsync(q, 0, written))(t)
		source := must(cl.Borrow(dev, borrowed))(t)
		must(cl.Copy(q, copied, source))(t)
		check(t, source.Close())
		return []weak.Pointer[uint32]{weak.Make(&read[0]), weak.Make(&written[0]), weak.Make(&borrowed[0])}
	}()
	// Were the slices freed too soon, these would take their places.
	runtime.GC()
	var bystanders [][]uint32
	for range 16 {
		bystanders = append(bystanders, slices.Repeat([]uint32{7}, n))
	}
	check(t, q.Finish(ctx))
	wantValues(t, download(t, q, b), ramp[uint32](n)...)
	wantValues(t, download(t, q, copied), ramp[uint32](n)...)
	wantValues(t, slices.Concat(bystanders...), slices.Repeat([]uint32{7}, 16*n)...)
	eventually(t, "the slices are let go", func() bool {
		return !slices.ContainsFunc(lent, func(p weak.Pointer[uint32]) bool { return p.Value() != nil })
	})
}

func TestCancelledDownloadLeavesTheSliceAlone(t *testing.T) {
	q := cltest.Device(t).Queue()
	b := cltest.Guarded[uint32](t, q, 3)
	for range 20 { // until the context ends before the kernel does
		occupy(t, q, b, 5)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		out := make([]uint32, 3)
		err := b.Download(ctx, q, out)
		cancel()
		if err != nil {
			wantError(t, err, context.DeadlineExceeded)
			check(t, q.Finish(t.Context()))
			wantValues(t, out, 0, 0, 0)
			return
		}
	}
	t.Error("no download ended with its context")
}

func TestOutOfMemory(t *testing.T) {
	dev, ctx := ownDevice(t), t.Context()
	limit := dev.Info().MaxBuffer
	wantError(t, errorOf(cl.Alloc[uint8](ctx, dev, int(limit+1))), cl.ErrOutOfMemory, fmt.Sprint(limit+1), fmt.Sprint(limit))
	wantError(t, errorOf(cl.Alloc[float64](ctx, dev, math.MaxInt)), cl.ErrOutOfMemory, fmt.Sprint(math.MaxInt))
	wantError(t, errorOf(cl.Alloc[uint8](ctx, dev, -1)), cl.ErrArgument, "-1")

	failNext(t, "clCreateBuffer", 2, driver.OutOfResources)
	wantError(t, errorOf(cl.Alloc[int32](ctx, dev, 1000)), cl.ErrOutOfMemory,
		"allocate", "clCreateBuffer", "CL_OUT_OF_RESOURCES", "4000 bytes", fmt.Sprint(dev.Info().GlobalMemory))

	failNext(t, "clEnqueueWriteBuffer", 1, driver.AllocationFailure)
	err := errorOf(cl.Upload(ctx, dev.Queue(), make([]int32, 1000)))
	wantError(t, err, cl.ErrOutOfMemory, "CL_MEM_OBJECT_ALLOCATION_FAILURE", "4000 bytes")
	if failure, ok := errors.AsType[*cl.DriverError](err); !ok || failure.Status != -4 || failure.Function != "clEnqueueWriteBuffer" {
		t.Errorf("got %#v", failure)
	}
	if s := dev.Stats(); s.LiveBytes != 0 || s.LiveBuffers != 0 {
		t.Errorf("left: %+v", s)
	}
}
