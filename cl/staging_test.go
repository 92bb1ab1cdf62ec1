package cl_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// stagingDevice has moved enough for its next large transfer to go through the ring.
func stagingDevice(t *testing.T) *cl.Device {
	t.Helper()
	dev := ownDevice(t)
	dev.PassForDiscrete()
	values := make([]byte, cl.RingPayback/32)
	b := must(cl.Upload(t.Context(), dev.Queue(), values))(t)
	for range 31 {
		check(t, b.Write(t.Context(), dev.Queue(), values))
	}
	check(t, b.Close())
	return dev
}

func TestLargeTransfersAreStagedByManyGoroutines(t *testing.T) {
	faults := faulttest.Install(t)
	before := faults.Held()
	dev := stagingDevice(t)
	const n, offset = 2*cl.SlotSize/4 + 1234, 77
	var users sync.WaitGroup
	for k := range int32(6) {
		q, b := newQueue(t, dev), must(cl.Upload(t.Context(), dev.Queue(), make([]int32, n+offset)))(t)
		users.Go(func() {
			want, got := ramp[int32](n + int(k))[k:], make([]int32, n+offset)
			if err := steps(func() error { return b.WriteAt(t.Context(), q, offset, want) }, func() error { return b.Download(t.Context(), q, got) }); err != nil {
				t.Error(err)
			} else if !slices.Equal(got, append(make([]int32, offset), want...)) {
				t.Errorf("goroutine %d got other values back", k)
			}
		})
	}
	users.Wait()
	check(t, dev.Close())
	faults.WantHeld(t, "once the device is closed", before)
}

func TestOnlyOrdinaryMemoryIsStaged(t *testing.T) {
	dev, ctx := stagingDevice(t), t.Context()
	const n = 3 * cl.SlotSize
	q, b, pinned := dev.Queue(), must(cl.Alloc[byte](ctx, dev, n))(t), must(cl.NewPinned[byte](ctx, dev, n+1))(t)
	writes := countCalls(t, "clEnqueueWriteBuffer")
	check(t, pinned.Use(ctx, func(values []byte) error { return b.Write(ctx, q, values[1:]) }))
	direct := writes.Load()
	if check(t, b.Write(ctx, q, make([]byte, n))); direct != 1 || writes.Load() != 1+3 {
		t.Errorf("pinned memory took %d commands, and Go's %d", direct, writes.Load()-direct)
	}
}

func TestAFailedPieceFailsItsTransfer(t *testing.T) {
	dev, values := stagingDevice(t), make([]byte, 3*cl.SlotSize)
	b := upload(t, dev.Queue(), values...)
	failNext(t, "clEnqueueReadBuffer", 1, driver.InvalidOperation)
	wantError(t, b.Download(t.Context(), dev.Queue(), values), nil, "download", "CL_INVALID_OPERATION")
	check(t, b.Download(t.Context(), dev.Queue(), values))
}
