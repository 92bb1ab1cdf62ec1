package cl_test

import (
	"errors"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestPoolAllocatesNothingNew(t *testing.T) {
	dev, ctx := ownDevice(t), t.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	sizes := []int{1, 1000, 1000, 70_001}
	for round := range int32(20) {
		var buffers []*cl.Buffer[int32]
		for i, n := range sizes {
			buffers = append(buffers, must(cl.Get[int32](ctx, pool, q, n))(t))
			must(buffers[i].Fill(q, 10*round+int32(i)))(t)
		}
		for i, b := range buffers {
			if got := download(t, q, b); len(got) != sizes[i] || got[len(got)-1] != 10*round+int32(i) {
				t.Fatalf("buffer %d has %d elements, the last %d", i, len(got), got[len(got)-1])
			}
			must(b.Fill(q, -1))(t) // still queued when it is given back
			check(t, errors.Join(b.Close(), b.Close()))
		}
	}
	check(t, errors.Join(pool.Close(), q.Finish(ctx)))
	if s := dev.Stats(); s.Allocations != len(sizes) || s.LiveBuffers != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestPoolOrdersItsOwnersAcrossQueues(t *testing.T) {
	dev, ctx := cltest.Device(t), t.Context()
	first, second := newQueue(t, dev), newQueue(t, dev)
	// The next owner may name either queue to Get, and then use the second.
	for _, named := range []*cl.Queue{first, second} {
		pool := cl.NewPool(dev)
		old := must(cl.Get[uint32](ctx, pool, first, 3))(t)
		occupy(t, first, old, 1)
		check(t, old.Close())
		before := dev.Stats().Allocations
		b := must(cl.Get[uint32](ctx, pool, named, 3))(t)
		must(b.Fill(second, 2))(t)
		check(t, first.Finish(ctx))
		wantValues(t, download(t, second, b), 2, 2, 2)
		if dev.Stats().Allocations != before {
			t.Error("the buffer was not reused")
		}
		check(t, errors.Join(pool.Close(), b.Close()))
	}
}

func TestPoolKeepsBackWhatIsStillViewed(t *testing.T) {
	dev, ctx := ownDevice(t), t.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	whole := must(cl.Get[uint8](ctx, pool, q, 8192))(t)
	part := must(whole.Slice(4096, 8))(t)
	check(t, whole.Close())
	if must(cl.Get[uint8](ctx, pool, q, 8192))(t).Overlaps(part) {
		t.Error("memory was handed out while a slice of it was open")
	}
	check(t, part.Close())
	must(cl.Get[uint8](ctx, pool, q, 8192))(t)
	if s := dev.Stats(); s.LiveBuffers != 2 || s.Allocations != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestPoolBoundsIdleMemory(t *testing.T) {
	dev := ownDevice(t)
	pool := cl.NewPool(dev)
	const limit = 1 << 20
	check(t, pool.SetLimit(limit))
	for n := 5000; n < 3*limit; n += n / 4 {
		check(t, must(cl.Get[uint8](t.Context(), pool, dev.Queue(), n))(t).Close())
		if live := dev.Stats().LiveBytes; live == 0 || live > limit {
			t.Fatalf("%d bytes are idle after a buffer of %d", live, n)
		}
	}
}

func TestIdleBuffersMakeRoom(t *testing.T) {
	dev, ctx := ownDevice(t), t.Context()
	q, pool := dev.Queue(), cl.NewPool(dev)
	const unit = 1 << 16
	dev.LimitMemory(4 * unit)
	park := func() {
		b := must(cl.Get[uint8](ctx, pool, q, 2*unit))(t)
		must(b.Fill(q, 1))(t)
		check(t, b.Close())
	}
	wantLive := func(want int64) {
		t.Helper()
		check(t, q.Finish(ctx))
		if got := dev.Stats().LiveBytes; got != want {
			t.Errorf("%d bytes are live, want %d", got, want)
		}
	}

	park() // the device is full by the package's own count
	large := must(cl.Alloc[uint8](ctx, dev, 3*unit))(t)
	wantLive(3 * unit)
	wantError(t, errorOf(cl.Get[uint8](ctx, pool, q, 2*unit)), cl.ErrOutOfMemory, "131072 bytes", "262144 bytes")
	check(t, large.Close())

	park() // the driver refuses the allocation
	failNext(t, "clCreateBuffer", 1, driver.AllocationFailure)
	small := must(cl.Get[uint8](ctx, pool, q, unit))(t)
	wantLive(unit)

	park() // the driver refuses the first use
	failNext(t, "clEnqueueFillBuffer", 1, driver.AllocationFailure)
	must(small.Fill(q, 3))(t)
	wantLive(unit)
}
