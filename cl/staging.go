package cl

// A discrete GPU reaches only pinned memory. So its driver copies ordinary memory through a
// pinned buffer of its own, on one core, which is several times slower than the bus. Here all
// cores do that copying, through the slots of a pinned ring.

import (
	"context"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

const (
	slotSize = 4 << 20 // long enough to hide the cost of a command, which all goroutines pay in turn
	slots    = 8
	// A core copies this much of a slot at a time. A transfer of under two such pieces is not staged.
	stagedPiece = 512 << 10
	// To pin a byte takes as long as the driver needs to move four. So the ring is made only
	// once it would have paid for itself.
	ringPayback = 4 * slots * slotSize
)

// A ring is a device's staging memory. It lies on the host, so neither Stats nor a budget counts it.
type ring struct {
	moved  atomic.Int64 // the bytes that it could have carried
	making sync.Once
	memory *block
	idle   chan []byte // nil if the driver would not pin it
}

// stages reports whether a blocking transfer of these bytes should go through the ring, and makes that.
func (d *Device) stages(host []byte) bool {
	if d.info.UnifiedMemory || d.info.Kind == Emulator || len(host) < 2*stagedPiece || d.isPinned(host) ||
		d.ring.moved.Add(int64(len(host))) < ringPayback {
		return false
	}
	d.ring.making.Do(func() { _ = d.failed("pin memory", d.ring.make(d)) }) // the driver's way remains
	return d.ring.idle != nil
}

func (d *Device) isPinned(host []byte) bool {
	for _, b := range owned[*block](d) {
		if start := b.mapped.Load(); start != 0 && uintptr(unsafe.Pointer(&host[0]))-start < uintptr(b.size) {
			return true
		}
	}
	return false
}

func (r *ring) make(d *Device) error {
	handle, err := d.api.CreateBuffer(d.context, driver.MemReadWrite|driver.MemAllocHostPtr, slots*slotSize, nil)
	if err != nil {
		return err
	}
	r.memory = &block{dev: d, handle: handle, size: slots * slotSize}
	d.own(r)
	address, err := r.memory.mapForLife()
	if err != nil {
		d.dispose(r)
		return err
	}
	r.idle = make(chan []byte, slots)
	for i := range slots {
		r.idle <- unsafe.Slice((*byte)(unsafe.Add(address, i*slotSize)), slotSize)
	}
	return nil
}

func (r *ring) free() {
	r.memory.freeAround(func() { r.memory.dev.api.ReleaseMemory(r.memory.handle) })
}

// stage moves host to or from v, from offset on, and returns when all of it has arrived.
// The pieces are apart, so their order does not matter.
func (q *Queue) stage(v *view, way direction, offset int, host []byte) error {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	_ = parallel.For(ctx, len(host), slotSize, func(from, to int) { // its error is the cause below
		slot := <-q.dev.ring.idle
		defer func() { q.dev.ring.idle <- slot }()
		if !way.toHost {
			copyOnAllCores(slot[:to-from], host[from:to])
		}
		if err := complete(q.submitTransfer(v, way, offset+from, slot[:to-from], nil)); err != nil {
			fail(err)
		} else if way.toHost {
			copyOnAllCores(host[from:to], slot[:to-from])
		}
	})
	return context.Cause(ctx)
}

func copyOnAllCores(to, from []byte) {
	_ = parallel.For(context.Background(), len(from), stagedPiece, func(start, end int) { copy(to[start:end], from[start:end]) }) // which nothing cancels
}
