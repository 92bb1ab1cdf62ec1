package codec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Convert returns img with the channels and the depth that the named format
// holds, and warns of each loss. An image that has them already is not copied.
func Convert(ctx context.Context, img *imageops.Image, format string, channels int, depth imageops.Depth, warn func(string)) (*imageops.Image, error) {
	shape := imageops.Shape{Width: img.Width, Height: img.Height, Channels: channels, Depth: depth}
	if shape == img.Layout() {
		return img, nil
	}
	converted, err := NewImage(shape)
	if err != nil {
		return nil, err
	}
	var lostAlpha, lostColor atomic.Bool
	const grain = 1 << 14
	err = parallel.For(ctx, img.Width*img.Height, grain, func(from, to int) {
		for i := from; i < to; i++ {
			p := loadPixel(img, i)
			if !shape.HasAlpha() && p[3] < 1 {
				lostAlpha.Store(true)
				p = onWhite(p)
			}
			if channels < 3 && (p[0] != p[1] || p[0] != p[2]) {
				lostColor.Store(true)
				p[0] = luminance(p)
			}
			storePixel(converted, i, p)
		}
	})
	if err != nil {
		return nil, err
	}
	if depth.Size() < img.Depth.Size() {
		warn(format + " holds 8 bits a sample: the 16-bit image is rounded (PNG and TIFF keep it)")
	}
	if lostAlpha.Load() {
		warn(format + " has no transparency: the image is put on white (PNG and TIFF keep it)")
	}
	if lostColor.Load() {
		warn(format + " has no colour: the image is made grey")
	}
	return converted, nil
}

// rgbaSlots says, for each number of channels, where they lie in an RGBA pixel.
var rgbaSlots = [...][]int{1: {0}, 2: {0, 3}, 3: {0, 1, 2}, 4: {0, 1, 2, 3}}

func loadPixel(img *imageops.Image, index int) [4]float32 {
	p := [4]float32{3: 1}
	for c, slot := range rgbaSlots[img.Channels] {
		switch at := index*img.Channels + c; img.Depth {
		case imageops.Uint8:
			p[slot] = float32(img.Pix[at]) / 0xff
		case imageops.Uint16:
			p[slot] = float32(dtype.Cast[uint16](img.Pix)[at]) / 0xffff
		default:
			p[slot] = float32(Stored(img, at))
		}
	}
	if img.Channels < 3 {
		p[1], p[2] = p[0], p[0]
	}
	return p
}

func storePixel(img *imageops.Image, index int, p [4]float32) {
	for c, slot := range rgbaSlots[img.Channels] {
		switch at := index*img.Channels + c; img.Depth {
		case imageops.Uint8:
			img.Pix[at] = dtype.Round8(p[slot])
		case imageops.Uint16:
			dtype.Cast[uint16](img.Pix)[at] = dtype.Round16(p[slot])
		default:
			dtype.Cast[float32](img.Pix)[at] = p[slot]
		}
	}
}

func luminance(p [4]float32) float32 {
	if p[0] == p[1] && p[0] == p[2] {
		return p[0]
	}
	return float32(0.299*p[0]) + float32(0.587*p[1]) + float32(0.114*p[2])
}

func onWhite(p [4]float32) [4]float32 {
	alpha := max(p[3], 0)
	for c := range 3 {
		p[c] = float32(p[c]*alpha) + (1 - alpha) // the conversion forbids a fused multiply-add, so all machines agree
	}
	return p
}

// Row returns the bytes of one of an image's rows.
func Row(img *imageops.Image, y int) []byte {
	return slices.Clip(img.Pix[y*img.RowBytes():][:img.RowBytes()])
}
