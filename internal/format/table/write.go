package table

import (
	"bufio"
	"io"
	"math"
	"reflect"
	"strconv"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Write writes a slice of bools, integers or floats with a decimal point, no header, and the
// digits that read back as the same values. The shape has up to two sides, and a
// vector is one column.
func Write(w io.Writer, shape []int, slice any, separator string) error {
	t, _ := dtype.Memory(slice)
	values := numbers{reflect.ValueOf(slice), t}
	cols := 1
	if len(shape) == 2 {
		cols = shape[1]
	}
	return write(w, values.Len(), cols, separator, values.appendAt)
}

// WriteColumns is [Write] for slices of one length, each of which is a column.
func WriteColumns(w io.Writer, slices []any, separator string) error {
	columns := make([]numbers, len(slices))
	for i, slice := range slices {
		t, _ := dtype.Memory(slice)
		columns[i] = numbers{reflect.ValueOf(slice), t}
	}
	cols := len(columns)
	return write(w, cols*columns[0].Len(), cols, separator, func(text []byte, i int) []byte { return columns[i%cols].appendAt(text, i/cols) })
}

func write(w io.Writer, cells, cols int, separator string, appendCell func(text []byte, i int) []byte) error {
	out := bufio.NewWriterSize(w, 64<<10)
	var cell []byte
	for i := range cells {
		cell = appendCell(cell[:0], i)
		if (i+1)%cols == 0 {
			cell = append(cell, '\n')
		} else {
			cell = append(cell, separator...)
		}
		if _, err := out.Write(cell); err != nil {
			return err
		}
	}
	return out.Flush()
}

// numbers is a slice whose elements are of type t.
type numbers struct {
	reflect.Value
	t dtype.Type
}

// appendAt appends element i with the digits that tell it from every other value of its type.
func (n numbers) appendAt(text []byte, i int) []byte {
	switch v := n.Index(i); {
	case n.t == dtype.Bool && v.Bool():
		return append(text, '1')
	case n.t == dtype.Bool:
		return append(text, '0')
	case n.t == dtype.Half:
		return appendFloat(text, float64(float16.Float16(v.Uint()).Float32()), 32)
	case n.t.IsFloat():
		return appendFloat(text, v.Float(), 8*n.t.Size())
	case n.t.Class() == dtype.Unsigned:
		return strconv.AppendUint(text, v.Uint(), 10)
	default:
		return strconv.AppendInt(text, v.Int(), 10)
	}
}

// NonFinite returns NumPy's spelling of NaN or an infinity, and "" for any other number.
func NonFinite(v float64) string {
	switch {
	case math.IsNaN(v):
		return "nan"
	case math.IsInf(v, 1):
		return "inf"
	case math.IsInf(v, -1):
		return "-inf"
	}
	return ""
}

func appendFloat(text []byte, v float64, bits int) []byte {
	if word := NonFinite(v); word != "" {
		return append(text, word...)
	}
	// Without an exponent, a large number's missing digits would show as zeros.
	exact := float64(1 << 53)
	if bits == 32 {
		exact = 1 << 24
	}
	if size := math.Abs(v); size > exact || size < 1e-4 && size > 0 {
		return strconv.AppendFloat(text, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(text, v, 'f', -1, bits)
}
