package codec

import (
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// CheckMemory returns an [ErrLimit] if the host lacks that many more bytes for a purpose.
func CheckMemory(bytes float64, purpose string) error {
	if err := hostmem.Check(bytes); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrLimit, purpose, err)
	}
	return nil
}

// NewImage is [imageops.NewImage], for which a lack of memory is an [ErrLimit].
func NewImage(shape imageops.Shape) (*imageops.Image, error) {
	img, err := imageops.NewImage(shape)
	if errors.Is(err, imageops.ErrHostMemory) {
		return nil, fmt.Errorf("%w: %w", ErrLimit, err)
	}
	return img, err
}

// CheckRows refuses a picture so wide that the host lacks the memory for the
// few rows that a codec works on.
func CheckRows(shape imageops.Shape) error {
	const rowsInUse = 8
	return CheckMemory(rowsInUse*float64(shape.RowBytes()), "the codec's rows")
}
