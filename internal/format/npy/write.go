package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/phrase"
)

// Write writes a slice of any [dtype.Type], in row-major order, as a little-endian
// file of version 1. An empty shape is a single number.
func Write(w io.Writer, shape []int, values any) error {
	t, data := dtype.Memory(values)
	if n, ok := count(shape); !ok || n*t.Size() != len(data) || len(shape) > maxDimensions {
		return fmt.Errorf("an array of shape %v cannot have %d elements", shape, len(data)/t.Size())
	}
	if err := WriteHeader(w, t, shape); err != nil {
		return err
	}
	return WriteElements(w, t, data)
}

// WriteHeader begins a file whose elements are then written in parts.
func WriteHeader(w io.Writer, t dtype.Type, shape []int) error {
	_, err := w.Write(headerFor(t, shape))
	return err
}

// WriteElements writes elements that are stored as the host stores them.
func WriteElements(w io.Writer, t dtype.Type, data []byte) error {
	// Pieces let a writer that watches for an interrupt see it.
	for piece := range slices.Chunk(data, 1<<20) {
		if hostIsBigEndian {
			piece = slices.Clone(piece)
			swapBytes(piece, t)
		}
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

func headerFor(t dtype.Type, shape []int) []byte { return headerOf(codeOf(t), shape) }

func codeOf(t dtype.Type) string {
	if t.Size() == 1 {
		return "'|" + t.NPY() + "'"
	}
	return "'<" + t.NPY() + "'"
}

func tupleOf(shape []int) string {
	if len(shape) == 1 {
		return fmt.Sprintf("(%d,)", shape[0])
	}
	return "(" + phrase.Join(shape, ", ") + ")"
}

func headerOf(descr string, shape []int) []byte {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }", descr, tupleOf(shape))
	version := byte(1)
	if len(text)+64 > math.MaxUint16 { // version 2 has four bytes for the length, and not two
		version = 2
	}
	// The data starts at a multiple of 64 bytes, so that the file can be mapped.
	prefix := len(Signature) + 2 + 2*int(version)
	text += strings.Repeat(" ", 63-(prefix+len(text))%64) + "\n"
	return append(binary.LittleEndian.AppendUint32(append([]byte(Signature), version, 0), uint32(len(text)))[:prefix], text...)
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

func swapBytes(data []byte, t dtype.Type) {
	if t == dtype.Complex64 { // the real part stays first
		t = dtype.Float32
	}
	for element := range slices.Chunk(data, t.Size()) {
		slices.Reverse(element)
	}
}
