package cl

import (
	"context"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Pinned is host memory that the driver has locked in place. A discrete GPU
// copies to and from it at the speed of the bus, with no work for the host's cores, and
// can run kernels meanwhile. It is slow to allocate: keep it, and use it again.
type Pinned[T Element] struct {
	view   *view
	values []T
}

// NewPinned allocates n elements of pinned memory. Their values are undefined.
func NewPinned[T Element](ctx context.Context, dev *Device, n int) (*Pinned[T], error) {
	const op = "allocate pinned memory"
	if err := dev.begin(ctx, op); err != nil {
		return nil, err
	}
	defer dev.gate.leave()
	size, err := dev.checkSize(op, n, sizeOf[T]())
	if err != nil {
		return nil, err
	}
	l, err := dev.leaseBuffer(ctx, op, driver.MemAllocHostPtr, size)
	if err != nil {
		return nil, err
	}
	address, err := l.block.mapForLife()
	if err != nil {
		l.release()
		return nil, dev.allocationError(op, size, err)
	}
	return &Pinned[T]{&view{lease: l, size: size}, unsafe.Slice((*T)(address), n)}, nil
}

// mapForLife maps a block until it is freed. It takes a queue of its own, since
// the user's may be busy now, and closed then.
func (b *block) mapForLife() (unsafe.Pointer, error) {
	api := b.dev.api
	queue, err := api.CreateQueue(b.dev.context, b.dev.handle)
	if err != nil {
		return nil, err
	}
	b.afterFree = func() { api.ReleaseQueue(queue) }
	command := driver.Command{API: api, Queue: queue}
	address, mapped, err := command.Map(b.handle, driver.MapRead|driver.MapWrite, 0, b.size)
	if err != nil {
		return nil, err
	}
	defer api.ReleaseEvent(mapped)
	b.mapped.Store(uintptr(address))
	b.beforeFree = func() {
		// The memory is released next, whether or not this works.
		if unmapped, err := command.Unmap(b.handle, address); err == nil {
			_ = b.dev.failed("free pinned memory", api.Finish(queue))
			api.ReleaseEvent(unmapped)
		}
	}
	err = api.Wait(mapped)
	if status, _ := api.EventStatus(mapped); status < 0 { // says more than the wait
		err = &driver.Error{Status: status}
	}
	return address, err
}

// Len returns the number of elements.
func (p *Pinned[T]) Len() int {
	if p == nil {
		return 0
	}
	return len(p.values)
}

// Use waits for the queued transfers to and from p, and calls use with its
// elements. The slice is valid only until use returns, and use must not close the
// device. It may pass the slice to the blocking transfers, such as
// [Buffer.WriteAt], which then run at the speed of pinned memory.
func (p *Pinned[T]) Use(ctx context.Context, use func(values []T) error) error {
	const op = "use pinned memory"
	v := p.pinnedView()
	if err := v.enter(op, "pinned memory"); err != nil {
		return err
	}
	defer v.leave()
	if use == nil {
		return badArgument(op, "the function is nil")
	}
	if err := checkContext(ctx, op); err != nil {
		return err
	}
	for _, e := range v.block.currentUses() {
		if err := e.wait(ctx); err != nil {
			return err
		}
	}
	return use(p.values)
}

// Close frees the memory, once the transfers that use it have ended.
func (p *Pinned[T]) Close() error { return p.pinnedView().close("pinned memory") }

func (p *Pinned[T]) pinnedView() *view {
	if p == nil {
		return nil
	}
	return p.view
}

// WritePinned queues the copying of src's first n elements to the buffer, from
// offset on.
func (b *Buffer[T]) WritePinned(q *Queue, offset int, src *Pinned[T], n int) (*Event, error) {
	return b.transferPinned(q, toDevice, offset, src, n)
}

// DownloadPinned queues the copying of n elements, from offset on, to the start
// of dst.
func (b *Buffer[T]) DownloadPinned(q *Queue, offset int, dst *Pinned[T], n int) (*Event, error) {
	return b.transferPinned(q, toHost, offset, dst, n)
}

func (b *Buffer[T]) transferPinned(q *Queue, way direction, offset int, p *Pinned[T], n int) (*Event, error) {
	v, host := b.memory(), p.pinnedView()
	if err := q.enterWith(way.op, "buffer", v); err != nil {
		return nil, err
	}
	defer q.leaveWith(v)
	if err := host.acquire(way.op, "pinned memory", q.dev); err != nil {
		return nil, err
	}
	defer host.release()
	if err := checkPart(way.op, offset, n, b.Len()); err != nil {
		return nil, err
	}
	if n > p.Len() {
		return nil, badArgument(way.op, "the pinned memory has %d elements, not %d", p.Len(), n)
	}
	return q.submitTransfer(v, way, offset*sizeOf[T](), dtype.Bytes(p.values[:n]), host.block)
}
