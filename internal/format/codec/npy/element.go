package npy

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
)

// An element is a stored type, and the way it becomes a sample.
type element struct {
	size  int
	depth imageops.Depth
	// load converts n elements. The steps count samples and elements.
	load func(dst []byte, dstStep int, src []byte, srcStep, n int)
}

// elementOf keeps unsigned 8- and 16-bit integers, makes booleans black and
// white, and makes floats of all the rest, unscaled.
func elementOf(h arrayfile.NPYHeader) element {
	var order binary.ByteOrder = binary.LittleEndian
	if h.BigEndian {
		order = binary.BigEndian
	}
	switch h.Code {
	case "b1":
		return newElement(1, func(b []byte) uint8 { return min(b[0], 1) * 0xff })
	case "u1":
		return newElement(1, func(b []byte) uint8 { return b[0] })
	case "u2":
		return newElement(2, order.Uint16)
	case "u4":
		return newElement(4, func(b []byte) float32 { return float32(order.Uint32(b)) })
	case "u8":
		return newElement(8, func(b []byte) float32 { return float32(order.Uint64(b)) })
	case "i1":
		return newElement(1, func(b []byte) float32 { return float32(int8(b[0])) })
	case "i2":
		return newElement(2, func(b []byte) float32 { return float32(int16(order.Uint16(b))) })
	case "i4":
		return newElement(4, func(b []byte) float32 { return float32(int32(order.Uint32(b))) })
	case "i8":
		return newElement(8, func(b []byte) float32 { return float32(int64(order.Uint64(b))) })
	case "f2":
		return newElement(2, func(b []byte) float32 { return float16.Frombits(order.Uint16(b)).Float32() })
	case "f4":
		return newElement(4, func(b []byte) float32 { return math.Float32frombits(order.Uint32(b)) })
	default: // the header's parser lets only f8 come here
		return newElement(8, func(b []byte) float32 { return float32(math.Float64frombits(order.Uint64(b))) })
	}
}

func newElement[T uint8 | uint16 | float32](size int, value func([]byte) T) element {
	return element{size, imageops.DepthOf[T](), func(dst []byte, dstStep int, src []byte, srcStep, n int) {
		samples := dtype.Cast[T](dst)
		for i := range n {
			samples[i*dstStep] = value(src[i*srcStep*size:])
		}
	}}
}
