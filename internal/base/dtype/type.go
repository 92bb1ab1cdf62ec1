package dtype

import (
	"reflect"

	"github.com/x448/float16"
)

// Type is the type of an array's elements. The zero Type is none.
type Type int

// The types. Each has a row in the table below.
const (
	Bool Type = iota + 1
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Half
	Float32
	Float64
)

// Class is the kind of value that a type holds, whatever its size.
type Class int

// The classes.
const (
	Boolean Class = iota + 1
	Signed
	Unsigned
	Float
)

var table = [...]struct {
	name, openCL, npy string
	size              int
	class             Class
	inGo              reflect.Type
}{
	0:       {name: "none"},
	Bool:    {"bool", "uchar", "b1", 1, Boolean, reflect.TypeFor[bool]()}, // OpenCL C's bool has no fixed size
	Int8:    {"int8", "char", "i1", 1, Signed, reflect.TypeFor[int8]()},
	Uint8:   {"uint8", "uchar", "u1", 1, Unsigned, reflect.TypeFor[uint8]()},
	Int16:   {"int16", "short", "i2", 2, Signed, reflect.TypeFor[int16]()},
	Uint16:  {"uint16", "ushort", "u2", 2, Unsigned, reflect.TypeFor[uint16]()},
	Int32:   {"int32", "int", "i4", 4, Signed, reflect.TypeFor[int32]()},
	Uint32:  {"uint32", "uint", "u4", 4, Unsigned, reflect.TypeFor[uint32]()},
	Int64:   {"int64", "long", "i8", 8, Signed, reflect.TypeFor[int64]()},
	Uint64:  {"uint64", "ulong", "u8", 8, Unsigned, reflect.TypeFor[uint64]()},
	Half:    {"half", "half", "f2", 2, Float, reflect.TypeFor[float16.Float16]()},
	Float32: {"float32", "float", "f4", 4, Float, reflect.TypeFor[float32]()},
	Float64: {"float64", "double", "f8", 8, Float, reflect.TypeFor[float64]()},
}

// All yields every type, in the order of the constants.
func All(yield func(Type) bool) {
	for t := Type(1); int(t) < len(table); t++ {
		if !yield(t) {
			return
		}
	}
}

// Of returns the Type of T, or none. float16.Float16 is Half, and any other defined
// type is its underlying one. It does not allocate.
func Of[T any]() Type { return fromGo(reflect.TypeFor[T]()) }

func fromGo(t reflect.Type) Type {
	if t == table[Half].inGo {
		return Half
	}
	return byKind[t.Kind()]
}

var byKind = func() (types [reflect.UnsafePointer + 1]Type) {
	for t := range All {
		if t != Half {
			types[table[t].inGo.Kind()] = t
		}
	}
	return types
}()

// String returns the type's name in Go and in NumPy, such as "float32".
func (t Type) String() string { return table[t].name }

// MarshalText makes JSON give the name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// OpenCL returns the type's name in OpenCL C, such as "float".
func (t Type) OpenCL() string { return table[t].openCL }

// NPY returns the type's code in a .npy file, without the byte order, such as "f4".
func (t Type) NPY() string { return table[t].npy }

// Size returns the bytes in one element.
func (t Type) Size() int { return table[t].size }

// Class returns the kind of value that the type holds.
func (t Type) Class() Class { return table[t].class }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t.Class() == Float }
