package imageio

import (
	"context"
	"image"
	"image/color"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
	"github.com/clkit-go/clkit/internal/format/codec/pnm"
)

// Packing says how a file stores samples more tightly than an image has them. Given in
// [WithMetadata], it is used if the format has it and the image reads back unchanged.
// The zero Packing stores samples as the image has them.
type Packing struct {
	// Palette has the colours of a PNG, GIF, TIFF or BMP file of indices. A pixel gets the
	// first entry with its colour, but an [image.Paletted] keeps its own indices and palette.
	Palette color.Palette
	// Bits is the size of an index or a grey level, if that is below 8. One bit
	// is kept by PNG, PBM, BMP, .npy and TIFF, which compresses it as Group 4.
	Bits int
	// WhiteIsZero has TIFF store such grey levels inverted, as a fax does.
	WhiteIsZero bool
	// Uncompressed has TIFF store one bit as it is, unless [Best] is asked for. ImageJ
	// cannot open Group 4, and tifffile only with an extra package.
	Uncompressed bool
	// MaxValue is the maxval of a PNM file, if that is neither 255 nor 65535.
	MaxValue int
}

// IsLosslessWebP reports whether the picture is one that [WithLossless] would store as it was.
func (r *Reader) IsLosslessWebP() bool { return r.page.LosslessWebP }

// DecodePaletted is like [Reader.Decode] for a picture whose [Packing] has a palette, and
// gives its indices. Black is added to the palette for any index past its end.
func (r *Reader) DecodePaletted(ctx context.Context) (*image.Paletted, error) {
	palette := slices.Clone(r.page.Metadata.Packing.Palette)
	if palette == nil {
		return nil, codec.Unsupported("indices of a picture that has no palette")
	}
	indexed := *r
	indexed.page.Decode = r.page.DecodeIndices
	indexed.page.Shape = imageops.Shape{Width: r.page.Shape.Width, Height: r.page.Shape.Height, Channels: 1, Depth: imageops.Uint8}
	indices, err := indexed.Decode(ctx)
	if err != nil {
		return nil, err
	}
	for highest := int(slices.Max(indices.Pix)); len(palette) <= highest; {
		palette = append(palette, color.NRGBA{A: 0xff})
	}
	return &image.Paletted{Pix: indices.Pix, Stride: indices.Width, Rect: indices.Bounds(), Palette: palette}, nil
}

// pack returns the values to store for img, whose samples are pixels. If the packing is
// used, it goes into the settings, whose metadata has been made to fit pages of these shapes.
func (f Format) pack(img image.Image, pixels *imageops.Image, packing codec.Packing, shapes []imageops.Shape, settings *codec.Options) (stored *imageops.Image, err error) {
	paletted, hasIndices := img.(*image.Paletted)
	if hasIndices && packing.Palette != nil {
		packing.Palette = paletted.Palette
	}
	packing = packing.For(f.String(), settings.Extension)
	switch {
	case f == PNM && pnm.Channels(pixels.Shape, settings.Extension) < pixels.Channels:
		// Grey made of colours, or colours put on white, has levels between the stored ones.
	case f != TIFF && pixels.NoData != imageops.NoData{}:
		// The encoder marks the gaps by their level.
	case hasIndices && packing.Palette != nil:
		shape := pixels.Shape
		shape.Channels, shape.NoData = 1, imageops.NoData{}
		stored, err = codec.NewImage(shape)
		for y := 0; y < shape.Height && err == nil; y++ {
			copy(codec.Row(stored, y), paletted.Pix[y*paletted.Stride:])
		}
	default:
		stored, err = packing.Pack(pixels)
	}
	if stored == nil {
		return pixels, err
	}
	if settings.Packing = packing; packing.Palette != nil {
		shapes = slices.Clone(shapes)
		for i := range shapes {
			if shapes[i] == pixels.Shape {
				shapes[i] = stored.Shape
			}
		}
		settings.Metadata.Description = describe.Fit(settings.Metadata.Description, shapes, settings.Warn)
	} else if packing.Bits == 1 {
		settings.Metadata.Description = describe.OneBit(settings.Metadata.Description)
	}
	return stored, nil
}
