package expr

import (
	"context"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// Memory holds elements, in Go or on a device.
type Memory struct {
	Host []byte // see [Slice]
	// Buffer is a *cl.Buffer of the elements' type. Bools are uint8, 0 or 1, and a
	// complex64 is two float32.
	Buffer cl.Memory
}

// Slice returns a slice's memory as elements of another type.
func Slice[To, From any](values []From) []To {
	var to To
	var from From
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// Allocate returns n elements with undefined values: in Go if q is nil, and otherwise from
// the device's pool.
func Allocate(ctx context.Context, q *cl.Queue, t dtype.Type, n int) (m Memory, err error) {
	if q != nil {
		m.Buffer, err = buffers[t].get(ctx, q, n*t.Size())
		return m, err
	}
	bytes := float64(n) * float64(t.Size())
	if bytes > 64<<20 { // asking the system takes longer than a small array does
		if err := hostmem.Check(bytes); err != nil {
			return m, err
		}
	}
	return Memory{Host: hostmem.Uncleared(n * t.Size())}, nil
}

// Write copies bytes to the start of the memory.
func (m Memory) Write(ctx context.Context, q *cl.Queue, t dtype.Type, from []byte) error {
	if m.Buffer == nil || len(from) == 0 {
		copy(m.Host, from)
		return nil
	}
	return buffers[t].write(ctx, q, m.Buffer, from)
}

// Read fills to with the elements from offset on.
func (m Memory) Read(ctx context.Context, q *cl.Queue, t dtype.Type, offset int, to []byte) error {
	if m.Buffer == nil {
		copy(to, m.Host[offset*t.Size():])
		return ctx.Err()
	}
	return buffers[t].read(ctx, q, m.Buffer, offset*t.Size(), to)
}

// buffers leads from a type that is known at run time to cl's generic functions.
var buffers = [...]interface {
	get(ctx context.Context, q *cl.Queue, bytes int) (cl.Memory, error)
	write(ctx context.Context, q *cl.Queue, b cl.Memory, from []byte) error
	read(ctx context.Context, q *cl.Queue, b cl.Memory, offset int, to []byte) error
}{
	dtype.Bool: bufferOf[uint8]{}, dtype.Uint8: bufferOf[uint8]{}, dtype.Int32: bufferOf[int32]{}, dtype.Uint32: bufferOf[uint32]{},
	dtype.Int64: bufferOf[int64]{}, dtype.Float32: bufferOf[float32]{}, dtype.Float64: bufferOf[float64]{}, dtype.Complex64: bufferOf[float32]{},
}

// Holds reports whether arrays can have elements of that type.
func Holds(t dtype.Type) bool { return buffers[t] != nil }

type bufferOf[T cl.Element] struct{}

func (bufferOf[T]) get(ctx context.Context, q *cl.Queue, bytes int) (cl.Memory, error) {
	return cl.Get[T](ctx, q.Device().Pool(), q, bytes/dtype.SizeOf[T]())
}

func (bufferOf[T]) write(ctx context.Context, q *cl.Queue, b cl.Memory, from []byte) error {
	return b.(*cl.Buffer[T]).WriteAt(ctx, q, 0, Slice[T](from))
}

func (bufferOf[T]) read(ctx context.Context, q *cl.Queue, b cl.Memory, offset int, to []byte) error {
	return b.(*cl.Buffer[T]).DownloadAt(ctx, q, offset/dtype.SizeOf[T](), Slice[T](to))
}
