package npy

import (
	"github.com/x448/float16"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/npy"
)

// An element is the way that a stored type becomes a sample.
type element struct {
	depth imageops.Depth
	// load converts n elements. The steps count samples and elements.
	load func(dst []byte, dstStep int, src []byte, srcStep, n int)
}

// elementOf keeps unsigned 8- and 16-bit integers, makes booleans black and
// white, and makes floats of all the rest, unscaled.
func elementOf(h npy.Header) element {
	switch h.Type {
	case dtype.Bool:
		return newElement(h, func(v uint8) uint8 { return v * 0xff })
	case dtype.Uint8:
		return newElement(h, plain[uint8, uint8])
	case dtype.Uint16:
		return newElement(h, plain[uint16, uint16])
	case dtype.Uint32:
		return newElement(h, plain[uint32, float32])
	case dtype.Uint64:
		return newElement(h, plain[uint64, float32])
	case dtype.Int8:
		return newElement(h, plain[int8, float32])
	case dtype.Int16:
		return newElement(h, plain[int16, float32])
	case dtype.Int32:
		return newElement(h, plain[int32, float32])
	case dtype.Int64:
		return newElement(h, plain[int64, float32])
	case dtype.Half:
		return newElement(h, float16.Float16.Float32)
	case dtype.Float32:
		return newElement(h, plain[float32, float32])
	default:
		return newElement(h, plain[float64, float32])
	}
}

func plain[From, To dtype.Number](v From) To { return To(v) }

func newElement[From dtype.Number, To imageops.Sample](h npy.Header, sample func(From) To) element {
	return element{imageops.DepthOf[To](), func(dst []byte, dstStep int, src []byte, srcStep, n int) {
		samples := dtype.Cast[To](dst)
		for i, v := range npy.Elements[From](h, src, srcStep, n) {
			samples[i*dstStep] = sample(v)
		}
	}}
}
