package pipeline

import (
	"context"
	"fmt"
	"image"
	"sync/atomic"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
)

// DeviceImage is an image in a device's memory, laid out like [imageops.Image]:
// channel c of the pixel at (x, y) is sample (y*Width+x)*Channels+c.
type DeviceImage struct {
	shape   imageops.Shape
	profile imageops.Profile
	pix     *cl.Buffer[byte]
	opacity atomic.Int32
}

// What is known of a device image's alpha. An opaque image takes faster kernels.
const (
	unknown int32 = iota
	opaque
	exposed // the caller has the buffer and may write to it at any time
)

func (m *DeviceImage) noteOpaque(is bool) {
	if is {
		m.opacity.CompareAndSwap(unknown, opaque)
	} else {
		m.opacity.CompareAndSwap(opaque, unknown)
	}
}

// NewDeviceImage returns an image whose samples are yet to be written.
func NewDeviceImage(ctx context.Context, dev *cl.Device, shape imageops.Shape) (*DeviceImage, error) {
	if err := shape.Check(); err != nil {
		return nil, err
	}
	pix, err := cl.Alloc[byte](ctx, dev, shape.NumBytes())
	if err != nil {
		return nil, err
	}
	return &DeviceImage{shape: shape, pix: pix}, nil
}

// Upload returns a copy of img on q's device.
func Upload(ctx context.Context, q *cl.Queue, img image.Image) (*DeviceImage, error) {
	in, err := imageops.FromImage(img)
	if err != nil {
		return nil, err
	}
	m, err := NewDeviceImage(ctx, q.Device(), in.Shape)
	if err != nil {
		return nil, err
	}
	if err := m.Write(ctx, q, in); err != nil {
		_ = m.Close()
		return nil, err
	}
	return m, nil
}

// FromBuffer returns an image that uses the memory of samples, without a copy.
// The image and the buffer are each closed on their own.
func FromBuffer[T imageops.Sample](samples *cl.Buffer[T], width, height, channels int) (*DeviceImage, error) {
	return FromBufferAs(samples, imageops.Shape{Width: width, Height: height, Channels: channels, Depth: imageops.DepthOf[T]()})
}

// FromBufferAs is [FromBuffer] for any shape of T's depth, such as a volume's or that of labels.
func FromBufferAs[T imageops.Sample](samples *cl.Buffer[T], shape imageops.Shape) (*DeviceImage, error) {
	m := &DeviceImage{shape: shape}
	if err := shape.Check(); err != nil {
		return nil, err
	}
	if want, depth := shape.NumPixels()*shape.Channels, imageops.DepthOf[T](); samples.Len() != want || shape.Depth != depth {
		return nil, fmt.Errorf("%w: %v has %d samples, and the buffer %d that are %v", imageops.ErrShape, shape, want, samples.Len(), depth)
	}
	var err error
	if m.pix, err = cl.Reinterpret[byte](samples); err != nil {
		return nil, err
	}
	m.opacity.Store(exposed)
	return m, nil
}

// Buffer returns the image's memory for your own kernels, without a copy. T
// must match the depth. The image and the buffer are each closed on their own.
func Buffer[T imageops.Sample](m *DeviceImage) (*cl.Buffer[T], error) {
	if depth := imageops.DepthOf[T](); depth != m.Shape().Depth {
		return nil, fmt.Errorf("%w: asked for %v samples of a %v image", imageops.ErrShape, depth, m.Shape())
	}
	m.opacity.Store(exposed)
	return cl.Reinterpret[T](m.pix)
}

// Shape returns the image's size, channels and depth.
func (m *DeviceImage) Shape() imageops.Shape {
	if m == nil {
		return imageops.Shape{}
	}
	return m.shape
}

// Write replaces the samples by those of img, which has the same size, channels and depth.
func (m *DeviceImage) Write(ctx context.Context, q *cl.Queue, img image.Image) error {
	in, err := imageops.FromImage(img)
	if err != nil {
		return err
	}
	if m == nil || adopt(&m.shape, in.Shape) != nil {
		return fmt.Errorf("%w: cannot write %v into %v", imageops.ErrShape, in.Shape, m.Shape())
	}
	if m.profile != in.Profile { // others may be reading it
		m.profile = in.Profile
	}
	err = m.pix.Write(ctx, q, in.Pix)
	m.noteOpaque(err == nil && isOpaque(ctx, in))
	return err
}

// Download waits for the work before it on q, and returns a copy of the image.
func (m *DeviceImage) Download(ctx context.Context, q *cl.Queue) (*imageops.Image, error) {
	out, err := imageops.NewImage(m.Shape())
	if err != nil {
		return nil, err
	}
	if err := m.pix.Download(ctx, q, out.Pix); err != nil {
		return nil, err
	}
	out.Profile = m.profile
	return out, nil
}

// Close frees the image, once the work queued on it is done.
func (m *DeviceImage) Close() error {
	if m == nil {
		return nil
	}
	return m.pix.Close()
}
