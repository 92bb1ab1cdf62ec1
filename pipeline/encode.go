package pipeline

import (
	"context"
	"fmt"
	"io"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegwrite"
)

// Encode waits for the work before it on q, and writes the image to w. A GPU encodes a large JPEG
// itself, so that only its compressed bytes cross the bus. Any other file is encoded in Go from a
// download. Either way the bytes and the warnings are those of [imageio.Encode].
func (m *DeviceImage) Encode(ctx context.Context, q *cl.Queue, w io.Writer, format imageio.Format, options ...imageio.WriteOption) error {
	if m == nil || q == nil || q.Device() != m.pix.Device() {
		return fmt.Errorf("%w: Encode needs an image, and a queue on its device", cl.ErrArgument)
	}
	if format == imageio.JPEG {
		if done, err := jpegwrite.Encode(ctx, q, w, m.pix, m.shape, m.profile, options); done || err != nil {
			return err
		}
	}
	img, err := m.Download(ctx, q)
	if err != nil {
		return err
	}
	return imageio.Encode(ctx, w, img, format, options...)
}
