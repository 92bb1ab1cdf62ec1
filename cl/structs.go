package cl

import (
	"context"
	"reflect"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/layout"
)

// Structs is an array of structs in a device's memory, for a pointer to a struct.
// T is made of numbers of a fixed size, and of arrays and structs of those.
//
// [Program.Launch] refuses it unless T has the size of the kernel's struct, and a field
// of the right type wherever the device's compiler has put a member. The error gives
// the device's offsets. Go aligns an array as it does one element, so a vector often
// needs padding:
//
//	typedef struct {    type Body struct {
//	    int id;             ID int32
//	                        _  [12]byte
//	    float3 place;       Place [3]float32
//	                        _     float32
//	} Body;             }
//
// A packed struct that Go cannot lay out goes in a [Buffer] of bytes, which is not checked.
type Structs[T any] struct{ bytes *Buffer[byte] }

// AllocStructs makes an array of n structs, whose values are undefined.
func AllocStructs[T any](ctx context.Context, dev *Device, n int) (*Structs[T], error) {
	const op = "allocate"
	t := reflect.TypeFor[T]()
	if !isPlainData(t) {
		return nil, badArgument(op, "%v is not made of numbers of a fixed size, such as int32 and float32", t)
	}
	if err := dev.begin(ctx, op); err != nil {
		return nil, err
	}
	size, err := dev.checkSize(op, n, int(t.Size()))
	if dev.gate.leave(); err != nil {
		return nil, err
	}
	bytes, err := Alloc[byte](ctx, dev, size)
	if err != nil {
		return nil, err
	}
	return &Structs[T]{bytes}, nil
}

// UploadStructs makes an array that holds a copy of values.
func UploadStructs[T any](ctx context.Context, q *Queue, values []T) (*Structs[T], error) {
	if q == nil {
		return nil, badArgument("upload", "the queue is nil")
	}
	s, err := AllocStructs[T](ctx, q.dev, len(values))
	if err != nil {
		return nil, err
	}
	if err := s.Write(ctx, q, values); err != nil {
		_ = s.Close() // fails only for nil
		return nil, err
	}
	return s, nil
}

// LocalStructs is [Local] for n structs.
func LocalStructs[T any](n int) LocalMemory { return LocalMemory{reflect.TypeFor[T](), n} }

// Len returns the number of structs.
func (s *Structs[T]) Len() int { return s.buffer().Len() / max(1, int(reflect.TypeFor[T]().Size())) }

// Device returns the array's device.
func (s *Structs[T]) Device() *Device { return s.buffer().Device() }

// Close frees the array, as [Buffer.Close] does.
func (s *Structs[T]) Close() error { return s.buffer().Close() }

// Write replaces all the structs, as [Buffer.Write] does.
func (s *Structs[T]) Write(ctx context.Context, q *Queue, values []T) error {
	return s.transfer(ctx, q, "write", values, s.buffer().Write)
}

// Download copies all the structs to out, as [Buffer.Download] does.
func (s *Structs[T]) Download(ctx context.Context, q *Queue, out []T) error {
	return s.transfer(ctx, q, "download", out, s.buffer().Download)
}

func (s *Structs[T]) transfer(ctx context.Context, q *Queue, op string, host []T, move func(context.Context, *Queue, []byte) error) error {
	if s.buffer() != nil && len(host) != s.Len() {
		return badArgument(op, "the slice has %d structs and the buffer %d", len(host), s.Len())
	}
	return move(ctx, q, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(host))), len(host)*int(reflect.TypeFor[T]().Size())))
}

func (s *Structs[T]) buffer() *Buffer[byte] {
	if s == nil {
		return nil
	}
	return s.bytes
}

func (s *Structs[T]) memory() *view { return s.buffer().memory() }

func (*Structs[T]) elementType() reflect.Type { return reflect.TypeFor[T]() }

// isPlainData reports whether t is made of numbers of a fixed size alone.
func isPlainData(t reflect.Type) bool { return t.Size() > 0 && layout.Of(t) != nil }
