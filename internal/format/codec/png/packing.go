package png

import (
	"bytes"
	"context"
	"image/color"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// packing describes a file of indices, or of grey with fewer than 8 bits.
func (f *file) packing() codec.Packing {
	packing := codec.Packing{Bits: f.bits % 8}
	if f.colorType == typePalette {
		for _, c := range f.colors()[:min(len(f.palette)/3, 1<<f.bits)] {
			packing.Palette = append(packing.Palette, color.NRGBA{R: c[0], G: c[1], B: c[2], A: c[3]})
		}
	}
	return packing
}

// decodeIndices decodes the file as one whose palette is the indices themselves.
func (f *file) decodeIndices(ctx context.Context, dst *imageops.Image) error {
	raw := *f
	raw.Shape.Channels, raw.palette = 1, make([]byte, 3*256)
	for i := range 256 {
		raw.palette[3*i] = byte(i)
	}
	return raw.decode(ctx, dst)
}

func writePalette(w *chunkWriter, colors []color.NRGBA) {
	var rgb, alphas []byte
	for _, c := range colors {
		rgb, alphas = append(rgb, c.R, c.G, c.B), append(alphas, c.A)
	}
	w.write("PLTE", rgb)
	if bytes.Count(alphas, []byte{0xff}) < len(alphas) {
		for alphas[len(alphas)-1] == 0xff {
			alphas = alphas[:len(alphas)-1]
		}
		w.write("tRNS", alphas)
	}
}
