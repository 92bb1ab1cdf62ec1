package imageops

import (
	"fmt"
	"image"
	"image/color"
	"unsafe"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// Image is a picture in the layout that devices read. It is an [image.Image], which
// for a volume shows the first slice. Alpha is straight: colours are not multiplied by it.
type Image struct {
	Shape
	// Pix holds the samples in the machine's byte order. Channel c of the pixel
	// at (x, y) starts at Pix[((y*Width+x)*Channels+c)*Depth.Size()].
	// In a volume, row y of slice z is row z*Height+y. [Samples] gives the same memory with its proper type.
	Pix []byte
	// Profile is what [SRGB] converts from.
	Profile Profile
}

// ErrHostMemory is wrapped by the error for an image, or work on one, that the
// process lacks the memory for. Go would not survive the attempt.
var ErrHostMemory = hostmem.ErrTooLittle

// NewImage returns an image of the given shape with every sample zero. An error
// wraps [ErrShape] or [ErrHostMemory].
func NewImage(shape Shape) (*Image, error) {
	if err := shape.Check(); err != nil {
		return nil, err
	}
	if err := hostmem.Check(float64(shape.NumBytes())); err != nil {
		return nil, fmt.Errorf("a picture of %v: %w", shape, err)
	}
	return &Image{Shape: shape, Pix: make([]byte, shape.NumBytes())}, nil
}

// FromSamples returns an image that uses samples as its memory, without a copy.
func FromSamples[T Sample](samples []T, width, height, channels int) (*Image, error) {
	img := &Image{
		Shape: Shape{Width: width, Height: height, Channels: channels, Depth: DepthOf[T]()},
		Pix:   dtype.Cast[byte](samples),
	}
	if err := img.Check(); err != nil {
		return nil, err
	}
	return img, nil
}

// Samples returns the image's memory as samples, without a copy: channel c of
// the pixel at (x, y) is at index (y*Width+x)*Channels+c. T must match the depth.
func Samples[T Sample](img *Image) ([]T, error) {
	if err := img.Check(); err != nil {
		return nil, err
	}
	if DepthOf[T]() != img.Depth {
		return nil, fmt.Errorf("%w: asked for %v samples of a %v image", ErrShape, DepthOf[T](), img.Shape)
	}
	return dtype.Cast[T](img.Pix), nil
}

// DepthOf returns the depth whose samples have the type T.
func DepthOf[T Sample]() Depth {
	return Depth(dtype.Of[T]().Depth())
}

// Check returns an error that wraps [ErrShape] unless Pix fits a valid shape.
func (m *Image) Check() error {
	if m == nil {
		return fmt.Errorf("%w: the image is nil", ErrShape)
	}
	if err := m.Shape.Check(); err != nil {
		return err
	}
	if len(m.Pix) != m.NumBytes() {
		return fmt.Errorf("%w: %v needs %d bytes, and Pix has %d", ErrShape, m.Shape, m.NumBytes(), len(m.Pix))
	}
	if uintptr(unsafe.Pointer(&m.Pix[0]))%uintptr(m.Depth.Size()) != 0 {
		return fmt.Errorf("%w: Pix is not aligned for %v samples", ErrShape, m.Depth)
	}
	return nil
}

// Slice returns slice z of a volume as a picture, without a copy. It panics if there is none.
// A picture has the one slice 0.
func (m *Image) Slice(z int) *Image {
	shape := m.WithSlices(1)
	size := shape.NumBytes()
	return &Image{Shape: shape, Pix: m.Pix[z*size : (z+1)*size : len(m.Pix)][:size:size], Profile: m.Profile}
}

// Bounds returns the rectangle from (0, 0) to (Width, Height).
func (m *Image) Bounds() image.Rectangle { return image.Rect(0, 0, m.Width, m.Height) }

// ColorModel returns the standard model that holds the image's colours. Images
// of more than 8 bits report a 16-bit one.
func (m *Image) ColorModel() color.Model {
	switch {
	case m.Channels == 1 && m.Depth == Uint8:
		return color.GrayModel
	case m.Channels == 1:
		return color.Gray16Model
	case m.Depth == Uint8:
		return color.NRGBAModel
	default:
		return color.NRGBA64Model
	}
}

// At returns the colour at (x, y). Floats are clamped to 0…1 and rounded to 16 bits,
// and signed or 32-bit integers are clamped to 0…65535. A last channel that is not alpha is left out.
func (m *Image) At(x, y int) color.Color {
	var v [4]uint16
	if image.Pt(x, y).In(m.Bounds()) {
		v[3] = 0xffff
		for c := range m.Channels {
			v[c] = m.sample16((y*m.Width+x)*m.Channels + c)
		}
		if m.Channels == 2 {
			v = [4]uint16{v[0], v[0], v[0], v[1]}
		}
		if !m.HasAlpha() {
			v[3] = 0xffff
		}
	}
	switch {
	case m.Channels == 1 && m.Depth == Uint8:
		return color.Gray{Y: uint8(v[0])}
	case m.Channels == 1:
		return color.Gray16{Y: v[0]}
	case m.Depth == Uint8:
		return color.NRGBA{R: uint8(v[0]), G: uint8(v[1]), B: uint8(v[2]), A: uint8(v[3])}
	default:
		return color.NRGBA64{R: v[0], G: v[1], B: v[2], A: v[3]}
	}
}

func (m *Image) sample16(i int) uint16 {
	switch m.Depth {
	case Uint8:
		return uint16(m.Pix[i]) * 0x101
	case Uint16:
		return dtype.Cast[uint16](m.Pix)[i]
	case Int16:
		return uint16(max(dtype.Cast[int16](m.Pix)[i], 0))
	case Int32:
		return uint16(min(max(dtype.Cast[int32](m.Pix)[i], 0), 0xffff))
	case Uint32:
		return uint16(min(dtype.Cast[uint32](m.Pix)[i], 0xffff))
	default:
		return dtype.Round16(dtype.Cast[float32](m.Pix)[i])
	}
}
