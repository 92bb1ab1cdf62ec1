package pipeline

import (
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

func TestOnlyAlphaDecidesWhatIsOpaque(t *testing.T) {
	for depth, one := range map[imageops.Depth][]byte{
		imageops.Uint8: {0xff}, imageops.Uint16: {0xff, 0xff}, imageops.Float32: dtype.Cast[byte]([]float32{1}),
	} {
		for _, channels := range []int{2, 4} {
			img := &imageops.Image{Shape: imageops.Shape{Width: 19, Height: 1, Channels: channels, Depth: depth}}
			for range img.Width * channels {
				img.Pix = append(img.Pix, one...)
			}
			for i := range img.Pix {
				img.Pix[i] ^= 1
				if isColour := i/len(one)%channels < channels-1; isOpaque(t.Context(), img) != isColour {
					t.Errorf("%v: wrong with byte %d changed", img.Shape, i)
				}
				img.Pix[i] ^= 1
			}
		}
	}
}
