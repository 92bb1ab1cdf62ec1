// Package imageio reads and writes image files as [imageops.Image] values, with
// the channels and the depth that the files have. It reads PNG, JPEG, TIFF, WebP,
// BMP, GIF, PNM, PFM and NumPy's .npy, and writes all but WebP.
//
// A file is known by its content, not its name. Its orientation tag is applied,
// so the image is upright. Nothing is cut short or changed in silence: an
// animation or a rare kind of file is refused by name, and what a format cannot
// hold is reported through [WithWarnings]. [Save] writes a file whole or not at all.
//
// [Load] and [Decode] give the pixels of a single picture. A [Reader] also gives
// the shape before any decoding, the [Metadata] and the pages of a stack, and
// decodes into the caller's memory. A [StackWriter] writes pages one by one.
//
// An error about a file's content wraps [ErrCorrupt], [ErrUnsupported] or
// [ErrLimit]. Errors of the file system, the reader or the context wrap none of them.
package imageio

import "github.com/clkit-go/clkit/internal/format/codec"

var (
	// ErrCorrupt is wrapped by the error for a file that is empty, truncated or
	// against its format's rules.
	ErrCorrupt = codec.ErrCorrupt
	// ErrUnsupported is wrapped by the error for a format, or a feature of one,
	// that cannot be read or written. The error names it. It wraps [errors.ErrUnsupported].
	ErrUnsupported = codec.ErrUnsupported
	// ErrLimit is wrapped by the error for a picture of a gigapixel or more (see
	// [WithMaxPixels]), and for an image too large for the format it is to be written in.
	ErrLimit = codec.ErrLimit
)
