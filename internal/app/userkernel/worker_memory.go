package userkernel

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"reflect"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// goType is what needs a scalar's type in Go.
type goType struct {
	reflect.Type
	local func(n int) cl.LocalMemory
	view  func(*cl.Buffer[byte]) (cl.Memory, error)
}

func goTypeOf[T cl.Element]() goType {
	return goType{reflect.TypeFor[T](), cl.Local[T], func(b *cl.Buffer[byte]) (cl.Memory, error) { return cl.Reinterpret[T](b) }}
}

var goTypes = map[scalar]goType{
	charType: goTypeOf[int8](), ucharType: goTypeOf[uint8](), shortType: goTypeOf[int16](), ushortType: goTypeOf[uint16](),
	intType: goTypeOf[int32](), uintType: goTypeOf[uint32](), longType: goTypeOf[int64](), ulongType: goTypeOf[uint64](),
	halfType: goTypeOf[uint16](), floatType: goTypeOf[float32](), doubleType: goTypeOf[float64](),
}

// memory is a buffer or an image on the device.
type memory struct {
	value       cl.Memory // the kernel's argument
	size        int
	write, read func(context.Context, []byte) error

	// A buffer lies within a larger one, between two copies of a band.
	whole *cl.Buffer[byte]
	band  []byte
}

// bandSize is a multiple of any device's alignment.
const bandSize = 64 << 10

// newBand returns words that are signalling NaNs as floats. A stray read then
// shows in the result, and any arithmetic in place changes the band. Each buffer
// has its own word, so that a copy from one band to another shows too.
func newBand(serial int) []byte {
	return bytes.Repeat(binary.NativeEndian.AppendUint32(nil, 0x7FA5C381+uint32(serial%100)), bandSize/4)
}

func (w *worker) newBuffer(ctx context.Context, a argument, space cl.Space, serial int) (*memory, error) {
	dev, m := w.dev, &memory{size: len(a.Data)}
	// Bands would hide a stray access from Oclgrind, which does better without them.
	if space == cl.GlobalSpace && !w.checked && int64(m.size+2*bandSize) <= w.Device.MaxBuffer {
		m.band = newBand(serial)
	}
	var err error
	if m.whole, err = cl.Alloc[byte](ctx, dev, m.size+2*len(m.band)); err != nil {
		return nil, err
	}
	inner, err := m.whole.Slice(len(m.band), m.size)
	if err != nil {
		return nil, err
	}
	m.write = func(ctx context.Context, data []byte) error { return inner.Write(ctx, dev.Queue(), data) }
	m.read = func(ctx context.Context, data []byte) error { return inner.Download(ctx, dev.Queue(), data) }
	m.value, err = goTypes[a.Scalar].view(inner)
	return m, err
}

var imageMakers = map[scalar]func(context.Context, *cl.Device, argument) (*memory, error){
	ucharType: newImage[uint8], ushortType: newImage[uint16], floatType: newImage[float32],
}

func newImage[T cl.Sample](ctx context.Context, dev *cl.Device, a argument) (*memory, error) {
	image, err := cl.NewImage[T](ctx, dev, a.Width, a.Height, 4)
	return &memory{
		value: image, size: len(a.Data),
		write: func(ctx context.Context, data []byte) error {
			return image.Write(ctx, dev.Queue(), dtype.Cast[T](data))
		},
		read: func(ctx context.Context, data []byte) error {
			return image.Download(ctx, dev.Queue(), dtype.Cast[T](data))
		},
	}, err
}

func (m *memory) reset(ctx context.Context, data []byte) error {
	if m.band != nil {
		q := m.whole.Device().Queue()
		if err := errors.Join(m.whole.WriteAt(ctx, q, 0, m.band), m.whole.WriteAt(ctx, q, bandSize+m.size, m.band)); err != nil {
			return err
		}
	}
	return m.write(ctx, data)
}

func (m *memory) download(ctx context.Context) ([]byte, error) {
	data := make([]byte, m.size)
	return data, m.read(ctx, data)
}

// findStray returns the changed byte of the bands that is nearest to the buffer,
// counted from the buffer's start.
func (m *memory) findStray(ctx context.Context) (at int, found bool, err error) {
	if m.band == nil {
		return 0, false, nil
	}
	q, before, after := m.whole.Device().Queue(), make([]byte, bandSize), make([]byte, bandSize)
	if err := errors.Join(m.whole.DownloadAt(ctx, q, 0, before), m.whole.DownloadAt(ctx, q, bandSize+m.size, after)); err != nil {
		return 0, false, err
	}
	for i := range bandSize {
		if after[i] != m.band[i] {
			return m.size + i, true, nil
		}
		if back := bandSize - 1 - i; before[back] != m.band[back] {
			return -1 - i, true, nil
		}
	}
	return 0, false, nil
}
