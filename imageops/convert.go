package imageops

import (
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"reflect"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// FromImage returns src in the layout of an [Image], with the top left corner
// of its bounds at (0, 0). An *Image is checked and returned as it is. Any other
// image is copied, on all cores if it has one of the standard library's types:
//
//	Gray, Gray16           grey
//	YCbCr, CMYK            RGB
//	NRGBA, RGBA, NYCbCrA   RGBA, with straight alpha
//	NRGBA64, RGBA64        the same in 16 bits
//	Paletted               RGB, or RGBA if a colour of the palette is not opaque
//
// Other types go by their colour model, and an unknown model gives 16-bit RGBA.
// Colours that a type with straight alpha holds under alpha 0 are kept. A nil,
// empty or inconsistent image gives an error that wraps [ErrShape].
func FromImage(src image.Image) (*Image, error) {
	if v := reflect.ValueOf(src); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fmt.Errorf("%w: the image is nil", ErrShape)
	}
	if img, ok := src.(*Image); ok {
		if err := img.Check(); err != nil {
			return nil, err
		}
		return img, nil
	}
	bounds := src.Bounds()
	shape := Shape{Width: bounds.Dx(), Height: bounds.Dy()}
	shape.Channels, shape.Depth = layoutOfModel(src.ColorModel())
	if err := shape.Check(); err != nil {
		return nil, err
	}
	convert, err := typedRowConverter(src, shape)
	if err != nil {
		return nil, err
	}
	rowsAtOnce := 1 << 16 / shape.Width
	if convert == nil {
		// Nothing says that a stranger's At may be called from several goroutines.
		convert, rowsAtOnce = anyRowConverter(src, shape), shape.Height
	}
	dst, err := NewImage(shape)
	if err != nil {
		return nil, err
	}
	rowBytes := shape.RowBytes()
	return dst, parallel.For(context.Background(), shape.Height, rowsAtOnce, func(from, to int) {
		for y := from; y < to; y++ {
			convert(dst.Pix[y*rowBytes:][:rowBytes], y)
		}
	})
}

// layoutOfModel returns the channels and the depth that hold a model's colours.
func layoutOfModel(model color.Model) (channels int, depth Depth) {
	if palette, ok := model.(color.Palette); ok {
		for _, c := range palette {
			if c != nil && straightColor(c)[3] != 0xffff {
				return 4, Uint8
			}
		}
		return 3, Uint8
	}
	switch model {
	case color.GrayModel:
		return 1, Uint8
	case color.Gray16Model:
		return 1, Uint16
	case color.YCbCrModel, color.CMYKModel:
		return 3, Uint8
	case color.NRGBAModel, color.RGBAModel, color.NYCbCrAModel, color.AlphaModel:
		return 4, Uint8
	default:
		return 4, Uint16
	}
}

// A rowConverter fills dst with row y of its image, counted from the top.
type rowConverter func(dst []byte, y int)

// typedRowConverter returns the quick converter for src, or nil if its type has none.
func typedRowConverter(src image.Image, shape Shape) (rowConverter, error) {
	packed := func(pix []byte, stride, pixelBytes int, convert func(dst, src []byte)) (rowConverter, error) {
		rowBytes := shape.Width * pixelBytes
		return func(dst []byte, y int) { convert(dst, pix[y*stride:][:rowBytes]) },
			checkPlane(pix, stride, rowBytes, shape.Height)
	}
	switch m := src.(type) {
	case *image.Gray:
		return packed(m.Pix, m.Stride, 1, copyRow)
	case *image.Gray16:
		return packed(m.Pix, m.Stride, 2, bigEndianRow)
	case *image.NRGBA:
		return packed(m.Pix, m.Stride, 4, copyRow)
	case *image.NRGBA64:
		return packed(m.Pix, m.Stride, 8, bigEndianRow)
	case *image.RGBA:
		return packed(m.Pix, m.Stride, 4, func(dst, src []byte) {
			copy(dst, src)
			dtype.Unpremultiply(dst, 4)
		})
	case *image.RGBA64:
		return packed(m.Pix, m.Stride, 8, func(dst, src []byte) {
			bigEndianRow(dst, src)
			dtype.Unpremultiply(dtype.Cast[uint16](dst), 4)
		})
	case *image.CMYK:
		return packed(m.Pix, m.Stride, 4, cmykRow)
	case *image.Paletted:
		return paletteRowConverter(m, shape)
	case *image.YCbCr:
		return ycbcrRowConverter(m, shape)
	default:
		return nil, nil
	}
}

// checkPlane makes sure that pix holds the rows that an image's bounds promise.
func checkPlane(pix []byte, stride, rowBytes, rows int) error {
	if len(pix) < rowBytes || stride < 0 || rows > 1 && stride > (len(pix)-rowBytes)/(rows-1) {
		return fmt.Errorf("%w: %d bytes with a stride of %d do not hold %d rows of %d bytes",
			ErrShape, len(pix), stride, rows, rowBytes)
	}
	return nil
}

