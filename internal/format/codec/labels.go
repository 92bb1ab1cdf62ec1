package codec

import (
	"fmt"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// CheckLabels refuses a format, by its name, that is not for labels.
func CheckLabels(format string) error {
	if slices.Contains([]string{"TIFF", "NPY", "PNG"}, format) {
		return nil
	}
	return fmt.Errorf("%w: labels are not written as %s: write TIFF, .npy or PNG, or end the chain with outline for a picture of them", imageops.ErrRange, format)
}

// FitLabels returns labels as a format stores them: for PNG, at its smallest depth that holds them.
func FitLabels(labels *imageops.Image, format string) (*imageops.Image, error) {
	if format != "PNG" {
		return labels, CheckLabels(format)
	}
	numbers := *labels
	numbers.Labels = false
	switch largest := slices.Max(dtype.Cast[uint32](labels.Pix)); {
	case largest <= math.MaxUint8:
		return KeepValues(&numbers, imageops.Uint8)
	case largest <= math.MaxUint16:
		return KeepValues(&numbers, imageops.Uint16)
	default:
		return nil, fmt.Errorf("%w: the labels reach %d, and PNG holds them only up to %d: write TIFF or .npy", imageops.ErrRange, largest, math.MaxUint16)
	}
}
