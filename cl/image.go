package cl

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Sample is a type that an image can hold.
type Sample interface {
	~uint8 | ~uint16 | ~uint32 | ~int8 | ~int16 | ~int32 | ~float32
}

// Image is an image2d_t or an image3d_t: pixels in a layout of the device's choosing,
// which a kernel can read through a [Sampler]. On the host and in buffers, channel c of
// pixel (x, y, z) is at index ((z×height + y)×width + x)×channels + c.
type Image[T Sample] struct {
	view *view
	spec ImageSpec
}

// ImageSpec says what an [Image] is like.
type ImageSpec struct {
	Width, Height int
	Depth         int // 0 for an image2d_t
	// Channels is 1, 2 or 4. A kernel reads a missing green or blue as 0, and a
	// missing alpha as 1.
	Channels int
	// Integer has kernels see the samples as they are, through read_imageui and
	// write_imageui, or if they are signed read_imagei and write_imagei. Otherwise kernels
	// use read_imagef and write_imagef, and see 8- and 16-bit integers scaled to 0…1, or
	// if they are signed to −1…1. Images of 32-bit integers are always Integer.
	Integer bool
}

func (s ImageSpec) size() driver.ImageSize { return driver.ImageSize{s.Width, s.Height, s.Depth} }

func (s ImageSpec) typeName() string {
	if s.Depth == 0 {
		return "image2d_t"
	}
	return "image3d_t"
}

// NewImage is [AllocImage] for a 2-D image that does not ask to be Integer.
func NewImage[T Sample](ctx context.Context, dev *Device, width, height, channels int) (*Image[T], error) {
	return AllocImage[T](ctx, dev, ImageSpec{Width: width, Height: height, Channels: channels})
}

// AllocImage makes an image, whose values are undefined.
//
// OpenCL demands only 4 channels of a device that has images at all, and no signed
// samples that are scaled. Where the device lacks the format, the error is
// [errors.ErrUnsupported].
func AllocImage[T Sample](ctx context.Context, dev *Device, spec ImageSpec) (*Image[T], error) {
	const op = "create image"
	if err := dev.begin(ctx, op); err != nil {
		return nil, err
	}
	defer dev.gate.leave()
	sample := (*Image[T]).sampleType(nil)
	spec.Integer = spec.Integer || channelTypes[sample].scaled == 0
	format, err := dev.imageFormat(op, spec, sample)
	if err != nil {
		return nil, err
	}
	if err := dev.checkImageSize(op, spec); err != nil {
		return nil, err
	}
	size, err := dev.checkSize(op, spec.Width*spec.Height*max(spec.Depth, 1), spec.Channels*sizeOf[T]())
	if err != nil {
		return nil, err
	}
	create := func() (driver.Handle, error) { return dev.api.CreateImage(dev.context, format, spec.size()) }
	l, err := dev.newLease(ctx, op, size, func() (*block, error) { return dev.allocate(ctx, op, size, create) })
	if err != nil {
		return nil, err
	}
	return &Image[T]{&view{lease: l, size: size}, spec}, nil
}

// channelTypes gives OpenCL's names for a type of sample, where it has them.
var channelTypes = map[dtype.Type]struct{ scaled, integer uint32 }{
	dtype.Uint8: {driver.UnormInt8, driver.UnsignedInt8}, dtype.Int8: {driver.SnormInt8, driver.SignedInt8},
	dtype.Uint16: {driver.UnormInt16, driver.UnsignedInt16}, dtype.Int16: {driver.SnormInt16, driver.SignedInt16},
	dtype.Uint32: {0, driver.UnsignedInt32}, dtype.Int32: {0, driver.SignedInt32},
	dtype.Float32: {driver.Float, 0},
}

func (d *Device) imageFormat(op string, spec ImageSpec, sample dtype.Type) (driver.ImageFormat, error) {
	format := driver.ImageFormat{
		Order: map[int]uint32{1: driver.OrderR, 2: driver.OrderRG, 4: driver.OrderRGBA}[spec.Channels],
		Type:  channelTypes[sample].scaled,
	}
	if spec.Integer {
		format.Type = channelTypes[sample].integer
	}
	if format.Order == 0 {
		return format, badArgument(op, "an image has 1, 2 or 4 channels, not %d", spec.Channels)
	}
	if format.Type == 0 {
		return format, badArgument(op, "an image of %v cannot be Integer", sample)
	}
	if err := d.checkImages(op); err != nil {
		return format, err
	}
	formats, err := d.api.ImageFormats(d.context, spec.size())
	if err == nil && !slices.Contains(formats, format) {
		err = fmt.Errorf("%w: %s has no such %s with %d channels of %v", errors.ErrUnsupported, d.info.Name, spec.typeName(), spec.Channels, sample)
	}
	return format, d.failed(op, err)
}

func (d *Device) checkImageSize(op string, spec ImageSpec) error {
	size, limit, sides := spec.size(), [3]int{d.info.MaxImageSize[0], d.info.MaxImageSize[1]}, Range2D(1, 1)
	if spec.Depth != 0 {
		query := d.api.QueryDevice(d.handle)
		limit = [3]int{query.Size(driver.DeviceImage3DMaxWidth), query.Size(driver.DeviceImage3DMaxHeight), query.Size(driver.DeviceImage3DMaxDepth)}
		if sides = Range3D(1, 1, 1); query.Err != nil {
			return d.failed(op, query.Err)
		}
	}
	for i := range sides.dimensions {
		if size[i] < 1 || size[i] > limit[i] {
			return badArgument(op, "the size %s is not between %v and the device's %s", sides.sides(size), sides, sides.sides(limit))
		}
	}
	return nil
}

func (d *Device) checkImages(op string) error {
	if !d.info.Images {
		return fmt.Errorf("cl: %s: %w: %s has no images", op, errors.ErrUnsupported, d.info.Name)
	}
	return nil
}

// Spec returns the image's size and kind.
func (m *Image[T]) Spec() ImageSpec {
	if m == nil {
		return ImageSpec{}
	}
	return m.spec
}

// Size returns the width and the height, in pixels.
func (m *Image[T]) Size() (width, height int) { return m.Spec().Width, m.Spec().Height }

// Channels returns the number of samples in a pixel.
func (m *Image[T]) Channels() int { return m.Spec().Channels }

func (*Image[T]) sampleType() dtype.Type { return dtype.OfKind(reflect.TypeFor[T]().Kind()) }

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
	enqueue func(driver.Command, driver.Handle, driver.ImageSize, unsafe.Pointer) (driver.Handle, error),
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
		return enqueue(c, v.block.handle, m.spec.size(), address)
	}))
}

// CopyFrom queues the copying of src, which has as many samples, to the image.
func (m *Image[T]) CopyFrom(q *Queue, src *Buffer[T]) (*Event, error) {
	return m.copy(q, "copy buffer to image", src, func(c driver.Command) (driver.Handle, error) {
		return c.BufferToImage(m.view.block.handle, m.spec.size(), src.view.block.root.handle, src.view.offset)
	})
}

// CopyTo queues the copying of the image to dst, which has as many samples.
func (m *Image[T]) CopyTo(q *Queue, dst *Buffer[T]) (*Event, error) {
	return m.copy(q, "copy image to buffer", dst, func(c driver.Command) (driver.Handle, error) {
		return c.ImageToBuffer(dst.view.block.root.handle, dst.view.offset, m.view.block.handle, m.spec.size())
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
