package userkernel

import (
	"context"
	"math"
	"reflect"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/guard"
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

var goTypes = map[dtype.Type]goType{
	dtype.Int8: goTypeOf[int8](), dtype.Uint8: goTypeOf[uint8](), dtype.Int16: goTypeOf[int16](), dtype.Uint16: goTypeOf[uint16](),
	dtype.Int32: goTypeOf[int32](), dtype.Uint32: goTypeOf[uint32](), dtype.Int64: goTypeOf[int64](), dtype.Uint64: goTypeOf[uint64](),
	dtype.Half: goTypeOf[uint16](), dtype.Float32: goTypeOf[float32](), dtype.Float64: goTypeOf[float64](),
}

// memory is a buffer or an image on the device.
type memory struct {
	value       cl.Memory // the kernel's argument
	size        int
	write, read func(context.Context, []byte) error
	guarded     *guard.Buffer[byte] // nil for an image
}

// bandBytes returns the size of a buffer's guard bands. A kernel that indexes by its global
// id reaches further under an offset, and within a limit so do the bands.
func (w *worker) bandBytes(r *launchRequest, param int) int {
	const widest = 64 << 20
	if w.Kernel.Params[param].Space != cl.GlobalSpace || w.checked {
		return 0
	}
	further, stride := 0.0, float64(w.Elements[param].size())
	for i, start := range r.Offset {
		further, stride = further+float64(start)*stride, stride*(float64(start)+float64(r.Global[i]))
	}
	room := (w.Device.MaxBuffer - int64(len(r.Arguments[param].Data))) / 2
	return int(max(0, min(2*guard.BandBytes-1+further, widest, float64(room)))) / guard.BandBytes * guard.BandBytes
}

func (w *worker) newBuffer(ctx context.Context, r *launchRequest, param int) (m *memory, err error) {
	a := r.Arguments[param]
	m = &memory{size: len(a.Data)}
	if m.guarded, err = guard.Alloc[byte](ctx, w.dev, m.size, w.bandBytes(r, param), param); err != nil {
		return nil, err
	}
	if w.Elements[param].hasDoubles() {
		m.guarded.HoldDoubles()
	}
	inner, q := m.guarded.Inner, w.dev.Queue()
	m.write = func(ctx context.Context, data []byte) error {
		if err := m.guarded.WriteBands(ctx, q); err != nil {
			return err
		}
		return inner.Write(ctx, q, data)
	}
	m.read = func(ctx context.Context, data []byte) error { return inner.Download(ctx, q, data) }
	m.value, err = goTypes[a.Scalar].view(inner)
	return m, err
}

var imageMakers = map[dtype.Type]func(context.Context, *cl.Device, argument) (*memory, error){
	dtype.Uint8: newImage[uint8], dtype.Uint16: newImage[uint16], dtype.Uint32: newImage[uint32],
	dtype.Int8: newImage[int8], dtype.Int16: newImage[int16], dtype.Int32: newImage[int32], dtype.Float32: newImage[float32],
}

func newImage[T cl.Sample](ctx context.Context, dev *cl.Device, a argument) (*memory, error) {
	image, err := cl.AllocImage[T](ctx, dev, a.Image)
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

func (m *memory) download(ctx context.Context) ([]byte, error) {
	data := make([]byte, m.size)
	return data, m.read(ctx, data)
}

// findStray returns the changed byte of the bands that is nearest to the buffer,
// counted from the buffer's start.
func (m *memory) findStray(ctx context.Context) (at int, found bool, err error) {
	if m.guarded == nil {
		return 0, false, nil
	}
	strays, err := m.guarded.Strays(ctx, m.guarded.Inner.Device().Queue())
	nearest := math.MaxInt
	for _, stray := range strays {
		if distance := max(-1-stray.Index, stray.Index-m.size); distance <= nearest {
			at, nearest = stray.Index, distance
		}
	}
	return at, len(strays) > 0, err
}
