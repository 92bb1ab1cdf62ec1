// Package codec holds what the file formats in the folders below it share: the
// errors, the source of bytes, orientation, and the encoding of bands in parallel.
package codec

import (
	"context"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/imageops"
)

// The kinds of error, which package imageio exports and describes.
var (
	ErrCorrupt     = errors.New("corrupt image")
	ErrUnsupported = error(unsupported{})
	ErrLimit       = errors.New("past a limit")
)

// unsupported is an [errors.ErrUnsupported], as package cl gives for a device.
type unsupported struct{}

func (unsupported) Error() string { return "not supported" }
func (unsupported) Unwrap() error { return errors.ErrUnsupported }

// ErrTruncated is the error for a file that ends before its data does.
var ErrTruncated = Corrupt("the file is truncated")

// Corrupt returns an error that wraps [ErrCorrupt] and states the cause.
func Corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrCorrupt, fmt.Sprintf(format, args...))
}

// Unsupported returns an error that wraps [ErrUnsupported] and names the feature.
func Unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// A File is an image file whose headers have been read.
type File struct {
	// Pages is the number of pictures in a stack, and otherwise 1.
	Pages int
	// Page returns the picture at an index below Pages, from any goroutine.
	Page func(index int) (Page, error)
	// End finds the offset at which another file could follow this one.
	End func() uint64
}

// EndingAt returns the file with an end that is known already.
func (f File) EndingAt(offset uint64) File {
	f.End = func() uint64 { return offset }
	return f
}

// Single returns a file of one page, unless there is an error.
func Single(page Page, err error) (File, error) {
	if err != nil {
		return File{}, err
	}
	return File{Pages: 1, Page: func(int) (Page, error) { return page, nil }}, nil
}

// A Page is one picture of a file, with its header read and its pixels still to decode.
type Page struct {
	// Shape is the shape of the picture as it is stored, before its orientation.
	Shape        imageops.Shape
	Orientation  Orientation
	LosslessWebP bool
	// Metadata is as it is stored, before the orientation too.
	Metadata Metadata
	// Header, unless it is nil, is what the format's package needs to describe the page to a device.
	Header any
	// Warnings, unless it is nil, says what in the file Decode cannot use.
	Warnings func() []string
	// Attachments, unless it is nil, names what lies behind the picture, such as "HDR gain map".
	Attachments func() []string
	// Decode writes every sample of dst, which has that shape and may hold anything.
	Decode func(ctx context.Context, dst *imageops.Image) error
	// DecodeReduced, unless it is nil, is a faster Decode at 1/factor of the size, for a factor of 2, 4 or 8. The
	// sides of dst are rounded up, so its last column and row may stand partly for what is outside the picture.
	DecodeReduced func(ctx context.Context, dst *imageops.Image, factor int) error
	// DecodeIndices is for a page whose metadata has a palette, and a dst of 8-bit grey.
	DecodeIndices func(ctx context.Context, dst *imageops.Image) error
}

// PageOf returns what an imageio.Reader decodes: its first page, reduced as the reader is, and the
// profile that the image gets. Package imageio sets it, for the decoders that run on a device.
var PageOf func(reader any) (Page, imageops.Profile)

// Metadata is what a file says of its picture. Package imageio describes the fields.
type Metadata struct {
	ICC                      []byte
	Colors                   map[string][]byte
	XMP, IPTC                []byte
	Text                     map[string]string
	Exif                     []byte // a TIFF structure, without JPEG's "Exif\0\0"
	XResolution, YResolution float64
	Unit                     Unit
	Description              string
	NoAlpha                  bool
	Packing                  Packing
	GeoTIFF, ImageJ          []byte
	GDAL                     string
	ProfileFault             string // why the file's profile is not in ICC, if it is broken
}

// Comment is the keyword of PNG's text that is a comment in JPEG.
const Comment = "Comment"

// AddText joins a text to any that has its keyword.
func (m *Metadata) AddText(keyword, text string) {
	if m.Text == nil {
		m.Text = map[string]string{}
	}
	if earlier, found := m.Text[keyword]; found {
		text = earlier + "\n" + text
	}
	m.Text[keyword] = text
}

// Unit is the length for which a resolution counts pixels.
type Unit int

// The units. With none, a resolution gives the pixels' proportions, or goes with a unit in the description.
const (
	NoUnit Unit = iota
	Inch
	Centimetre
)

// Compression says how hard a lossless encoder works.
type Compression int

// The efforts.
const (
	Fast Compression = iota
	Best
)

// Options are what an encoder is told beside the image.
type Options struct {
	Quality     int  // 1 to 100, for lossy formats
	Lossless    bool // for WebP, in place of a quality
	Compression Compression
	Metadata    Metadata     // already made to fit the image
	Private     bool         // whether it may hold private data
	Warn        func(string) // not nil; called on the caller's goroutine
	// Extension, such as ".pgm", chooses among the kinds of a format that has several.
	Extension string
	// Packing, unless it is zero, is one that the format holds, and the image has its stored values.
	Packing Packing
}

// JPEGOptions returns what imageio.Encode tells JPEG's encoder of an image, given a slice of its WriteOptions.
// If the image is not plain, its samples are changed first. Package imageio sets it, for the encoder that runs on a device.
var JPEGOptions func(ctx context.Context, shape imageops.Shape, profile imageops.Profile, options any) (_ Options, plain bool, _ error)

// MaxDeflateRatio is the most that deflate can expand: 258 bytes from 2 bits.
const MaxDeflateRatio = 1032

const (
	// DefaultMaxPixels is the most pixels that a page may have, unless the caller says otherwise.
	DefaultMaxPixels = 1_000_000_000 - 1
	maxSide          = 1 << 28 // as in imageops.Shape.Check
)

// CheckSize refuses the size in a header if it is empty or past the limit.
func (s *Source) CheckSize(width, height uint64) error {
	switch {
	case width == 0 || height == 0:
		return Corrupt("the header gives a size of %d×%d", width, height)
	case height > s.MaxPixels/width:
		return fmt.Errorf("%w: %d×%d is more than the limit of %d pixels", ErrLimit, width, height, s.MaxPixels)
	case max(width, height) > maxSide:
		return fmt.Errorf("%w: %d×%d is more than the limit of %d pixels a side", ErrLimit, width, height, maxSide)
	}
	return nil
}
