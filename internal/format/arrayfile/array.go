package arrayfile

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"
)

// Type is the type of an array's elements. The zero Type is none.
type Type int

// The types that arrays are read as.
const (
	Uint8 Type = iota + 1
	Int32
	Uint32
	Int64
	Half
	Float32
	Float64
)

var typeNames = []string{0: "none", Uint8: "uint8", Int32: "int32", Uint32: "uint32", Int64: "int64", Half: "half", Float32: "float32", Float64: "float64"}

// String returns the name that [ParseType] reads.
func (t Type) String() string { return typeNames[t] }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= Half }

// ParseType reads a type's name. It knows half as float16 too.
func ParseType(name string) (Type, error) {
	known := strings.Replace(strings.ToLower(strings.TrimSpace(name)), "float16", "half", 1)
	if i := slices.Index(typeNames, known); i > 0 {
		return Type(i), nil
	}
	return 0, fmt.Errorf("unknown type %q: the types are %s", name, strings.Join(typeNames[1:], ", "))
}

// Format is a kind of array file.
type Format int

// The formats. Text that is read is TSV if tabs separate it, and else CSV.
const (
	NPY Format = iota + 1
	CSV
	TSV
)

// String returns the format's usual extension, without the dot.
func (f Format) String() string { return [...]string{0: "none", NPY: "npy", CSV: "csv", TSV: "tsv"}[f] }

// Array is an array of any number of dimensions.
type Array struct {
	// Shape is the length of each side: none for a single number, and for text
	// always rows and columns.
	Shape []int
	// Values is a slice of one of the types, with float16.Float16 for Half. The
	// last index varies fastest.
	Values any
	// Format is what the array was read from.
	Format Format
}

// Type returns the type of the elements.
func (a *Array) Type() Type {
	switch a.Values.(type) {
	case []uint8:
		return Uint8
	case []int32:
		return Int32
	case []uint32:
		return Uint32
	case []int64:
		return Int64
	case []float16.Float16:
		return Half
	case []float32:
		return Float32
	case []float64:
		return Float64
	}
	return 0
}

// Len returns the number of elements.
func (a *Array) Len() int { return reflect.ValueOf(a.Values).Len() }

// String describes the array, as in "3 × 4 float32".
func (a *Array) String() string { return shapeString(a.Shape) + " " + a.Type().String() }

func shapeString(shape []int) string {
	if len(shape) == 0 {
		return "a single"
	}
	sides := make([]string, len(shape))
	for i, side := range shape {
		sides[i] = strconv.Itoa(side)
	}
	return strings.Join(sides, " × ")
}
