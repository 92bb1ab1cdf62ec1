package cl

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Borrow makes a buffer of values themselves. A CPU device works on them in
// place; another device may keep a copy. Read them only after [Buffer.Sync], and
// change them only within [Buffer.Map], until the buffer is closed and its
// commands have ended. OpenCL does not define what happens if two buffers of the
// same memory are in use at once.
func Borrow[T Element](dev *Device, values []T) (*Buffer[T], error) {
	const op = "borrow"
	if len(values) == 0 {
		return Alloc[T](context.Background(), dev, 0)
	}
	if err := dev.enter(op); err != nil {
		return nil, err
	}
	defer dev.gate.leave()
	size, err := dev.checkSize(op, len(values), sizeOf[T]())
	if err != nil {
		return nil, err
	}
	address := unsafe.Pointer(&values[0])
	unpin := pin(address)
	handle, err := dev.api.CreateBuffer(dev.context, driver.MemReadWrite|driver.MemUseHostPtr, size, address)
	if err != nil {
		unpin()
		return nil, dev.allocationError(op, size, err)
	}
	// The memory goes back to Go only when the driver says that the buffer is gone.
	// NVIDIA's locks its pages, and uses them for any transfer at their addresses, in
	// any context. Were Go to reuse the addresses, such a transfer would lose its data.
	if err := dev.api.OnDestroy(handle, unpin); err != nil {
		dev.api.ReleaseMemory(handle)
		return nil, dev.failed(op, err)
	}
	b := dev.newBlock(handle, size, nil)
	b.loan = address
	return newBuffer[T](&lease{block: b}, size), nil
}

// Sync waits for the queue's commands. If the buffer was made by [Borrow], the
// borrowed slice then shows what they wrote.
func (b *Buffer[T]) Sync(ctx context.Context, q *Queue) error {
	const op = "sync"
	v := b.memory()
	if err := q.enterWith(op, "buffer", v); err != nil {
		return err
	}
	defer q.leaveWith(v)
	if v.block.root.loan == nil {
		return q.awaitTurn(ctx, op, v.block)
	}
	// Mapping a borrowed buffer brings the host's own memory up to date.
	return b.Map(ctx, q, ReadOnly, func([]T) error { return nil })
}

// pin keeps Go memory alive, and in its place, until unpin is called.
func pin(host unsafe.Pointer) (unpin func()) {
	pinner := new(runtime.Pinner)
	pinner.Pin(host)
	return pinner.Unpin
}
