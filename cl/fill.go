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
	v, pattern := b.memory(), unsafe.Slice((*byte)(unsafe.Pointer(&value)), sizeOf[T]())
	if v != nil && int64(v.offset)+int64(v.size) > fillReach(v.device().Info()) {
		return b.fillByKernel(q, pattern)
	}
	if err := q.enterWith(op, "buffer", v); err != nil {
		return nil, err
	}
	defer q.leaveWith(v)
	return q.submit(&Event{op: op, bytes: v.size, blocks: []*block{v.block}}, unlessEmpty(v.size, func(c driver.Command) (driver.Handle, error) {
		return c.Fill(v.block.root.handle, v.offset, v.size, pattern)
	}))
}

//go:embed fill.cl
var fillSource string

func (b *Buffer[T]) fillByKernel(q *Queue, pattern []byte) (*Event, error) {
	bytes, err := Reinterpret[byte](b)
	if err != nil {
		return nil, err
	}
	defer bytes.Close()
	program, err := b.Device().Build(context.Background(), fillSource, WithFileName("fill.cl"))
	if err != nil {
		return nil, err
	}
	var eight [8]byte
	for i := range eight {
		eight[i] = pattern[i%len(pattern)]
	}
	return program.Launch(q, "fill", Range1D(1<<20), bytes, bytes.Len(), eight)
}
