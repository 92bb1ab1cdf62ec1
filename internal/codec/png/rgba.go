package png

import (
	"context"
	"encoding/binary"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/parallel"
	"github.com/clkit-go/clkit/internal/sample"
)

// fromRGBA picks the channels that shape has out of the unpadded, big-endian
// RGBA pixels to which image/png widens them. It may keep rgba.
func fromRGBA(ctx context.Context, rgba []byte, shape imageops.Shape) (*imageops.Image, error) {
	if shape.Channels == 4 && shape.Depth == imageops.Uint8 {
		return imageops.FromSamples(rgba, shape.Width, shape.Height, 4)
	}
	img, err := imageops.NewImage(shape)
	if err != nil {
		return nil, err
	}
	picks := [...][]int{1: {0}, 2: {0, 3}, 3: {0, 1, 2}, 4: {0, 1, 2, 3}}[shape.Channels]
	return img, parallel.For(ctx, shape.Width*shape.Height, 1<<16, func(from, to int) {
		switch {
		case shape.Depth == imageops.Uint16:
			samples := sample.Cast[uint16](img.Pix)
			for i := from; i < to; i++ {
				for c, pick := range picks {
					samples[i*len(picks)+c] = binary.BigEndian.Uint16(rgba[8*i+2*pick:])
				}
			}
		case shape.Channels == 3:
			for dst, src := img.Pix[3*from:3*to], rgba[4*from:4*to]; len(dst) >= 3 && len(src) >= 4; dst, src = dst[3:], src[4:] {
				dst[0], dst[1], dst[2] = src[0], src[1], src[2]
			}
		default:
			for i := from; i < to; i++ {
				for c, pick := range picks {
					img.Pix[i*len(picks)+c] = rgba[4*i+pick]
				}
			}
		}
	})
}
