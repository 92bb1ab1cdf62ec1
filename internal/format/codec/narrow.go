package codec

import (
	"fmt"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Narrow converts a stored sample, and refuses one that would change by more than a float's rounding.
func Narrow[To imageops.Sample, From dtype.Number](v From) (To, error) {
	narrow := To(v)
	if isFloat := From(1)/2 != 0; isFloat {
		if !math.IsInf(float64(narrow), 0) || math.IsInf(float64(v), 0) {
			return narrow, nil
		}
	} else if float64(narrow) == float64(v) {
		return narrow, nil
	}
	return 0, fmt.Errorf("%w: %w: 64-bit samples are read as 32-bit ones, and %v cannot hold %v", ErrUnsupported, imageops.ErrRange, dtype.Of[To](), v)
}

// KeepValues returns the stored values of a signed or 32-bit image at a depth that holds
// them. A no-data value that it cannot hold becomes the nearest that it can.
func KeepValues(img *imageops.Image, depth imageops.Depth) (*imageops.Image, error) {
	shape := img.Shape
	shape.Depth, shape.NoData = depth, imageops.NoData{}
	kept, err := NewImage(shape)
	if err != nil {
		return nil, err
	}
	least, most := dtype.ForImages[depth].Range()
	for i := range img.Width * img.Height * img.Channels {
		Store(kept, i, min(max(Stored(img, i), least), most))
	}
	return kept, nil
}

// Store sets a sample to a value that the image's depth holds.
func Store(img *imageops.Image, index int, v float64) {
	switch img.Depth {
	case imageops.Uint8:
		img.Pix[index] = uint8(v)
	case imageops.Uint16:
		dtype.Cast[uint16](img.Pix)[index] = uint16(v)
	case imageops.Int16:
		dtype.Cast[int16](img.Pix)[index] = int16(v)
	case imageops.Int32:
		dtype.Cast[int32](img.Pix)[index] = int32(v)
	case imageops.Uint32:
		dtype.Cast[uint32](img.Pix)[index] = uint32(v)
	default:
		dtype.Cast[float32](img.Pix)[index] = float32(v)
	}
}

// Stored returns the stored value of an image's sample.
func Stored(img *imageops.Image, index int) float64 {
	switch img.Depth {
	case imageops.Uint8:
		return float64(img.Pix[index])
	case imageops.Uint16:
		return float64(dtype.Cast[uint16](img.Pix)[index])
	case imageops.Int16:
		return float64(dtype.Cast[int16](img.Pix)[index])
	case imageops.Int32:
		return float64(dtype.Cast[int32](img.Pix)[index])
	case imageops.Uint32:
		return float64(dtype.Cast[uint32](img.Pix)[index])
	default:
		return float64(dtype.Cast[float32](img.Pix)[index])
	}
}
