package jpeg

import (
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// A separator turns the pixels of a row of units into planes of luma and chroma.
type separator struct {
	planes      samples
	flat        [2][]byte // lines of pixels that cannot be read where they lie
	transparent bool      // whether white has shown through any pixel
}

// separate fills the planes. Past the image's edges, they repeat its last samples.
func (s *separator) separate(f *frame, img *imageops.Image, row int) {
	if s.planes[0] == nil {
		for i, c := range f.components {
			s.planes[i] = make([]byte, 64*c.blocksAcross*c.down)
		}
	}
	line := func(component, y int) []byte {
		stride := 8 * f.components[component].blocksAcross
		return s.planes[component][y*stride:][:stride]
	}
	step := f.components[0].down
	width := arith.CeilDiv(f.width, step) * step
	for y := 0; y < f.unitHeight; y += step {
		pixels := s.pixels(img, row*f.unitHeight+y, width)
		switch {
		case len(f.components) == 1:
			copy(line(0, y), pixels)
		case step == 1:
			toYCbCr(line(0, y)[:width], line(1, y), line(2, y), pixels)
		default:
			below := s.pixels(img, row*f.unitHeight+y+1, width)
			toHalfChroma(line(0, y), line(0, y+1), line(1, y/2)[:width/2], line(2, y/2), pixels, below)
		}
	}
	for i, c := range f.components {
		for y := range 8 * c.down {
			for samples, x := line(i, y), c.width; x < len(samples); x++ {
				samples[x] = samples[x-1]
			}
		}
	}
}

// pixels returns a row of the image as 8-bit grey or RGB. width may be one more than the image's.
func (s *separator) pixels(img *imageops.Image, y, width int) []byte {
	src := img.Pix[min(y, img.Height-1)*img.RowBytes():][:img.RowBytes()]
	plain, colors := img.Depth == imageops.Uint8 && !img.HasAlpha(), img.Channels
	if plain && width == img.Width {
		return src
	}
	if img.HasAlpha() {
		colors--
	}
	if s.flat[y%2] == nil {
		s.flat[y%2] = make([]byte, width*colors)
	}
	dst := s.flat[y%2]
	switch {
	case plain:
		copy(dst, src)
	case img.Depth == imageops.Uint16:
		s.transparent = onWhite(dst, dtype.Cast[uint16](src), colors, img.Channels) || s.transparent
	default:
		s.transparent = onWhite(dst, src, colors, img.Channels) || s.transparent
	}
	copy(dst[img.Width*colors:], dst[(img.Width-1)*colors:])
	return dst
}

// onWhite lays the pixels of src over white, rounds them once to 8 bits, and
// reports whether any white showed through.
func onWhite[T uint8 | uint16](dst []byte, src []T, colors, channels int) (transparent bool) {
	top := uint64(^T(0))
	for ; len(src) > 0; dst, src = dst[colors:], src[channels:] {
		alpha := top
		if channels > colors {
			alpha = uint64(src[colors])
		}
		transparent = transparent || alpha != top
		for c, v := range src[:colors] {
			dst[c] = byte(((uint64(v)*alpha+top*(top-alpha))*255 + top*top/2) / (top * top))
		}
	}
	return transparent
}

// weighed returns a pixel's luma, with 16 bits of fraction and a half added, in
// its low 32 bits, and its red and blue in 16 bits each above. Four can be summed.
func weighed(rgb []byte) uint64 {
	return uint64(rgb[0])*(19595|1<<32) + uint64(rgb[1])*38470 + uint64(rgb[2])*(7471|1<<48) + 1<<15
}

// chroma returns Cb and Cr, which are how far blue and red lie from luma, for the sum of four pixels.
func chroma(sum uint64) (cb, cr byte) {
	const middle = 128<<34 + 1<<33 - 1<<22 // rounds just short of a half, so pure blue and red stay at 255
	luma := int64(uint32(sum)) - 4<<15
	blue, red := int64(sum>>48<<16), int64(uint16(sum>>32))<<16
	return byte(((blue-luma)*36984 + middle) >> 34), byte(((red-luma)*46744 + middle) >> 34)
}

func toYCbCr(luma, cb, cr, pixels []byte) {
	cb, cr = cb[:len(luma)], cr[:len(luma)]
	for x := range luma {
		pixel := weighed(pixels[3*x : 3*x+3])
		luma[x] = byte(pixel >> 16)
		cb[x], cr[x] = chroma(4 * pixel)
	}
}

// toHalfChroma converts two rows of pixels, with one chroma sample for each four.
func toHalfChroma(upperLuma, lowerLuma, cb, cr, upper, lower []byte) {
	two := func(luma, pixels []byte) uint64 {
		left, right := weighed(pixels), weighed(pixels[3:])
		luma[0], luma[1] = byte(left>>16), byte(right>>16)
		return left + right
	}
	cr = cr[:len(cb)]
	for x := range cb {
		cb[x], cr[x] = chroma(two(upperLuma[2*x:2*x+2], upper[6*x:6*x+6]) + two(lowerLuma[2*x:2*x+2], lower[6*x:6*x+6]))
	}
}
