// Package jpegread decodes baseline JPEG files on an OpenCL device, to the same pixels as package jpeg.
package jpegread

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
)

// Faster reports whether [Decode] will try the file, because the device is likely to beat Go at it.
func Faster(context.Context, *cl.Device, *imageio.Reader) bool { return false }

// Decode fills dst, which has the bytes of the file's shape, and waits for that. If it is not done,
// and there is no error, the file is for the Go decoder.
func Decode(context.Context, *cl.Queue, *cl.Buffer[byte], *imageio.Reader) (done bool, err error) {
	return false, nil
}
