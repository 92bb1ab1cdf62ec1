package codec

import (
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// GapMark returns the no-data value as the image's samples hold it, and whether there is one.
func GapMark(img *imageops.Image) (mark float64, marked bool) {
	if mark, marked = img.NoData.Value(); img.Depth == imageops.Float32 {
		mark = float64(float32(mark))
	}
	return mark, marked
}

// GapsAsNaN returns floats that are NaN in the cells without data. An image with no value for those stays as it is.
func GapsAsNaN(img *imageops.Image) (*imageops.Image, error) {
	mark, marked := GapMark(img)
	if !marked {
		return img, nil
	}
	shape := img.Shape
	shape.Depth, shape.NoData = imageops.Float32, imageops.NoData{}
	floats, err := NewImage(shape)
	if err != nil {
		return nil, err
	}
	samples, scale := dtype.Cast[float32](floats.Pix), dtype.ForImages[img.Depth].FullScale()
	for i := range samples {
		v := Stored(img, i)
		if isAlpha := img.HasAlpha() && i%img.Channels == img.Channels-1; v == mark && !isAlpha {
			v = math.NaN()
		}
		samples[i] = float32(v) / scale
	}
	return floats, nil
}
