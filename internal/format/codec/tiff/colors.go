package tiff

import (
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// convertsInPlace reports whether stored pixels have the form of converted ones.
func (p *page) convertsInPlace() bool { return p.stored == p.shape }

// convertColors turns stored pixels into grey or RGB with straight alpha. src is
// dst if the page converts in place, and is otherwise spoilt.
func (p *page) convertColors(dst, src []byte) {
	switch {
	case p.asStored:
	case p.chroma != nil:
		p.chroma.toRGB(dst, p.shape.Channels)
	case p.photometric == paletted && p.stored.Depth == imageops.Uint8:
		lookUp(p, dst, src)
	case p.photometric == paletted:
		lookUp(p, dst, dtype.Cast[uint16](src))
	case p.stored.Depth == imageops.Uint8:
		convertLevels(p, dst, src)
	case p.stored.Depth == imageops.Uint16:
		convertLevels(p, dtype.Cast[uint16](dst), dtype.Cast[uint16](src))
	case p.associated:
		unpremultiplyFloats(dtype.Cast[float32](dst), p.shape.Channels)
	}
}

func convertLevels[T uint8 | uint16](p *page, dst, src []T) {
	top := uint32(1)<<p.bits - 1
	if p.photometric == whiteIsZero {
		for i := 0; i < len(src); i += p.stored.Channels {
			src[i] = T(top) - src[i]
		}
	}
	if p.bits < 8 {
		var levels [128]T
		for v := range top + 1 {
			levels[v] = T(toByte(v, top))
		}
		for i, v := range src {
			src[i] = levels[v]
		}
	}
	if p.associated {
		dtype.Unpremultiply(src, p.stored.Channels)
	}
	if p.photometric == colorsCMYK {
		fromInks(p.press, dst, src, p.stored.Channels)
	}
}

// toByte scales a level from 0…top to 0…255.
func toByte(v, top uint32) byte { return byte((v*255 + top/2) / top) }

// lookUp replaces indices with their colours, and copies any alpha beside them.
func lookUp[T uint8 | uint16](p *page, dst []byte, src []T) {
	if p.stored.Channels == 1 {
		for i, index := range src {
			*(*[3]byte)(dst[3*i:]) = p.palette[index]
		}
		return
	}
	for ; len(src) > 0; dst, src = dst[4:], src[2:] {
		*(*[3]byte)(dst), dst[3] = p.palette[src[0]], toByte(uint32(src[1]), 1<<p.bits-1)
	}
}

// fromInks converts CMYK, and alpha if there is a fifth sample. The press may be nil.
func fromInks[T uint8 | uint16](press *profile.Press, dst, src []T, samples int) {
	top := uint32(^T(0))
	for ; len(src) > 0; dst, src = dst[samples-1:], src[samples:] {
		if press != nil {
			profile.Convert(press, dst, src)
		} else {
			for c, ink := range src[:3] {
				dst[c] = T(((top-uint32(ink))*(top-uint32(src[3])) + top/2) / top)
			}
		}
		if samples == 5 {
			dst[3] = src[4]
		}
	}
}

func unpremultiplyFloats(samples []float32, channels int) {
	for ; len(samples) > 0; samples = samples[channels:] {
		if alpha := samples[channels-1]; alpha != 0 {
			for c := range channels - 1 {
				samples[c] /= alpha
			}
		}
	}
}
