package imageio

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// fitSamples returns img with channels and a depth that the format's encoder takes.
func (f Format) fitSamples(img *imageops.Image, settings codec.Options) (_ *imageops.Image, err error) {
	if img = withBands(img, settings.Metadata.NoAlpha); img.NoAlpha && f != TIFF && f != NPY {
		if img, err = f.dropBand(img, settings); err != nil {
			return nil, err
		}
	}
	switch {
	case f.takes(img.Depth):
		return img, nil
	case img.Depth != imageops.Float32 && f == PNM && settings.Extension == ".pbm":
		return codec.BlackAndWhite(img)
	case img.Depth == imageops.Float32:
		err := codec.Unsupported("float samples in %v: write TIFF, or choose a depth of 8 or 16 bits", f)
		if survey := units.Of(img); survey.Units() == imageops.Counts {
			err = fmt.Errorf("%w (%w)", err, survey.Refusal(formats[f].keeps[0]))
		}
		return nil, err
	}
	all := &imageops.Image{Shape: img.Shape, Pix: img.Pix}
	all.NoAlpha = true // alpha must fit too
	depth, err := units.Of(all).Smallest(f.Keeps)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", f, err)
	}
	return codec.KeepValues(img, depth)
}

// withBands returns img, or the same samples under a shape whose NoAlpha is set just
// where there is a last channel that is not alpha.
func withBands(img *imageops.Image, independent bool) *imageops.Image {
	marked := *img
	marked.NoAlpha = (img.NoAlpha || independent) && img.Channels%2 == 0
	return &marked
}

// dropBand leaves the colours of a picture that has a further band. Without colours, no channel is the lesser one.
func (f Format) dropBand(img *imageops.Image, settings codec.Options) (*imageops.Image, error) {
	if img.Channels == 2 || settings.Metadata.NoAlpha {
		return nil, codec.Unsupported("%d channels without alpha in %v: write TIFF or .npy, or say that the last is alpha (--alpha yes)", img.Channels, f)
	}
	settings.Warn(fmt.Sprintf("%v cannot hold a fourth band that is not alpha, so it is left out (TIFF and .npy keep it, and --alpha yes takes it for alpha)", f))
	shape := img.Shape
	shape.Channels, shape.NoAlpha = 3, false
	colours, err := codec.NewImage(shape)
	if err != nil {
		return nil, err
	}
	size, to := img.Depth.Size(), colours.Pix
	for pixel := range slices.Chunk(img.Pix, 4*size) {
		to = to[copy(to, pixel[:3*size]):]
	}
	return colours, nil
}

// WithAlpha says whether the last of two or four channels is alpha, whatever the file says.
func WithAlpha(isAlpha bool) ReadOption {
	return ReadOption{func(r *Reader) { r.alpha = &isAlpha }}
}

// readPage returns a page of the file, with the meaning that [WithAlpha] gives it.
func (r *Reader) readPage(index int) (codec.Page, error) {
	page, err := r.file.Page(index)
	if err != nil || r.alpha == nil || page.Shape.Channels%2 != 0 {
		return page, err
	}
	stored, decode := page.Shape, page.Decode
	page.Shape.NoAlpha, page.Metadata.NoAlpha = !*r.alpha, page.Metadata.NoAlpha && !*r.alpha
	page.Decode = func(ctx context.Context, dst *imageops.Image) error {
		return decode(ctx, &imageops.Image{Shape: stored, Pix: dst.Pix})
	}
	return page, nil
}
