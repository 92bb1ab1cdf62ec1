package arrayfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/x448/float16"
)

// CheckShape returns an error if the format cannot hold an array of that shape.
func (f Format) CheckShape(shape []int) error {
	if f != NPY && len(shape) > 2 {
		return fmt.Errorf("text holds rows and columns, and the result is %s: save it as .npy", shapeString(shape))
	}
	return nil
}

// Write writes an array in a format. Text has a decimal point, no header, and
// the digits that read back as the same values. A vector is one column.
func Write(w io.Writer, a *Array, f Format) error {
	switch values := a.Values.(type) {
	case []uint8:
		return write(w, a.Shape, values, f)
	case []int32:
		return write(w, a.Shape, values, f)
	case []uint32:
		return write(w, a.Shape, values, f)
	case []int64:
		return write(w, a.Shape, values, f)
	case []float16.Float16:
		return write(w, a.Shape, values, f)
	case []float32:
		return write(w, a.Shape, values, f)
	case []float64:
		return write(w, a.Shape, values, f)
	}
	return fmt.Errorf("%T is not an array of numbers", a.Values)
}

func write[T Element](w io.Writer, shape []int, values []T, f Format) error {
	if f == NPY {
		return WriteNPY(w, shape, values)
	}
	if err := f.CheckShape(shape); err != nil {
		return err
	}
	cols := 1
	if len(shape) == 2 {
		cols = shape[1]
	}
	// Two kinds of table would be refused as having two readings. Rows that all
	// look like 1,234 get a space after the comma, and one 1.234 becomes 1.2340.
	separator, padded := "\t", -1
	switch {
	case len(shape) == 0: // a single number is also how a reduction is printed
	case f == CSV && cols == 2 && allLookGrouped(values):
		separator = ", "
	case f == CSV && cols > 1:
		separator = ","
	default:
		padded = firstUnsettled(values)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var cell []byte
	for i, v := range values {
		cell = appendNumber(cell[:0], v)
		if i == padded {
			cell = append(cell, '0')
		}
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

// allLookGrouped reports whether every pair, with a comma between, looks like 1,234.
func allLookGrouped[T Element](values []T) bool {
	for i := 0; i < len(values); i += 2 {
		line := appendNumber(append(appendNumber(nil, values[i]), ','), values[i+1])
		if readingOf(string(line)) != twoWays {
			return false
		}
	}
	return true
}

// firstUnsettled returns the index of the first value that looks like 1.234, if
// no other shows that the point is the decimal mark, and else -1.
func firstUnsettled[T Element](values []T) int {
	first := -1
	var cell []byte
	for i, v := range values {
		if cell = appendNumber(cell[:0], v); !bytes.ContainsRune(cell, '.') {
			continue
		}
		if readingOf(string(cell)) == pointOnly {
			return -1
		}
		if first < 0 {
			first = i
		}
	}
	return first
}

// appendNumber appends v with the digits that tell it from every other T.
func appendNumber[T Element](text []byte, v T) []byte {
	switch v := any(v).(type) {
	case float16.Float16:
		return appendFloat(text, float64(v.Float32()), 32)
	case float32:
		return appendFloat(text, float64(v), 32)
	case float64:
		return appendFloat(text, v, 64)
	case uint64:
		return strconv.AppendUint(text, v, 10)
	}
	return strconv.AppendInt(text, int64(v), 10)
}

func appendFloat(text []byte, v float64, bits int) []byte {
	// Without an exponent, a large number's missing digits would show as zeros.
	exact := float64(1 << 53)
	if bits == 32 {
		exact = 1 << 24
	}
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(text, "nan"...)
	case math.IsInf(v, 1):
		return append(text, "inf"...)
	case math.IsInf(v, -1):
		return append(text, "-inf"...)
	case size > exact || size < 1e-4 && size > 0:
		return strconv.AppendFloat(text, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(text, v, 'f', -1, bits)
}
