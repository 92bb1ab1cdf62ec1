package cl

import (
	"context"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Element is a type that a buffer can hold. Halves are kept in a uint16.
type Element interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

func sizeOf[T Element]() int {
	var element T
	return int(unsafe.Sizeof(element))
}

// Buffer is an array in a device's memory. It lives until it, or its device, is
// closed: the garbage collector never frees it.
type Buffer[T Element] struct{ view *view }

func newBuffer[T Element](l *lease, size int) *Buffer[T] {
	return &Buffer[T]{&view{lease: l, size: size}}
}

// Alloc makes a buffer of n elements, which may be none. Their values are
// undefined.
func Alloc[T Element](ctx context.Context, dev *Device, n int) (*Buffer[T], error) {
	const op = "allocate"
	if err := dev.begin(ctx, op); err != nil {
		return nil, err
	}
	defer dev.gate.leave()
	size, err := dev.checkSize(op, n, sizeOf[T]())
	if err != nil {
		return nil, err
	}
	l, err := dev.leaseBuffer(ctx, op, 0, size)
	if err != nil {
		return nil, err
	}
	return newBuffer[T](l, size), nil
}

// Upload makes a buffer that holds a copy of values.
func Upload[T Element](ctx context.Context, q *Queue, values []T) (*Buffer[T], error) {
	if q == nil {
		return nil, badArgument("upload", "the queue is nil")
	}
	b, err := Alloc[T](ctx, q.dev, len(values))
	if err != nil {
		return nil, err
	}
	if err := b.Write(ctx, q, values); err != nil {
		_ = b.Close() // fails only for nil
		return nil, err
	}
	return b, nil
}

// Reinterpret returns b's memory as elements of another type, of which it must
// hold a whole number. The memory lives until both buffers are closed.
func Reinterpret[U, T Element](b *Buffer[T]) (*Buffer[U], error) {
	const op = "reinterpret"
	v, err := b.open(op)
	if err != nil {
		return nil, err
	}
	defer v.leave()
	if v.size%sizeOf[U]() != 0 {
		return nil, badArgument(op, "%d bytes are not a whole number of %d-byte elements", v.size, sizeOf[U]())
	}
	v.references.hold()
	return newBuffer[U](v.lease, v.size), nil
}

// Slice returns n elements from offset on as a buffer of their own. The memory
// lives until both buffers are closed. In bytes, offset must be a multiple of
// [Info.Alignment], which 4096 always is.
//
// Slices that do not overlap may be used in different queues at once. After every
// 256 closed slices of a buffer, Slice waits for its commands, and frees them. On NVIDIA,
// one that a newer slice overlaps keeps its place in the driver until that is freed too.
func (b *Buffer[T]) Slice(offset, n int) (*Buffer[T], error) {
	const op = "slice"
	v, err := b.open(op)
	if err != nil {
		return nil, err
	}
	defer v.leave()
	if err := checkPart(op, offset, n, b.Len()); err != nil {
		return nil, err
	}
	start, size := offset*sizeOf[T](), n*sizeOf[T]()
	if n == 0 || size == v.size {
		v.references.hold()
		return newBuffer[T](v.lease, size), nil
	}
	dev, root := v.block.dev, v.block.root
	if start%dev.info.Alignment != 0 {
		return nil, badArgument(op, "the offset of %d bytes is not a multiple of the device's alignment, %d", start, dev.info.Alignment)
	}
	// OpenCL has no windows on windows, so each is cut from the root.
	window := &lease{offset: v.offset + start, parent: v.lease}
	opened, err := root.openWindow(extent{window.offset, window.offset + size})
	if err != nil {
		return nil, dev.failed(op, err)
	}
	v.references.hold()
	window.block = dev.newBlock(opened.handle, size, root)
	window.block.window = opened
	return newBuffer[T](window, size), nil
}

func checkPart(op string, offset, n, length int) error {
	if offset < 0 || n < 0 || offset > length || n > length-offset {
		return badArgument(op, "%d elements from offset %d do not lie within %d", n, offset, length)
	}
	return nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b.memory() == nil {
		return 0
	}
	return b.view.size / sizeOf[T]()
}

// Device returns the buffer's device.
func (b *Buffer[T]) Device() *Device { return b.memory().device() }

// Overlaps reports whether b and other have any memory in common.
func (b *Buffer[T]) Overlaps(other Memory) bool {
	return other != nil && b.memory().overlaps(other.memory())
}

// Same reports whether b and other are the very same memory, and not empty.
func (b *Buffer[T]) Same(other Memory) bool {
	return b.Overlaps(other) && b.memory().size == other.memory().size && b.memory().start() == other.memory().start()
}

// Close frees the buffer, or gives it back to its pool. It does not wait, and
// commands that are already queued are not harmed.
func (b *Buffer[T]) Close() error { return b.memory().close("buffer") }

// Copy queues the copying of src to dst. They must be equally long, and must not
// overlap.
func Copy[T Element](q *Queue, dst, src *Buffer[T]) (*Event, error) {
	const op = "copy"
	to, from := dst.memory(), src.memory()
	if err := q.enterWith(op, "destination", to); err != nil {
		return nil, err
	}
	defer q.leaveWith(to)
	if err := from.acquire(op, "source", q.dev); err != nil {
		return nil, err
	}
	defer from.release()
	if to.size != from.size {
		return nil, badArgument(op, "the destination has %d elements and the source %d", dst.Len(), src.Len())
	}
	if to.overlaps(from) {
		return nil, badArgument(op, "the destination overlaps the source")
	}
	return q.inPieces(to.size, func(offset, size int) (*Event, error) {
		return q.submit(&Event{op: op, bytes: size, blocks: []*block{to.block, from.block}}, unlessEmpty(size, func(c driver.Command) (driver.Handle, error) {
			return c.Copy(to.block.handle, offset, from.block.handle, offset, size)
		}))
	})
}

// unlessEmpty puts a marker in the place of a command on no data, which OpenCL
// would refuse.
func unlessEmpty(size int, enqueue enqueuer) enqueuer {
	if size == 0 {
		return driver.Command.Marker
	}
	return enqueue
}

func (b *Buffer[T]) memory() *view {
	if b == nil {
		return nil
	}
	return b.view
}

// open keeps the buffer and its device open until the view's leave.
func (b *Buffer[T]) open(op string) (*view, error) {
	v := b.memory()
	return v, v.enter(op, "buffer")
}

func (v *view) enter(op, what string) error {
	if v == nil {
		return badArgument(op, "the %s is nil", what)
	}
	dev := v.block.dev
	if err := dev.enter(op); err != nil {
		return err
	}
	err := v.acquire(op, what, dev)
	if err != nil {
		dev.gate.leave()
	}
	return err
}

func (v *view) leave() {
	v.release()
	v.block.dev.gate.leave()
}

// enterWith keeps the queue, its device and some memory open until leaveWith.
func (q *Queue) enterWith(op, what string, v *view) error {
	if err := q.enter(op); err != nil {
		return err
	}
	err := v.acquire(op, what, q.dev)
	if err != nil {
		q.leave()
	}
	return err
}

func (q *Queue) leaveWith(v *view) {
	v.release()
	q.leave()
}
