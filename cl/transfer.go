package cl

import (
	"cmp"
	"context"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// direction is the way that a transfer goes.
type direction struct {
	op       string
	enqueue  func(c driver.Command, buffer driver.Handle, offset, size int, host unsafe.Pointer) (driver.Handle, error)
	toHost   bool
	blocking bool // the caller waits, and gets no event
}

var (
	toDevice = direction{op: "write", enqueue: driver.Command.Write}
	toHost   = direction{op: "download", enqueue: driver.Command.Read, toHost: true}
)

// Write copies values, which must be as many as the buffer has, to the device.
// It returns when they have arrived. ctx can end the wait for earlier commands,
// but not the copy itself: values are never in use after Write has returned.
//
// To a discrete GPU, all cores copy a large slice through 32 MiB of pinned memory,
// which the device allocates once it has moved 128 MiB.
func (b *Buffer[T]) Write(ctx context.Context, q *Queue, values []T) error {
	return b.transferAll(ctx, q, toDevice, values)
}

// Download waits for the queue's commands and copies the buffer to out, which
// must be as long. As with [Buffer.Write], out is never in use after the call.
func (b *Buffer[T]) Download(ctx context.Context, q *Queue, out []T) error {
	return b.transferAll(ctx, q, toHost, out)
}

// WriteAt is [Buffer.Write] for len(values) elements from offset on.
func (b *Buffer[T]) WriteAt(ctx context.Context, q *Queue, offset int, values []T) error {
	return b.transfer(ctx, q, toDevice, offset, values)
}

// DownloadAt is [Buffer.Download] for len(out) elements from offset on.
func (b *Buffer[T]) DownloadAt(ctx context.Context, q *Queue, offset int, out []T) error {
	return b.transfer(ctx, q, toHost, offset, out)
}

// WriteAsync queues what [Buffer.WriteAt] does. It keeps values alive, but the
// caller must not change them until the event has ended. Some drivers overlap a
// transfer with other work only from [Pinned] memory.
func (b *Buffer[T]) WriteAsync(q *Queue, offset int, values []T) (*Event, error) {
	return b.transferAsync(q, toDevice, offset, values)
}

// DownloadAsync queues what [Buffer.DownloadAt] does. It keeps out alive, but the
// caller must not touch it until the event has ended.
func (b *Buffer[T]) DownloadAsync(q *Queue, offset int, out []T) (*Event, error) {
	return b.transferAsync(q, toHost, offset, out)
}

func (b *Buffer[T]) transferAll(ctx context.Context, q *Queue, way direction, host []T) error {
	if b.memory() != nil && len(host) != b.Len() {
		return badArgument(way.op, "the slice has %d elements and the buffer %d", len(host), b.Len())
	}
	return b.transfer(ctx, q, way, 0, host)
}

func (b *Buffer[T]) transfer(ctx context.Context, q *Queue, way direction, offset int, host []T) error {
	v := b.memory()
	if err := q.enterWith(way.op, "buffer", v); err != nil {
		return err
	}
	defer q.leaveWith(v)
	if err := checkPart(way.op, offset, len(host), b.Len()); err != nil {
		return err
	}
	if err := q.awaitTurn(ctx, way.op, v.block); err != nil {
		return err
	}
	way.blocking = true
	if bytes := dtype.Bytes(host); q.dev.stages(bytes) {
		return q.stage(v, way, offset*sizeOf[T](), bytes)
	}
	return complete(q.submitTransfer(v, way, offset*sizeOf[T](), dtype.Bytes(host), nil))
}

func (b *Buffer[T]) transferAsync(q *Queue, way direction, offset int, host []T) (*Event, error) {
	v := b.memory()
	if err := q.enterWith(way.op, "buffer", v); err != nil {
		return nil, err
	}
	defer q.leaveWith(v)
	if err := checkPart(way.op, offset, len(host), b.Len()); err != nil {
		return nil, err
	}
	return q.submitTransfer(v, way, offset*sizeOf[T](), dtype.Bytes(host), nil)
}

// submitTransfer queues a copy at an offset in bytes. It keeps host alive, through owner if that is not nil.
func (q *Queue) submitTransfer(v *view, way direction, offset int, host []byte, owner *block) (*Event, error) {
	address, size := unsafe.Pointer(unsafe.SliceData(host)), len(host)
	e := &Event{op: way.op, private: way.blocking, bytes: size, blocks: []*block{v.block}}
	if owner != nil {
		e.blocks = append(e.blocks, owner)
	} else if size > 0 {
		e.cleanUp = pin(address)
	}
	return q.submit(e, unlessEmpty(size, func(c driver.Command) (driver.Handle, error) {
		return way.enqueue(c, v.block.handle, offset, size, address)
	}))
}

// awaitTurn waits for all that a new command on b would have to wait for. A call
// that lends host memory to the driver does its long waiting here, where it can
// still give up.
func (q *Queue) awaitTurn(ctx context.Context, op string, b *block) error {
	if err := checkContext(ctx, op); err != nil {
		return err
	}
	for _, e := range b.appendInherited(nil) {
		if err := e.wait(ctx); err != nil && ctx.Err() != nil {
			return err
		}
	}
	return q.drain(ctx)
}

// complete sees a submitted command through, whatever happens to the caller's
// context.
func complete(e *Event, err error) error {
	if err != nil {
		return err
	}
	return e.wait(context.Background())
}

// Access says what the host does with mapped memory.
type Access int

// The kinds of access.
const (
	ReadOnly  Access = iota + 1
	WriteOnly        // the old values are undefined, so every one must be set
	ReadWrite
)

// Map waits for the queue's commands and calls use with the buffer's elements in
// the host's address space. On a device with unified memory nothing is copied.
//
// The slice is valid only until use returns. Meanwhile no command may touch the
// buffer, and use must not close the queue or the device, which would wait for it.
func (b *Buffer[T]) Map(ctx context.Context, q *Queue, access Access, use func(values []T) error) (err error) {
	const op = "map"
	v := b.memory()
	if err := q.enterWith(op, "buffer", v); err != nil {
		return err
	}
	defer q.leaveWith(v)
	if access < ReadOnly || access > ReadWrite {
		return badArgument(op, "the access %d is unknown", access)
	}
	if use == nil {
		return badArgument(op, "the function is nil")
	}
	if err := q.awaitTurn(ctx, op, v.block); err != nil {
		return err
	}
	if v.size == 0 {
		return use(nil)
	}
	flags := [...]uintptr{ReadOnly: driver.MapRead, WriteOnly: driver.MapInvalidate, ReadWrite: driver.MapRead | driver.MapWrite}[access]
	var address unsafe.Pointer
	mapped, err := q.submit(&Event{op: op, private: true, blocks: []*block{v.block}}, func(c driver.Command) (event driver.Handle, err error) {
		address, event, err = c.Map(v.block.handle, flags, 0, v.size)
		return event, err
	})
	if address != nil {
		defer func() { // also if use panics
			err = cmp.Or(err, complete(q.submit(&Event{op: "unmap", private: true, blocks: []*block{v.block}}, func(c driver.Command) (driver.Handle, error) {
				return c.Unmap(v.block.handle, address)
			})))
		}()
	}
	if err := complete(mapped, err); err != nil {
		return err
	}
	return use(unsafe.Slice((*T)(address), b.Len()))
}
