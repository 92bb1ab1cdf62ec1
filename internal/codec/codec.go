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
	ErrUnsupported = errors.New("not supported")
	ErrLimit       = errors.New("past a limit")
)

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

// A Page is one picture of a file, with its header read and its pixels still to decode.
type Page struct {
	// Shape is the shape of the picture as it is stored, before its orientation.
	Shape       imageops.Shape
	Orientation Orientation
	// Decode returns an image of that shape.
	Decode func(context.Context) (*imageops.Image, error)
}

// Options are what an encoder is told beside the image.
type Options struct {
	Quality int          // 1 to 100, for lossy formats
	Warn    func(string) // not nil; called on the caller's goroutine
}

// MaxDeflateRatio is the most that deflate can expand: 258 bytes from 2 bits.
const MaxDeflateRatio = 1032

const (
	maxPixels = 1 << 30
	maxSide   = 1 << 28 // as in imageops.Shape.Check
)

// CheckSize refuses the size in a header if it is empty or past the limit.
func CheckSize(width, height uint64) error {
	switch {
	case width == 0 || height == 0:
		return Corrupt("the header gives a size of %d×%d", width, height)
	case height > maxPixels/width:
		return fmt.Errorf("%w: %d×%d is more than the limit of %d pixels", ErrLimit, width, height, maxPixels)
	case max(width, height) > maxSide:
		return fmt.Errorf("%w: %d×%d is more than the limit of %d pixels a side", ErrLimit, width, height, maxSide)
	}
	return nil
}
