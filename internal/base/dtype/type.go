package dtype

import (
	"math"
	"reflect"
	"slices"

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
	Complex64 // only package nd computes with it
)

// Class is the kind of value that a type holds, whatever its size.
type Class int

// The classes.
const (
	Boolean Class = iota + 1
	Signed
	Unsigned
	Float
	Complex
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

	Complex64: {"complex64", "float2", "c8", 8, Complex, reflect.TypeFor[complex64]()},
}

// All yields every type but Complex64, in the order of the constants.
func All(yield func(Type) bool) {
	for t := Type(1); t < Complex64; t++ {
		if !yield(t) {
			return
		}
	}
}

// Of returns the Type of T, or none. float16.Float16 is Half, and any other defined
// type is its underlying one. It does not allocate.
func Of[T any]() Type { return fromGo(reflect.TypeFor[T]()) }

// OfKind returns the Type of Go's numbers of a kind, or none.
func OfKind(kind reflect.Kind) Type { return byKind[kind] }

func fromGo(t reflect.Type) Type {
	switch t {
	case table[Half].inGo:
		return Half
	case table[Complex64].inGo:
		return Complex64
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

// Range returns the least and the greatest value of a type, as near as a float64 can.
func (t Type) Range() (least, most float64) {
	switch values := math.Ldexp(1, 8*t.Size()); t.Class() {
	case Boolean:
		return 0, 1
	case Signed:
		return -values / 2, values/2 - 1
	case Unsigned:
		return 0, values - 1
	default:
		return math.Inf(-1), math.Inf(1)
	}
}

// ForImages holds the type of each imageops.Depth, at that index.
var ForImages = []Type{0, Uint8, Uint16, Float32, Int16, Int32, Uint32}

// Depth returns the number of the imageops.Depth with this type, or -1.
func (t Type) Depth() int { return slices.Index(ForImages, t) }

// FullScale returns the stored sample that a stage sees as 1. Unsigned 8- and 16-bit samples
// mean 0…1, and all others mean what is stored.
func (t Type) FullScale() float32 {
	switch t {
	case Uint8:
		return math.MaxUint8
	case Uint16:
		return math.MaxUint16
	default:
		return 1
	}
}

// IsCounts reports whether the type is an integer one whose samples mean what is stored.
func (t Type) IsCounts() bool { return !t.IsFloat() && t.FullScale() == 1 }
