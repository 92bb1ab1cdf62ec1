package npy

import (
	"github.com/x448/float16"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/npy"
)

// An element is the way that a stored type becomes a sample.
type element struct {
	depth imageops.Depth
	// load converts n elements. The steps count samples and elements.
	load func(h npy.Header, dst []byte, dstStep int, src []byte, srcStep, n int) error
}

// elements keep their values, except that booleans become black and white.
var elements = map[dtype.Type]element{
	dtype.Bool:    newElement(func(v uint8) (uint8, error) { return v * 0xff, nil }),
	dtype.Uint8:   newElement(plain[uint8, uint8]),
	dtype.Uint16:  newElement(plain[uint16, uint16]),
	dtype.Uint32:  newElement(plain[uint32, uint32]),
	dtype.Uint64:  newElement(codec.Narrow[uint32, uint64]),
	dtype.Int8:    newElement(plain[int16, int8]),
	dtype.Int16:   newElement(plain[int16, int16]),
	dtype.Int32:   newElement(plain[int32, int32]),
	dtype.Int64:   newElement(codec.Narrow[int32, int64]),
	dtype.Half:    newElement(func(v float16.Float16) (float32, error) { return v.Float32(), nil }),
	dtype.Float32: newElement(plain[float32, float32]),
	dtype.Float64: newElement(codec.Narrow[float32, float64]),
}

func plain[To, From dtype.Number](v From) (To, error) { return To(v), nil }

func newElement[From dtype.Number, To imageops.Sample](sample func(From) (To, error)) element {
	return element{imageops.DepthOf[To](), func(h npy.Header, dst []byte, dstStep int, src []byte, srcStep, n int) (err error) {
		samples := dtype.Cast[To](dst)
		for i, v := range npy.Elements[From](h, src, srcStep, n) {
			if samples[i*dstStep], err = sample(v); err != nil {
				return err
			}
		}
		return nil
	}}
}
