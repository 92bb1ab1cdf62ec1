package imagej

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// isRamp reports whether the table is all the greys in order, from the given one on.
func (e Extras) isRamp(first byte) bool {
	for i, level := range e.Table {
		if level != byte(i)^first {
			return false
		}
	}
	return true
}

// Inverts reports whether the picture is shown in greys from white to black.
func (e Extras) Inverts() bool {
	return e.Table == nil && e.Inverted || e.Table != nil && e.isRamp(0xff)
}

// Colours reports whether the picture is shown in other than the greys in order, either way.
func (e Extras) Colours() bool { return !e.isRamp(0) && !e.isRamp(0xff) }

// Invert returns a copy of an 8- or 16-bit image with black and white exchanged.
func Invert(img *imageops.Image) (*imageops.Image, error) {
	inverted, err := codec.NewImage(img.Shape)
	if err != nil {
		return nil, err
	}
	if mark, marked := img.NoData.Value(); marked {
		inverted.NoData = imageops.NoDataValue(describe.White(img.Depth) - mark)
	}
	for i, b := range img.Pix {
		inverted.Pix[i] = ^b
	}
	return inverted, nil
}

// Paint returns a grey image as ImageJ shows it: in the table's colours, which span
// the display range. With no range, they span the values of all but an 8-bit image.
func (e Extras) Paint(ctx context.Context, img *imageops.Image) (*imageops.Image, error) {
	painted, err := codec.NewImage(imageops.Shape{Width: img.Width, Height: img.Height, Channels: 3, Depth: imageops.Uint8})
	if err != nil {
		return nil, err
	}
	low, high := 0.0, 255.0
	switch bias := describe.Bias(img.Depth); {
	case e.Range != nil && e.Range[0] < e.Range[1]:
		low, high = e.Range[0]-bias, e.Range[1]-bias
	case img.Depth != imageops.Uint8:
		survey := units.Of(img)
		low, high = survey.Low, survey.High
	}
	return painted, parallel.For(ctx, img.Width*img.Height, 1<<16, func(from, to int) {
		for i := from; i < to; i++ {
			index := int(dtype.Round8(float32((codec.Stored(img, i) - low) / (high - low))))
			copy(painted.Pix[3*i:], []byte{e.Table[index], e.Table[256+index], e.Table[512+index]})
		}
	})
}
