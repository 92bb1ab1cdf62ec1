package pipeline

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/devicecodec/jpegread"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// Decode returns the upright picture of a file, in any format, on q's device. A GPU decodes a large
// baseline JPEG itself, so that only its compressed bytes cross the bus. Any other file is decoded
// in Go and uploaded. Either way the pixels and the errors are those of [imageio.Reader.Decode].
//
// For a chain that begins by shrinking the picture, pass file.Reduced(p.Reduction(file.Shape())).
func Decode(ctx context.Context, q *cl.Queue, file *imageio.Reader) (*DeviceImage, error) {
	if file == nil {
		return nil, errNoFile
	}
	m, err := NewDeviceImage(ctx, q.Device(), file.Shape())
	if err != nil {
		return nil, err
	}
	if err := m.Decode(ctx, q, file); err != nil {
		_ = m.Close()
		return nil, err
	}
	return m, nil
}

var errNoFile = fmt.Errorf("%w: the reader is nil", cl.ErrArgument)

// Decode is like the function [Decode], into an image of the file's size, channels and depth. It
// returns when the samples have arrived. To decode many files, give each goroutine a queue and an image.
func (m *DeviceImage) Decode(ctx context.Context, q *cl.Queue, file *imageio.Reader) error {
	if file == nil {
		return errNoFile
	}
	if m == nil || adopt(&m.shape, file.Shape()) != nil {
		return fmt.Errorf("%w: cannot decode %v into %v", imageops.ErrShape, file.Shape(), m.Shape())
	}
	switch done, err := jpegread.Decode(ctx, q, m.pix, file); {
	case err != nil:
		return err
	case done:
		if _, profile := codec.PageOf(file); m.profile != profile { // others may be reading it
			m.profile = profile
		}
		return nil
	}
	img, err := file.Decode(ctx)
	if err != nil {
		return err
	}
	return m.Write(ctx, q, img)
}
