package codec

import (
	"fmt"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/hostmem"
)

// CheckMemory returns an [ErrLimit] if the host lacks that many more bytes for a purpose.
func CheckMemory(bytes float64, purpose string) error {
	if err := hostmem.Check(bytes); err != nil {
		return fmt.Errorf("%w: %s: %w", ErrLimit, purpose, err)
	}
	return nil
}

// NewImage is [imageops.NewImage], unless the host lacks the memory.
func NewImage(shape imageops.Shape) (*imageops.Image, error) {
	if err := shape.Check(); err != nil {
		return nil, err
	}
	if err := CheckMemory(float64(shape.Bytes()), "a picture of "+shape.String()); err != nil {
		return nil, err
	}
	return imageops.NewImage(shape)
}

// CheckRows refuses a picture so wide that the host lacks the memory for the
// few rows that a codec works on.
func CheckRows(shape imageops.Shape) error {
	const rowsInUse = 8
	return CheckMemory(rowsInUse*float64(shape.RowBytes()), "the codec's rows")
}
