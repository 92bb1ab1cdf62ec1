package cl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Sample is a type that an image can hold. Kernels use read_imagef and
// write_imagef for all of them, and see the integers scaled to 0…1.
type Sample interface{ ~uint8 | ~uint16 | ~float32 }

// Image is an image2d_t: pixels in a layout of the device's choosing, which a
// kernel can read through a [Sampler]. On the host and in buffers, channel c of
// pixel (x, y) is at index (y×width + x)×channels + c.
type Image[T Sample] struct {
	view                    *view
	width, height, channels int
}

// NewImage makes an image with 1, 2 or 4 channels, whose values are undefined.
// A kernel reads a missing green or blue as 0, and a missing alpha as 1.
//
// OpenCL demands only 4 channels of a device that has images at all. Where the
// device lacks the format, the error is [errors.ErrUnsupported].
func NewImage[T Sample](ctx context.Context, dev *Device, width, height, channels int) (*Image[T], error) {
	const op = "create image"
	if err := dev.begin(ctx, op); err != nil {
		return nil, err
	}
	defer dev.gate.leave()
	format, err := dev.imageFormat(op, channels, sizeOf[T]())
	if err != nil {
		return nil, err
	}
	if limit := dev.info.MaxImageSize; width < 1 || height < 1 || width > limit[0] || height > limit[1] {
		return nil, badArgument(op, "the size %dx%d is not between 1x1 and the device's %dx%d", width, height, limit[0], limit[1])
	}
	size, err := dev.checkSize(op, width*height, channels*sizeOf[T]())
	if err != nil {
		return nil, err
	}
	create := func() (driver.Handle, error) { return dev.api.CreateImage(dev.context, format, width, height) }
	l, err := dev.newLease(ctx, op, size, func() (*block, error) { return dev.allocate(ctx, op, size, create) })
	if err != nil {
		return nil, err
	}
	return &Image[T]{&view{lease: l, size: size}, width, height, channels}, nil
}

func (d *Device) imageFormat(op string, channels, sampleSize int) (driver.ImageFormat, error) {
	format := driver.ImageFormat{
		Order: map[int]uint32{1: driver.OrderR, 2: driver.OrderRG, 4: driver.OrderRGBA}[channels],
		Type:  map[int]uint32{1: driver.UnormInt8, 2: driver.UnormInt16, 4: driver.Float}[sampleSize],
	}
	if format.Order == 0 {
		return format, badArgument(op, "an image has 1, 2 or 4 channels, not %d", channels)
	}
	if err := d.checkImages(op); err != nil {
		return format, err
	}
	formats, err := d.api.ImageFormats(d.context)
	if err == nil && !slices.Contains(formats, format) {
		err = fmt.Errorf("%w: %s has no images with %d channels of %d bits", errors.ErrUnsupported, d.info.Name, channels, 8*sampleSize)
	}
	return format, d.failed(op, err)
}

func (d *Device) checkImages(op string) error {
	if !d.info.Images {
		return fmt.Errorf("cl: %s: %w: %s has no images", op, errors.ErrUnsupported, d.info.Name)
	}
	return nil
}

// Size returns the width and the height, in pixels.
func (m *Image[T]) Size() (width, height int) {
	if m == nil {
		return 0, 0
	}
	return m.width, m.height
}

// Channels returns the number of samples in a pixel.
func (m *Image[T]) Channels() int {
	if m == nil {
		return 0
	}
	return m.channels
}

// Device returns the image's device.
func (m *Image[T]) Device() *Device { return m.memory().device() }

// Close frees the image. Commands that are already queued are not harmed.
func (m *Image[T]) Close() error { return m.memory().close("image") }

// Write replaces all the samples, as [Buffer.Write] does.
func (m *Image[T]) Write(ctx context.Context, q *Queue, samples []T) error {
	return m.transfer(ctx, q, "write image", samples, driver.Command.WriteImage)
}

// Download copies all the samples to out, as [Buffer.Download] does.
func (m *Image[T]) Download(ctx context.Context, q *Queue, out []T) error {
	return m.transfer(ctx, q, "download image", out, driver.Command.ReadImage)
}

func (m *Image[T]) transfer(ctx context.Context, q *Queue, op string, host []T,
	enqueue func(driver.Command, driver.Handle, int, int, unsafe.Pointer) (driver.Handle, error),
) error {
	v := m.memory()
	if err := q.enterWith(op, "image", v); err != nil {
		return err
	}
	defer q.leaveWith(v)
	if want := v.size / sizeOf[T](); len(host) != want {
		return badArgument(op, "the slice has %d samples and the image %d", len(host), want)
	}
	if err := q.awaitTurn(ctx, op, v.block); err != nil {
		return err
	}
	address := unsafe.Pointer(&host[0])
	return complete(q.submit(&Event{op: op, private: true, bytes: v.size, blocks: []*block{v.block}, cleanUp: pin(address)}, func(c driver.Command) (driver.Handle, error) {
		return enqueue(c, v.block.handle, m.width, m.height, address)
	}))
}

// CopyFrom queues the copying of src, which has as many samples, to the image.
func (m *Image[T]) CopyFrom(q *Queue, src *Buffer[T]) (*Event, error) {
	return m.copy(q, "copy buffer to image", src, func(c driver.Command) (driver.Handle, error) {
		return c.BufferToImage(m.view.block.handle, m.width, m.height, src.view.block.root.handle, src.view.offset)
	})
}

// CopyTo queues the copying of the image to dst, which has as many samples.
func (m *Image[T]) CopyTo(q *Queue, dst *Buffer[T]) (*Event, error) {
	return m.copy(q, "copy image to buffer", dst, func(c driver.Command) (driver.Handle, error) {
		return c.ImageToBuffer(dst.view.block.root.handle, dst.view.offset, m.view.block.handle, m.width, m.height)
	})
}

// The callers name the whole allocation and an offset: a driver can crash on a slice's own handle.
func (m *Image[T]) copy(q *Queue, op string, b *Buffer[T], enqueue enqueuer) (*Event, error) {
	image, buffer := m.memory(), b.memory()
	if err := q.enterWith(op, "image", image); err != nil {
		return nil, err
	}
	defer q.leaveWith(image)
	if err := buffer.acquire(op, "buffer", q.dev); err != nil {
		return nil, err
	}
	defer buffer.release()
	if buffer.size != image.size {
		return nil, badArgument(op, "the buffer has %d samples and the image %d", b.Len(), image.size/sizeOf[T]())
	}
	if copiesImagesWrongly(q.dev.info) {
		return nil, fmt.Errorf("cl: %s: %w: %s does it wrongly; go through the host, with Download and Write", op, errors.ErrUnsupported, q.dev.info.Name)
	}
	e := &Event{op: op, bytes: image.size, blocks: []*block{image.block, buffer.block}}
	if root := buffer.block.root; root != buffer.block {
		e.alone = root // to use it beside its other slices is undefined
	}
	return q.submit(e, enqueue)
}

func (m *Image[T]) memory() *view {
	if m == nil {
		return nil
	}
	return m.view
}
