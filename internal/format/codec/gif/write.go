package gif

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

const maxColors = 256

// Encode writes img exactly if it has at most 256 colours, counting transparency
// as one. Otherwise it is dithered to a palette that is fitted to it.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	if max(img.Width, img.Height) > math.MaxUint16 {
		return fmt.Errorf("%w: GIF has a limit of %d pixels a side, and the image is %d×%d", codec.ErrLimit, math.MaxUint16, img.Width, img.Height)
	}
	if err := codec.CheckMemory(float64(img.Width)*float64(img.Height), "encoding GIF"); err != nil {
		return err
	}
	if options.Packing.Palette != nil {
		indexed := &image.Paletted{Pix: img.Pix, Stride: img.Width, Rect: img.Bounds()}
		for _, c := range options.Packing.Colors() {
			indexed.Palette = append(indexed.Palette, color.RGBA(c)) // left unmultiplied, the transparent entry keeps its colour
		}
		return gif.Encode(codec.Cancellable(ctx, w), indexed, nil)
	}
	img, err := codec.Convert(ctx, img, "GIF", img.Channels, imageops.Uint8, options.Warn)
	if err != nil {
		return err
	}
	transparent, partial := surveyAlpha(img)
	if partial {
		options.Warn("GIF has no partial transparency: each pixel is made opaque or clear, whichever is nearer (PNG and TIFF keep it)")
	}
	indexed := image.NewPaletted(img.Bounds(), nil)
	exact := indexExactly(ctx, indexed, img)
	if err := ctx.Err(); err != nil {
		return err
	}
	if !exact {
		options.Warn("GIF holds 256 colours: the image is dithered to a palette (PNG and TIFF keep every colour)")
		if err := dither(ctx, indexed, img, transparent); err != nil {
			return err
		}
	}
	return gif.Encode(codec.Cancellable(ctx, w), indexed, nil)
}

// colorAt returns pixel i as GIF can show it: opaque, or the zero colour.
func colorAt(img *imageops.Image, i int) color.RGBA {
	p := img.Pix[i*img.Channels:][:img.Channels]
	switch {
	case img.HasAlpha() && p[len(p)-1] < 0x80:
		return color.RGBA{}
	case len(p) < 3:
		return color.RGBA{R: p[0], G: p[0], B: p[0], A: 0xff}
	}
	return color.RGBA{R: p[0], G: p[1], B: p[2], A: 0xff}
}

// surveyAlpha reports whether any pixel comes out clear, and whether any is neither clear nor opaque.
func surveyAlpha(img *imageops.Image) (transparent, partial bool) {
	for i := img.Channels - 1; img.HasAlpha() && i < len(img.Pix); i += img.Channels {
		transparent = transparent || img.Pix[i] < 0x80
		partial = partial || img.Pix[i] != 0 && img.Pix[i] != 0xff
	}
	return transparent, partial
}

// indexExactly gives each colour of img an index, and reports whether there were enough.
func indexExactly(ctx context.Context, dst *image.Paletted, img *imageops.Image) bool {
	indices := make(map[color.RGBA]uint8, maxColors)
	for y := 0; y < img.Height && ctx.Err() == nil; y++ {
		for i := y * img.Width; i < (y+1)*img.Width; i++ {
			c := colorAt(img, i)
			index, known := indices[c]
			if !known {
				if len(indices) == maxColors {
					return false
				}
				index = uint8(len(indices))
				indices[c], dst.Palette = index, append(dst.Palette, c)
			}
			dst.Pix[i] = index
		}
	}
	return true
}

// dither spreads each pixel's error over its neighbours, by Floyd and Steinberg's weights.
func dither(ctx context.Context, dst *image.Paletted, img *imageops.Image, transparent bool) error {
	count := maxColors
	if transparent {
		count--
	}
	palette := newNearest(fitPalette(sampleColors(img), count))
	dst.Palette = nil
	for _, c := range palette.colors {
		dst.Palette = append(dst.Palette, color.RGBA{R: c[0], G: c[1], B: c[2], A: 0xff})
	}
	if transparent {
		dst.Palette = append(dst.Palette, color.RGBA{})
	}
	// Errors are in sixteenths of a level. Pixel x is at x+1, so that the edges need no test.
	here, below := make([][3]int32, img.Width+2), make([][3]int32, img.Width+2)
	for y := 0; y < img.Height && ctx.Err() == nil; y++ {
		for x := range img.Width {
			i := y*img.Width + x
			c := colorAt(img, i)
			if c.A == 0 {
				dst.Pix[i] = uint8(len(palette.colors))
				continue
			}
			wanted := rgb{c.R, c.G, c.B}
			for k, v := range wanted {
				wanted[k] = uint8(min(max(int32(v)+(here[x+1][k]+8)>>4, 0), 0xff))
			}
			dst.Pix[i] = palette.index(wanted)
			for k, got := range palette.colors[dst.Pix[i]] {
				miss := int32(wanted[k]) - int32(got)
				here[x+2][k] += 7 * miss
				below[x][k] += 3 * miss
				below[x+1][k] += 5 * miss
				below[x+2][k] += miss
			}
		}
		here, below = below, here
		clear(below)
	}
	return ctx.Err()
}
