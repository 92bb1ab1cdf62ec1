package npy

import (
	"cmp"
	"context"
	"io"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/npy"
)

// EncodePage writes one of an array's pages, which all have one shape, and before the
// first the header. Narrow grey pages get a side of 1, lest their columns be read as channels.
func EncodePage(ctx context.Context, w io.Writer, img *imageops.Image, index, pages int, asBool bool) (err error) {
	w, element := codec.Cancellable(ctx, w), dtype.ForImages[img.Depth]
	if asBool && img.Channels == 1 {
		if img, err = (codec.Packing{Bits: 1}).Pack(img); img == nil {
			return cmp.Or(err, codec.Unsupported("levels of grey in an array of booleans"))
		}
		element = dtype.Bool
	}
	shape := []int{pages, img.Height, img.Width}
	if img.Channels > 1 || img.Width <= 4 {
		shape = append(shape, img.Channels)
	}
	if index == 0 {
		if err := npy.WriteHeader(w, element, shape); err != nil {
			return err
		}
	}
	return npy.WriteElements(w, element, img.Pix)
}
