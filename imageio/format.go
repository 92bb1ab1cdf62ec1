package imageio

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/bmp"
	"github.com/clkit-go/clkit/internal/format/codec/gif"
	"github.com/clkit-go/clkit/internal/format/codec/heif"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
	"github.com/clkit-go/clkit/internal/format/codec/npy"
	"github.com/clkit-go/clkit/internal/format/codec/png"
	"github.com/clkit-go/clkit/internal/format/codec/pnm"
	"github.com/clkit-go/clkit/internal/format/codec/sniff"
	"github.com/clkit-go/clkit/internal/format/codec/tiff"
	"github.com/clkit-go/clkit/internal/format/codec/webp"
)

// Format is a kind of image file.
type Format int

// The formats. The zero Format is none of them.
const (
	PNG Format = iota + 1
	JPEG
	TIFF
	WebP // written with the system's libwebp
	BMP
	GIF
	PNM // PBM, PGM, PPM and PAM
	PFM
	NPY  // NumPy's .npy
	HEIF // such as HEIC; only read, with the system's libheif
	AVIF // the same
)

var (
	only8     = []imageops.Depth{imageops.Uint8}
	integers  = []imageops.Depth{imageops.Uint8, imageops.Uint16}
	onlyFloat = []imageops.Depth{imageops.Float32}
	allDepths = []imageops.Depth{imageops.Uint8, imageops.Uint16, imageops.Float32, imageops.Int16, imageops.Int32, imageops.Uint32}
)

// formats declares each format once, at its own index.
var formats = [...]struct {
	name       string
	extensions []string // the usual one first
	keeps      []imageops.Depth
	open       func(*codec.Source) (codec.File, error)
	encode     func(context.Context, io.Writer, *imageops.Image, codec.Options) error
}{
	PNG:  {"PNG", []string{".png"}, integers, png.Open, png.Encode},
	JPEG: {"JPEG", []string{".jpg", ".jpeg", ".jpe", ".jfif"}, only8, jpeg.Open, jpeg.Encode},
	TIFF: {"TIFF", []string{".tif", ".tiff"}, allDepths, tiff.Open, tiff.Encode},
	WebP: {"WebP", []string{".webp"}, only8, webp.Open, webp.Encode},
	BMP:  {"BMP", []string{".bmp"}, only8, bmp.Open, bmp.Encode},
	GIF:  {"GIF", []string{".gif"}, only8, gif.Open, gif.Encode},
	PNM:  {"PNM", []string{".pnm", ".pbm", ".pgm", ".ppm", ".pam"}, integers, pnm.Open, pnm.Encode},
	PFM:  {"PFM", []string{".pfm"}, onlyFloat, pnm.Open, pnm.EncodeFloat},
	NPY:  {"NPY", []string{".npy"}, allDepths, npy.Open, npy.Encode},
	HEIF: {"HEIF", []string{".heic", ".heif", ".hif"}, nil, heif.Open, nil},
	AVIF: {"AVIF", []string{".avif"}, nil, heif.Open, nil},
}

const knownFormats = sniff.Known

func (f Format) valid() bool { return f > 0 && int(f) < len(formats) }

// String returns the format's name, as its constant spells it.
func (f Format) String() string {
	if !f.valid() {
		return fmt.Sprintf("Format(%d)", int(f))
	}
	return formats[f].name
}

// Extension returns the format's usual extension, such as ".jpg".
func (f Format) Extension() string {
	if !f.valid() {
		return ""
	}
	return formats[f].extensions[0]
}

// Extensions returns the extensions of all the formats that are read, in lower
// case and with the dot. They serve to pick the images out of a folder.
func Extensions() []string {
	var all []string
	for _, format := range formats {
		all = append(all, format.extensions...)
	}
	return all
}

// CanWrite reports whether [Encode] writes the format. HEIF and AVIF are only
// read, and WebP is written if the system has libwebp.
func (f Format) CanWrite() bool { return f.checkWritable() == nil }

// Keeps reports whether the files that [Encode] writes store samples at this depth.
func (f Format) Keeps(depth imageops.Depth) bool {
	return f.valid() && slices.Contains(formats[f].keeps, depth)
}

// takes reports whether the format's encoder takes images of this depth, if need be by
// changing it: JPEG, WebP, BMP and GIF round 16 bits to 8 with a warning, and PFM makes
// floats of integers. Other depths are taken only where they are kept.
func (f Format) takes(depth imageops.Depth) bool {
	return f.Keeps(depth) || f.CanWrite() && slices.Contains(integers, depth)
}

func (f Format) checkWritable() error {
	switch {
	case !f.valid():
		return codec.Unsupported("%v (%s)", f, knownFormats)
	case formats[f].encode == nil:
		return codec.Unsupported("writing %v, which is only read: write PNG, JPEG or WebP", f)
	case f == WebP:
		return webp.CheckEncoder()
	}
	return nil
}

// dotted turns a format's name, or an extension in any spelling, into a form like ".png".
func dotted(name string) string {
	return "." + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), ".")
}

// ParseFormat reads a format's name or extension, such as "png", "JPEG" or ".tif".
func ParseFormat(name string) (Format, error) {
	for f, format := range formats {
		if slices.Contains(format.extensions, dotted(name)) {
			return Format(f), nil
		}
	}
	return 0, codec.Unsupported("the format %q (%s)", name, knownFormats)
}

// FormatOf returns the format that the extension of path stands for. It is for
// files to be written: it refuses a format that cannot be, and does not open path.
func FormatOf(path string) (Format, error) {
	extension := filepath.Ext(path)
	if extension == "" {
		return 0, fmt.Errorf("%s: %w", path, codec.Unsupported("a name with no extension to tell the format by (%s)", knownFormats))
	}
	f, err := ParseFormat(extension)
	if err == nil {
		err = f.checkWritable()
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}
