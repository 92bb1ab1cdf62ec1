package cl

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Borrow makes a buffer of values themselves. A CPU device works on them in
// place; another device may keep a copy. Read them only after [Buffer.Sync], and
// change them only within [Buffer.Map], until the buffer is closed and its
// commands have ended. OpenCL does not define what happens if two buffers of the
// same memory are in use at once: for values that others may borrow, see [BorrowInput].
func Borrow[T Element](dev *Device, values []T) (*Buffer[T], error) {
	l, _ := lend(values)
	return borrow(dev, values, l)
}

// BorrowInput is [Borrow] for values that commands only read, and that many goroutines
// may therefore share. While any of them are in another buffer, it borrows a copy.
func BorrowInput[T Element](dev *Device, values []T) (*Buffer[T], error) {
	l, alone := lend(values)
	if alone {
		return borrow(dev, values, l)
	}
	l.end()
	if err := hostmem.Check(float64(len(values) * sizeOf[T]())); err != nil {
		return nil, fmt.Errorf("cl: borrow: %w: %w", ErrOutOfMemory, err)
	}
	return Borrow(dev, slices.Clone(values))
}

// borrow takes over l, the loan of values.
func borrow[T Element](dev *Device, values []T, l *loan) (_ *Buffer[T], err error) {
	defer func() {
		if err != nil || len(values) == 0 {
			l.end()
		}
	}()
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
	dev.api.OnDestroy(handle, unpin)
	b := dev.newBlock(handle, size, nil)
	b.loan, b.afterFree = address, l.end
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

// A loan is the addresses of a borrowed buffer, until it and its commands are gone.
type loan struct{ start, limit uintptr }

// loans are those of all devices.
var loans struct {
	sync.Mutex
	open []*loan
}

// lend opens a loan, and reports whether it overlaps no other.
func lend[T Element](values []T) (l *loan, alone bool) {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(values)))
	l = &loan{start, start + uintptr(len(values)*sizeOf[T]())}
	loans.Lock()
	defer loans.Unlock()
	alone = !slices.ContainsFunc(loans.open, func(other *loan) bool { return l.start < other.limit && other.start < l.limit })
	loans.open = append(loans.open, l)
	return l, alone
}

func (l *loan) end() {
	loans.Lock()
	defer loans.Unlock()
	loans.open = slices.DeleteFunc(loans.open, func(other *loan) bool { return other == l })
}

// pin keeps Go memory alive, and in its place, until unpin is called.
func pin(host unsafe.Pointer) (unpin func()) {
	pinner := new(runtime.Pinner)
	pinner.Pin(host)
	return pinner.Unpin
}
