// Package imageio reads and writes PNG, JPEG and TIFF files as [imageops.Image]
// values, with the channels and the depth that the files have.
//
// A file is known by its content, not its name. Its orientation tag is applied,
// so the image is upright. What cannot be read in full, such as an animation or
// a stack of pages, is refused by name and never cut short. [Save] writes a file
// whole or not at all.
//
// An error about a file's content wraps [ErrCorrupt], [ErrUnsupported] or
// [ErrLimit]. Errors of the file system, the reader or the context wrap none of them.
package imageio

import "github.com/clkit-go/clkit/internal/codec"

var (
	// ErrCorrupt is wrapped by the error for a file that is empty, truncated or
	// against its format's rules.
	ErrCorrupt = codec.ErrCorrupt
	// ErrUnsupported is wrapped by the error for a format, or a feature of one,
	// that cannot be read or written. The error names it.
	ErrUnsupported = codec.ErrUnsupported
	// ErrLimit is wrapped by the error for a file of more than 2³⁰ pixels, and for
	// an image too large for the format it is to be written in.
	ErrLimit = codec.ErrLimit
)