func copyRow(dst, src []byte) { copy(dst, src) }

func bigEndianRow(dst, src []byte) {
	samples := dtype.Cast[uint16](dst)
	for i := range samples {
		samples[i] = binary.BigEndian.Uint16(src[2*i:])
	}
}

func cmykRow(dst, src []byte) {
	for ; len(src) >= 4; dst, src = dst[3:], src[4:] {
		dst[0], dst[1], dst[2] = color.CMYKToRGB(src[0], src[1], src[2], src[3])
	}
}

func paletteRowConverter(m *image.Paletted, shape Shape) (rowConverter, error) {
	if err := checkPlane(m.Pix, m.Stride, shape.Width, shape.Height); err != nil {
		return nil, err
	}
	var colors [256][4]uint8
	var defined [256]bool
	for i, c := range m.Palette[:min(len(m.Palette), len(colors))] {
		if defined[i] = c != nil; defined[i] {
			for channel, v := range straightColor(c) {
				colors[i][channel] = dtype.Narrow(v)
			}
		}
	}
	for y := range shape.Height {
		for _, index := range m.Pix[y*m.Stride:][:shape.Width] {
			if !defined[index] {
				return nil, fmt.Errorf("%w: row %d uses colour %d, which the palette lacks", ErrShape, y, index)
			}
		}
	}
	return func(dst []byte, y int) {
		for x, index := range m.Pix[y*m.Stride:][:shape.Width] {
			if shape.Channels == 4 {
				*(*[4]uint8)(dst[4*x:]) = colors[index]
			} else {
				*(*[3]uint8)(dst[3*x:]) = [3]uint8(colors[index][:3])
			}
		}
	}, nil
}

func ycbcrRowConverter(m *image.YCbCr, shape Shape) (rowConverter, error) {
	if err := checkPlane(m.Y, m.YStride, shape.Width, shape.Height); err != nil {
		return nil, err
	}
	left, top := m.Rect.Min.X, m.Rect.Min.Y
	last := m.COffset(m.Rect.Max.X-1, m.Rect.Max.Y-1)
	if size := min(len(m.Cb), len(m.Cr)); m.CStride < 0 || last < 0 || last >= size {
		return nil, fmt.Errorf("%w: the chroma planes are too small for %v", ErrShape, shape)
	}
	chromaColumn := make([]int32, shape.Width)
	for x := range chromaColumn {
		chromaColumn[x] = int32(m.COffset(left+x, top))
	}
	return func(dst []byte, y int) {
		start := m.COffset(left, top+y)
		luma, cb, cr := m.Y[y*m.YStride:][:len(chromaColumn)], m.Cb[start:], m.Cr[start:]
		for x, column := range chromaColumn {
			rgb := dst[3*x : 3*x+3]
			rgb[0], rgb[1], rgb[2] = color.YCbCrToRGB(luma[x], cb[column], cr[column])
		}
	}, nil
}

// anyRowConverter converts through At, which every image has.
func anyRowConverter(src image.Image, shape Shape) rowConverter {
	origin := src.Bounds().Min
	return func(dst []byte, y int) {
		for x := range shape.Width {
			rgba := straightColor(src.At(origin.X+x, origin.Y+y))
			for c, v := range rgba[:shape.Channels] {
				if i := x*shape.Channels + c; shape.Depth == Uint8 {
					dst[i] = dtype.Narrow(v)
				} else {
					binary.NativeEndian.PutUint16(dst[2*i:], v)
				}
			}
		}
	}
}

// straightColor returns c as 16-bit RGBA with straight alpha. The types that are
// straight already do not go through RGBA, which would lose their faint colours.
func straightColor(c color.Color) [4]uint16 {
	widen := func(r, g, b, a uint8) [4]uint16 {
		return [4]uint16{uint16(r) * 0x101, uint16(g) * 0x101, uint16(b) * 0x101, uint16(a) * 0x101}
	}
	switch c := c.(type) {
	case nil:
		return [4]uint16{}
	case color.NRGBA:
		return widen(c.R, c.G, c.B, c.A)
	case color.NRGBA64:
		return [4]uint16{c.R, c.G, c.B, c.A}
	case color.YCbCr:
		return straightColor(color.NYCbCrA{YCbCr: c, A: 0xff})
	case color.NYCbCrA:
		r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
		return widen(r, g, b, c.A)
	default:
		r, g, b, a := c.RGBA()
		rgba := [4]uint16{uint16(r), uint16(g), uint16(b), uint16(a)}
		dtype.Unpremultiply(rgba[:], 4)
		return rgba
	}
}
