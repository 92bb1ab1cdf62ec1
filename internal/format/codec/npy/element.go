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
	load func(h npy.Header, dst []byte, dstStep int, src []byte, srcStep, n int)
}

// elements keep unsigned 8- and 16-bit integers, make booleans black and white, and
// make floats of all the rest, unscaled.
var elements = map[dtype.Type]element{
	dtype.Bool:    newElement(func(v uint8) uint8 { return v * 0xff }),
	dtype.Uint8:   newElement(plain[uint8, uint8]),
	dtype.Uint16:  newElement(plain[uint16, uint16]),
	dtype.Uint32:  newElement(plain[uint32, float32]),
	dtype.Uint64:  newElement(plain[uint64, float32]),
	dtype.Int8:    newElement(plain[int8, float32]),
	dtype.Int16:   newElement(plain[int16, float32]),
	dtype.Int32:   newElement(plain[int32, float32]),
	dtype.Int64:   newElement(plain[int64, float32]),
	dtype.Half:    newElement(float16.Float16.Float32),
	dtype.Float32: newElement(plain[float32, float32]),
	dtype.Float64: newElement(plain[float64, float32]),
}

func plain[From, To dtype.Number](v From) To { return To(v) }

func newElement[From dtype.Number, To imageops.Sample](sample func(From) To) element {
	return element{imageops.DepthOf[To](), func(h npy.Header, dst []byte, dstStep int, src []byte, srcStep, n int) {
		samples := dtype.Cast[To](dst)
		for i, v := range npy.Elements[From](h, src, srcStep, n) {
			samples[i*dstStep] = sample(v)
		}
	}}
}
