package arrayfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// npyMagic opens every .npy file. The version and the header's length follow.
const npyMagic = "\x93NUMPY"

// Element is a type that a .npy file can be written from.
type Element interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float16.Float16 | float32 | float64
}

// WriteNPY writes values, in row-major order, as a little-endian NumPy file of
// version 1. An empty shape is a single number.
func WriteNPY[T Element](w io.Writer, shape []int, values []T) error {
	if n, ok := count(shape); !ok || n != len(values) || len(shape) > maxDimensions {
		return fmt.Errorf("an array of shape %v cannot have %d elements", shape, len(values))
	}
	if _, err := w.Write(npyHeaderFor(descrOf[T](), shape)); err != nil {
		return err
	}
	// Pieces let a writer that watches for an interrupt see it.
	for piece := range slices.Chunk(values, 1<<18) {
		if hostIsBigEndian {
			piece = slices.Clone(piece)
			swapBytes(piece)
		}
		if _, err := w.Write(dtype.Bytes(piece)); err != nil {
			return err
		}
	}
	return nil
}

// descrOf returns NumPy's name for T, such as "<f4".
func descrOf[T Element]() string {
	t := reflect.TypeFor[T]()
	order := "<"
	if t.Size() == 1 {
		order = "|"
	}
	return order + strings.ToLower(t.Name()[:1]) + strconv.Itoa(int(t.Size()))
}

func npyHeaderFor(descr string, shape []int) []byte {
	sides := make([]string, len(shape))
	for i, side := range shape {
		sides[i] = strconv.Itoa(side)
	}
	tuple := strings.Join(sides, ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, tuple)
	// The data starts at a multiple of 64 bytes, so that the file can be mapped.
	const prefix = len(npyMagic) + 4
	text += strings.Repeat(" ", 63-(prefix+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(text))), text...)
}

// maxDimensions is NumPy's own limit.
const maxDimensions = 64

// count returns the number of elements of a shape, unless a side is negative or
// their bytes could overflow an int.
func count(shape []int) (n int, ok bool) {
	n = 1
	for _, side := range shape {
		if side < 0 || side > math.MaxInt/8/n {
			return 0, false
		}
		n *= max(side, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, true
	}
	return n, true
}

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

func swapBytes[T Element](values []T) {
	for element := range slices.Chunk(dtype.Bytes(values), dtype.SizeOf[T]()) {
		slices.Reverse(element)
	}
}
