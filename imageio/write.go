package imageio

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"path/filepath"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/format/codec"
)

const defaultQuality = 90

// A WriteOption changes how [Save] and [Encode] write. The zero WriteOption changes nothing.
type WriteOption struct{ apply func(*codec.Options) }

// WithQuality sets the quality of JPEG and WebP, from 1 to 100. The default is 90. The other
// formats ignore it.
func WithQuality(quality int) WriteOption {
	return WriteOption{func(o *codec.Options) { o.Quality = quality }}
}

// WithLossless has WebP keep every 8-bit sample, even under transparency. The other formats ignore it.
func WithLossless() WriteOption {
	return WriteOption{func(o *codec.Options) { o.Lossless = true }}
}

// Compression says how hard the encoders of PNG, TIFF and WebP work.
type Compression int

// The efforts.
const (
	Fast = Compression(codec.Fast) // the default
	Best = Compression(codec.Best) // smaller files, in several times as long
)

// WithCompression sets the effort for PNG, TIFF and WebP. The other formats ignore it.
func WithCompression(effort Compression) WriteOption {
	return WriteOption{func(o *codec.Options) { o.Compression = codec.Compression(effort) }}
}

// WithMetadata has PNG, JPEG, TIFF and WebP files carry what of m fits the image. The
// position, serial numbers and maker notes stay behind, unless [WithPrivate] is given too.
// Its [Packing] is for the other formats too.
func WithMetadata(m Metadata) WriteOption {
	return WriteOption{func(o *codec.Options) { o.Metadata = m.stored() }}
}

// WithExtension has a PNM file be of the kind that an extension promises: "pbm"
// (black and white), "pgm" (grey), "ppm" (RGB), "pnm" (grey or RGB) or "pam", with
// a warning for each loss. Without it, [Encode] writes the simplest kind that
// loses nothing. [Save] goes by its path. The other formats ignore it.
func WithExtension(extension string) WriteOption {
	return WriteOption{func(o *codec.Options) { o.Extension = dotted(extension) }}
}

// WithWarnings has warn called, on the caller's goroutine, with a sentence for
// each thing in the image that the format cannot keep.
func WithWarnings(warn func(message string)) WriteOption {
	return WriteOption{func(o *codec.Options) { o.Warn = warn }}
}

// Save writes img to path, in the format that the extension stands for. The file
// appears whole or not at all: after a failure or a cancellation, an existing
// one is as it was. Its errors name the file.
func Save(ctx context.Context, path string, img image.Image, options ...WriteOption) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	options = append([]WriteOption{WithExtension(filepath.Ext(path))}, options...)
	return naming(path, atomicfile.Write(ctx, path, func(w io.Writer) error {
		return Encode(ctx, w, img, format, options...)
	}))
}

// Encode writes img to w, with the channels and the depth that
// [imageops.FromImage] gives it. What the format cannot hold is brought to the
// nearest that it can, with a warning for each loss (see [WithWarnings]). A float
// image is refused unless the format is TIFF, PFM or NPY.
//
// Signed and 32-bit integers keep their values. A format that lacks their type gets its
// smallest depth that holds them all, and if it has none the error wraps [imageops.ErrRange].
// Labels do the same, and go only to TIFF, NPY and PNG.
//
// A volume goes only to TIFF and NPY, with a page for each slice. TIFF gets its spacing in
// ImageJ's description, unless the metadata has a description already.
func Encode(ctx context.Context, w io.Writer, img image.Image, format Format, options ...WriteOption) error {
	settings, err := settle(options)
	if err != nil {
		return err
	}
	if err := format.checkWritable(); err != nil {
		return err
	}
	pixels, err := imageops.FromImage(img)
	if err != nil {
		return err
	}
	if err := cmp.Or(ctx.Err(), codec.CheckRows(pixels.Shape)); err != nil {
		return err
	}
	if fitToProfile(&settings, pixels); pixels.IsVolume() {
		return format.encodeVolume(ctx, w, pixels, settings, options)
	}
	if pixels.Labels {
		if pixels, err = codec.FitLabels(pixels, format.String()); err != nil {
			return err
		}
	}
	if format != TIFF {
		if pixels, err = format.withoutMeaning(ctx, pixels, &settings); err != nil {
			return err
		}
	}
	if pixels, err = format.fitSamples(pixels, settings); err != nil {
		return err
	}
	packing := settings.Metadata.Packing
	settings.Metadata = metadataOf(settings.Metadata).fit(pixels.Shape, format, settings)
	if pixels, err = format.pack(img, pixels, packing, []imageops.Shape{pixels.Shape}, &settings); err != nil {
		return err
	}
	return formats[format].encode(ctx, w, pixels, settings)
}

func init() { codec.JPEGOptions = jpegOptions }

// jpegOptions takes the steps of [Encode] that bear on an image whose samples go to JPEG's encoder as they are.
func jpegOptions(ctx context.Context, shape imageops.Shape, profile imageops.Profile, options any) (_ codec.Options, plain bool, _ error) {
	settings, err := settle(options.([]WriteOption))
	if err != nil || shape.Depth != imageops.Uint8 || shape.IsVolume() || shape.Labels || shape.NoData != (imageops.NoData{}) ||
		shape.NoAlpha || settings.Metadata.NoAlpha || len(settings.Metadata.ImageJ) > 0 {
		return settings, false, err
	}
	img := &imageops.Image{Shape: shape, Profile: profile}
	fitToProfile(&settings, img)
	_, err = JPEG.withoutMeaning(ctx, img, &settings)
	settings.Metadata = metadataOf(settings.Metadata).fit(shape, JPEG, settings)
	return settings, true, err
}

// settle applies the options to the defaults, and checks the result.
func settle(options []WriteOption) (codec.Options, error) {
	settings := codec.Options{Quality: defaultQuality}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&settings)
		}
	}
	if settings.Warn == nil {
		settings.Warn = func(string) {}
	}
	if settings.Quality < 1 || settings.Quality > 100 {
		return settings, fmt.Errorf("the quality must be from 1 to 100, not %d", settings.Quality)
	}
	if settings.Compression != codec.Fast && settings.Compression != codec.Best {
		return settings, fmt.Errorf("the compression must be Fast or Best, not %d", settings.Compression)
	}
	return settings, nil
}
