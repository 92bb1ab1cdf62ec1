package cl

import (
	"context"
	_ "embed"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Fill queues the setting of every element to value.
func (b *Buffer[T]) Fill(q *Queue, value T) (*Event, error) {
	const op = "fill"
	v := b.memory()
	if err := q.enterWith(op, "buffer", v); err != nil {
		return nil, err
	}
	defer q.leaveWith(v)
	if v.size > 0 && int64(v.offset)+int64(v.size) > fillReach(q.dev.info) {
		return b.fillByKernel(q, value)
	}
	pattern := unsafe.Slice((*byte)(unsafe.Pointer(&value)), sizeOf[T]())
	return q.inPieces(v.size, func(offset, size int) (*Event, error) {
		return q.submit(&Event{op: op, bytes: size, blocks: []*block{v.block}}, unlessEmpty(size, func(c driver.Command) (driver.Handle, error) {
			return c.Fill(v.block.handle, offset, size, pattern)
		}))
	})
}

//go:embed fill.cl
var fillSource string

func (b *Buffer[T]) fillByKernel(q *Queue, value T) (*Event, error) {
	switch sizeOf[T]() {
	case 1:
		return fillAs[uint8](b, q, "uchar", value)
	case 2:
		return fillAs[uint16](b, q, "ushort", value)
	case 4:
		return fillAs[uint32](b, q, "uint", value)
	}
	return fillAs[uint64](b, q, "ulong", value)
}

// fillAs fills b with the bits of value. U has the size of T, and name is its name in OpenCL C.
func fillAs[U, T Element](b *Buffer[T], q *Queue, name string, value T) (*Event, error) {
	elements, err := Reinterpret[U](b)
	if err != nil {
		return nil, err
	}
	defer elements.Close()
	program, err := q.dev.Build(context.Background(), fillSource, WithFileName("fill.cl"), WithDefine("T", name))
	if err != nil {
		return nil, err
	}
	// A multiple of 256 work-items lets the driver choose full work-groups.
	items := min((b.Len()+255)&^255, 1<<20)
	each := sizeOf[T]()
	return q.inPieces(b.Len()*each, func(offset, size int) (*Event, error) {
		return program.Launch(q, "fill", Range1D(items), elements, offset/each, (offset+size)/each, *(*U)(unsafe.Pointer(&value)))
	})
}
