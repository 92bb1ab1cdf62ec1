package dtype

import (
	"math"
	"reflect"
	"unsafe"
)

// Number is any number whose size is the same on every platform.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// SizeOf returns the bytes in a T.
func SizeOf[T Number]() int { return int(unsafe.Sizeof(T(0))) }

// Cast returns the memory of values as a slice of another type. The caller sees to
// it that they are aligned for that type. What Go allocates is aligned for any
// number that divides its size.
func Cast[To, From Number](values []From) []To {
	n := uintptr(len(values)) * unsafe.Sizeof(From(0)) / unsafe.Sizeof(To(0))
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), n)
}

// Bytes returns the memory of values, in which even NaNs can be compared.
func Bytes[T Number](values []T) []byte { return Cast[byte](values) }

// Memory returns the Type and the memory of a slice whose type is known only at run time.
func Memory(values any) (Type, []byte) {
	slice := reflect.ValueOf(values)
	t := fromGo(slice.Type().Elem())
	return t, unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*t.Size())
}

// Slice is the inverse of [Memory]: it returns data as a slice of t, aligned as for [Cast].
func (t Type) Slice(data []byte) any {
	return reflect.SliceAt(table[t].inGo, unsafe.Pointer(unsafe.SliceData(data)), len(data)/t.Size()).Interface()
}

// Poison returns a value that shows where nothing was written: NaN, or for an
// integer the byte 0xA5 repeated.
func Poison[T Number]() T {
	if one := T(1); one/2 != 0 {
		return T(math.NaN())
	}
	pattern := uint64(0xA5A5A5A5A5A5A5A5)
	return T(pattern)
}
