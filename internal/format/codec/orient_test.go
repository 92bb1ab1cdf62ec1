package codec_test

import (
	"bytes"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func TestOrientations(t *testing.T) {
	stored := &imageops.Image{Shape: imageops.Shape{Width: 3, Height: 2, Channels: 1, Depth: imageops.Uint8}, Pix: []byte("abcdef")}
	for orientation, want := range []string{
		"abc/def", "abc/def", "cba/fed", "fed/cba", "def/abc", "ad/be/cf", "da/eb/fc", "fc/eb/da", "cf/be/ad", "abc/def",
	} {
		img := codectest.Upright(t, stored, codec.Orientation(orientation))
		var rows [][]byte
		for y := range img.Height {
			rows = append(rows, img.Pix[y*img.Width:][:img.Width])
		}
		if got := string(bytes.Join(rows, []byte("/"))); got != want {
			t.Errorf("orientation %d gives %s, want %s", orientation, got, want)
		}
	}
}

func TestQuarterTurnMovesWholePixelsAcrossTiles(t *testing.T) {
	for _, shape := range codectest.Shapes(131, 67, imageops.Uint8, imageops.Uint16, imageops.Float32) {
		stored, size := codectest.Noise(shape), shape.Channels*shape.Depth.Size()
		want := &imageops.Image{Shape: imageops.Shape{Width: 67, Height: 131, Channels: shape.Channels, Depth: shape.Depth}}
		for x := range shape.Width {
			for y := shape.Height - 1; y >= 0; y-- {
				want.Pix = append(want.Pix, stored.Pix[(y*shape.Width+x)*size:][:size]...)
			}
		}
		codectest.Equal(t, codectest.Upright(t, stored, 6), want)
	}
}
