package npy

import (
	"context"
	"io"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/npy"
)

// EncodePage writes one of an array's pages, which all have one shape, and before the
// first the header. Narrow grey pages get a side of 1, lest their columns be read as channels.
func EncodePage(ctx context.Context, w io.Writer, img *imageops.Image, index, pages int) error {
	w, element := codec.Cancellable(ctx, w), dtype.ForImages[img.Depth]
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
