package ndimage

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/nd"
	"github.com/clkit-go/clkit/pipeline"
)

// Decode returns the upright picture of a file as an array, by [pipeline.Decode]. T is as for
// [From]. It also works where the arrays are in plain Go.
func Decode[T Sample](ctx context.Context, on *nd.Device, file *imageio.Reader) (a nd.Array[T], err error) {
	if file == nil {
		return a, fmt.Errorf("%w: the reader is nil", cl.ErrArgument)
	}
	if on.Queue() == nil {
		return decodeInGo[T](ctx, on, file)
	}
	m, err := pipeline.Decode(ctx, on.Queue(), file)
	if err != nil {
		return a, err
	}
	defer m.Close()
	return From[T](on, m)
}

func decodeInGo[T Sample](ctx context.Context, on *nd.Device, file *imageio.Reader) (a nd.Array[T], err error) {
	img, err := file.Decode(ctx)
	if err != nil {
		return a, err
	}
	switch depth, sides := imageops.DepthOf[T](), sidesOf(img.Shape); {
	case depth == img.Depth:
		a = nd.From(on, dtype.Cast[T](img.Pix), sides...)
	case depth == imageops.Int32 && img.Depth.Size() == 2:
		a = widen[T](nd.From(on, img.Pix, append(sides, 2)...), img.Depth)
	default:
		return a, fmt.Errorf("%w: asked for %v samples of a %v image", imageops.ErrShape, depth, img.Shape)
	}
	return a, a.Err()
}
