// Package arrayfile holds the array that the commands read and write, and chooses
// between its formats: .npy, and CSV or TSV.
package arrayfile

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/format/phrase"
	"github.com/clkit-go/clkit/internal/format/table"
)

// Types are those that arrays are read as.
var Types = []dtype.Type{dtype.Uint8, dtype.Int32, dtype.Uint32, dtype.Int64, dtype.Half, dtype.Float32, dtype.Float64}

// widened gives the type that a .npy file of any other is read as.
var widened = map[dtype.Type]dtype.Type{
	dtype.Bool: dtype.Uint8, dtype.Int8: dtype.Int32, dtype.Int16: dtype.Int32, dtype.Uint16: dtype.Int32, dtype.Uint64: dtype.Int64,
}

// ParseType returns the one of [Types] with that name, or none. It knows half as float16 too.
func ParseType(name string) dtype.Type {
	name = strings.Replace(strings.ToLower(strings.TrimSpace(name)), "float16", "half", 1)
	for _, t := range Types {
		if t.String() == name {
			return t
		}
	}
	return 0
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

// Formats holds the formats by name or extension.
var Formats = map[string]Format{"npy": NPY, "csv": CSV, "tsv": TSV, "txt": TSV}

// Array is an array of any number of dimensions.
type Array struct {
	// Shape is the length of each side: none for a single number, and for text
	// always rows and columns.
	Shape []int
	// Values is a slice of any [dtype.Type], with float16.Float16 for half. The
	// last index varies fastest.
	Values any
	// Format is what the array was read from.
	Format Format
}

// Type returns the type of the elements.
func (a *Array) Type() dtype.Type {
	t, _ := dtype.Memory(a.Values)
	return t
}

// Len returns the number of elements.
func (a *Array) Len() int { return reflect.ValueOf(a.Values).Len() }

// String describes the array, as in "3 × 4 float32".
func (a *Array) String() string { return phrase.Shape(a.Shape) + " " + a.Type().String() }

// Squeezed returns the shape, but for text without its sides of 1, as numpy.loadtxt has it.
// So a vector or a number that was written as text is one again.
func (a *Array) Squeezed() []int {
	if a.Format != CSV && a.Format != TSV {
		return a.Shape
	}
	return slices.DeleteFunc(slices.Clone(a.Shape), func(side int) bool { return side == 1 })
}

// Check is [Format.CheckShape] that also asks about the type.
func (f Format) Check(t dtype.Type, shape []int) error {
	if f != NPY && t == dtype.Complex64 {
		return errors.New("text holds real numbers, and the result is complex: save it as .npy, or take its real parts or magnitudes")
	}
	return f.CheckShape(shape)
}

// CheckShape returns an error if the format cannot hold an array of that shape.
func (f Format) CheckShape(shape []int) error {
	if f != NPY && len(shape) > 2 {
		return fmt.Errorf("text holds rows and columns, and the result is %s: save it as .npy", phrase.Shape(shape))
	}
	return nil
}

// Write writes an array in a format.
func Write(w io.Writer, a *Array, f Format) error {
	if err := f.Check(a.Type(), a.Shape); err != nil {
		return err
	}
	switch f {
	case NPY:
		return npy.Write(w, a.Shape, a.Values)
	case CSV:
		return table.Write(w, a.Shape, a.Values, ",")
	default:
		return table.Write(w, a.Shape, a.Values, "\t")
	}
}
