package heightfile

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// DrawNormals returns an 8-bit normal map, from four floats for each point of which the
// first three are its normal. Green points to the first row as in OpenGL, or else away from it.
func DrawNormals(ctx context.Context, normals []float32, width int, directX bool) (*imageops.Image, error) {
	img, err := imageops.NewImage(imageops.Shape{Width: width, Height: len(normals) / 4 / width, Channels: 3, Depth: imageops.Uint8})
	if err != nil {
		return nil, err
	}
	scale := [3]float32{127.5, 127.5, 127.5}
	if directX {
		scale[1] = -127.5
	}
	return img, parallel.For(ctx, len(normals)/4, 1<<16, func(from, to int) {
		for i := from; i < to; i++ {
			for c := range 3 {
				img.Pix[3*i+c] = uint8(float32(normals[4*i+c]*scale[c]) + 128)
			}
		}
	})
}
