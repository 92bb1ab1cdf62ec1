package cl

import (
	"context"
	"runtime"
	"sync"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Borrow makes a buffer of values themselves. A CPU device works on them in
// place; another device may keep a copy. Read them only after [Buffer.Sync], and
// change them only within [Buffer.Map], until the buffer is closed and its
// commands have ended.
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
	lent := lend(unsafe.Pointer(&values[0]))
	handle, err := dev.api.CreateBuffer(dev.context, driver.MemReadWrite|driver.MemUseHostPtr, size, lent.address)
	if err != nil {
		lent.release()
		return nil, dev.allocationError(op, size, err)
	}
	b := dev.newBlock(handle, size, nil)
	b.loan = lent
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

// loan is the Go memory behind a borrowed buffer. It goes back to Go when the driver
// has released the buffer and every window on it, and never if a release fails.
//
// NVIDIA's driver locks a borrowed buffer's pages, and uses them for any transfer at
// their addresses, in any context. Were Go to give those addresses other pages while
// the buffer exists, transfers that have nothing to do with it would lose their data.
//
// Its methods do nothing for nil, the loan of a buffer that is not borrowed.
type loan struct {
	address    unsafe.Pointer
	references references // one for each of the driver's objects
	unpin      func()
}

// loans has every *loan that is out as a key. Go panics if it collects a pinner in use.
var loans sync.Map

func lend(address unsafe.Pointer) *loan {
	l := &loan{address: address, unpin: pin(address)}
	loans.Store(l, nil)
	return l
}

func (l *loan) hold() {
	if l != nil {
		l.references.hold()
	}
}

func (l *loan) release() {
	if l != nil && l.references.drop() {
		l.unpin()
		loans.Delete(l)
	}
}

// start returns the memory's address, or 0.
func (l *loan) start() uintptr {
	if l == nil {
		return 0
	}
	return uintptr(l.address)
}

// pin keeps Go memory alive, and in its place, until unpin is called.
func pin(host unsafe.Pointer) (unpin func()) {
	pinner := new(runtime.Pinner)
	pinner.Pin(host)
	return pinner.Unpin
}
