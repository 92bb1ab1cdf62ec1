package tiff

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec/pixel"
	"github.com/clkit-go/clkit/internal/parallel"
	"github.com/clkit-go/clkit/internal/sample"
)

// convertColors turns the stored samples into grey or RGB with straight alpha,
// in place where the channels stay as they are.
func (p *page) convertColors(ctx context.Context, stored []byte) (*imageops.Image, error) {
	img := &imageops.Image{Shape: p.shape, Pix: stored}
	if p.photometric == paletted || p.photometric == colorsCMYK {
		img.Pix = make([]byte, p.shape.Bytes())
	}
	return img, parallel.For(ctx, p.shape.Height, 1<<16/p.shape.Width, func(top, bottom int) {
		dst := img.Pix[top*p.shape.RowBytes() : bottom*p.shape.RowBytes()]
		src := stored[top*p.stored.RowBytes() : bottom*p.stored.RowBytes()]
		switch {
		case p.stored.Depth == imageops.Uint8:
			convertLevels(p, dst, src)
		case p.photometric == paletted:
			lookUp(dst, sample.Cast[uint16](src), p.palette)
		case p.stored.Depth == imageops.Uint16:
			convertLevels(p, sample.Cast[uint16](dst), sample.Cast[uint16](src))
		case p.associated:
			unpremultiplyFloats(sample.Cast[float32](dst), p.shape.Channels)
		}
	})
}

func convertLevels[T uint8 | uint16](p *page, dst, src []T) {
	if p.photometric == paletted {
		lookUp(sample.Cast[byte](dst), src, p.palette)
		return
	}
	top := uint32(1)<<p.bits - 1
	if p.photometric == whiteIsZero {
		for i := 0; i < len(src); i += p.stored.Channels {
			src[i] = T(top) - src[i]
		}
	}
	if p.bits < 8 {
		var levels [128]T
		for v := range top + 1 {
			levels[v] = T((v*255 + top/2) / top)
		}
		for i, v := range src {
			src[i] = levels[v]
		}
	}
	if p.associated {
		pixel.Unpremultiply(src, p.stored.Channels)
	}
	if p.photometric == colorsCMYK {
		fromInks(dst, src, p.stored.Channels)
	}
}

func lookUp[T uint8 | uint16](dst []byte, indices []T, palette [][3]byte) {
	for i, index := range indices {
		*(*[3]byte)(dst[3*i:]) = palette[index]
	}
}

// fromInks converts CMYK, and alpha if there is a fifth sample, with no colour profile.
func fromInks[T uint8 | uint16](dst, src []T, samples int) {
	top := uint32(^T(0))
	for ; len(src) > 0; dst, src = dst[samples-1:], src[samples:] {
		for c, ink := range src[:3] {
			dst[c] = T(((top-uint32(ink))*(top-uint32(src[3])) + top/2) / top)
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
