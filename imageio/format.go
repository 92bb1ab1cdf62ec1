package imageio

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/jpeg"
	"github.com/clkit-go/clkit/internal/codec/png"
	"github.com/clkit-go/clkit/internal/codec/tiff"
)

// Format is a kind of image file.
type Format int

// The formats. The zero Format is none of them.
const (
	PNG Format = iota + 1
	JPEG
	TIFF
)

// formats declares each format once, at its own index.
var formats = [...]struct {
	name       string
	extensions []string
	signatures []string // the ways a file can begin
	floats     bool
	open       func(*codec.Source) (codec.File, error)
	encode     func(context.Context, io.Writer, *imageops.Image, codec.Options) error
}{
	PNG:  {"PNG", []string{"png"}, []string{png.Signature}, false, png.Open, png.Encode},
	JPEG: {"JPEG", []string{"jpg", "jpeg", "jpe", "jfif"}, []string{"\xff\xd8\xff"}, false, jpeg.Open, jpeg.Encode},
	TIFF: {"TIFF", []string{"tif", "tiff"}, []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, true, tiff.Open, tiff.Encode},
}

const knownFormats = "the formats are PNG, JPEG and TIFF"

func (f Format) valid() bool { return f > 0 && int(f) < len(formats) }

// String returns "PNG", "JPEG" or "TIFF".
func (f Format) String() string {
	if !f.valid() {
		return fmt.Sprintf("Format(%d)", int(f))
	}
	return formats[f].name
}

// Supports reports whether [Encode] takes images of this depth. Only TIFF takes
// floats. JPEG takes 16-bit images, but rounds them to 8 bits with a warning.
func (f Format) Supports(depth imageops.Depth) bool {
	return f.valid() && depth.Size() > 0 && (depth != imageops.Float32 || formats[f].floats)
}

// ParseFormat reads a format's name or extension, such as "png", "JPEG" or ".tif".
func ParseFormat(name string) (Format, error) {
	extension := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), ".")
	for f, format := range formats {
		if slices.Contains(format.extensions, extension) {
			return Format(f), nil
		}
	}
	return 0, codec.Unsupported("the format %q (%s)", name, knownFormats)
}

// FormatOf returns the format that the extension of path stands for. It is for
// files to be written, and does not open path.
func FormatOf(path string) (Format, error) {
	extension := filepath.Ext(path)
	if extension == "" {
		return 0, fmt.Errorf("%s: %w", path, codec.Unsupported("a name with no extension to tell the format by (%s)", knownFormats))
	}
	f, err := ParseFormat(extension)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}
