package tiff

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// undoPredictor turns a stored row into plain samples in the machine's byte
// order. It returns spare, a buffer that it may have had to grow.
func (p *page) undoPredictor(row, spare []byte) []byte {
	size, step := p.bits/8, p.samplesInPlane()
	switch {
	case p.bits%8 != 0:
	case p.predictor == predictorFloat:
		// The row holds every sample's highest byte, then every sample's next byte
		// and so on, and all those bytes as differences.
		accumulate(row, step)
		spare = append(spare[:0], row...)
		count := len(row) / size
		for rank := range size {
			for i, v := range spare[rank*count:][:count] {
				row[i*size+rank] = v
			}
		}
		toNativeOrder(row, size, binary.BigEndian)
	default:
		toNativeOrder(row, size, p.order)
		if p.predictor == predictorDifferences {
			undoDifferences(row, size, step)
		}
	}
	return spare
}

// isNative reports whether order is the machine's own.
func isNative(order binary.ByteOrder) bool {
	probe := []byte{1, 0}
	return order.Uint16(probe) == binary.NativeEndian.Uint16(probe)
}

func toNativeOrder(row []byte, size int, order binary.ByteOrder) {
	switch {
	case size == 1 || isNative(order):
	case size == 2: // ImageJ writes big-endian, so this and the next are common
		values := dtype.Cast[uint16](row)
		for i, v := range values {
			values[i] = bits.ReverseBytes16(v)
		}
	case size == 4:
		values := dtype.Cast[uint32](row)
		for i, v := range values {
			values[i] = bits.ReverseBytes32(v)
		}
	default:
		for ; len(row) >= size; row = row[size:] {
			slices.Reverse(row[:size])
		}
	}
}

func undoDifferences(row []byte, size, step int) {
	switch size {
	case 1:
		accumulate(row, step)
	case 2:
		accumulate(dtype.Cast[uint16](row), step)
	case 4:
		accumulate(dtype.Cast[uint32](row), step)
	default:
		native := binary.NativeEndian
		for i := 8 * step; i < len(row); i += 8 {
			native.PutUint64(row[i:], native.Uint64(row[i:])+native.Uint64(row[i-8*step:]))
		}
	}
}

func accumulate[T uint8 | uint16 | uint32](values []T, step int) {
	for i := step; i < len(values); i++ {
		values[i] += values[i-step]
	}
}

// unpack fills dst with the first samples of a plain row, each with the value it has there.
func unpack[T imageops.Sample](p *page, dst []T, row []byte) error {
	switch {
	case p.bits%8 != 0:
		unpackBits(dst, row, p.bits)
	case p.bits == 64:
		return unpackWide(p, dst, row)
	case p.format == formatFloat && p.bits == 16:
		for i, v := range dtype.Cast[uint16](row)[:len(dst)] {
			dst[i] = T(float16.Frombits(v).Float32())
		}
	case p.format == formatSigned && p.bits == 8:
		for i := range dst {
			dst[i] = T(int8(row[i]))
		}
	default: // stored as T already
		copy(dtype.Cast[byte](dst), row)
	}
	return nil
}

// unpackBits reads samples that are packed without gaps, highest bit first.
func unpackBits[T imageops.Sample](dst []T, row []byte, width int) {
	var window uint32
	held := 0
	for i := range dst {
		for ; held < width; held += 8 {
			window, row = window<<8|uint32(row[0]), row[1:]
		}
		held -= width
		dst[i] = T(window >> held & (1<<width - 1))
	}
}
