package bmp

import (
	"context"
	"encoding/binary"
	"errors"
	"image/color"
	"math/bits"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

type file struct {
	source *codec.Source
	info
	dataAt  uint64
	shape   imageops.Shape
	palette *[256][3]byte // nil above 8 bits a pixel
	packing codec.Packing
}

// Open reads the headers of a BMP file.
func Open(source *codec.Source) (codec.File, error) {
	f := &file{source: source}
	var err error
	if f.info, f.dataAt, err = readInfo(source); err != nil {
		return codec.File{}, err
	}
	for _, step := range []func() error{f.checkKind, f.readSize, f.readColors} {
		if err := step(); err != nil {
			return codec.File{}, err
		}
	}
	metadata, err := f.metadata(source)
	metadata.Packing = f.packing
	file, err := codec.Single(codec.Page{Shape: f.shape, Metadata: metadata, Decode: f.decode, DecodeIndices: f.decode}, err)
	return file.EndingAt(f.end()), err
}

// end goes by the pixels and the profile, since writers get the file's own length wrong.
func (f *file) end() uint64 {
	end := f.dataAt + uint64(f.stride())*uint64(f.shape.Height)
	if f.hasRuns() {
		end = f.dataAt + uint64(f.DataBytes)
	}
	if f.ColorSpace == embeddedProfile {
		end = max(end, fileHeaderBytes+uint64(f.ProfileAt)+uint64(f.ProfileLength))
	}
	return end
}

func (f *file) hasRuns() bool { return f.Compression == runs8 || f.Compression == runs4 }

func (f *file) readSize() error {
	if f.Width < 0 {
		return codec.Corrupt("the header gives a width of %d", f.Width)
	}
	width, height := uint64(f.Width), uint64(max(int64(f.Height), -int64(f.Height)))
	if err := f.source.CheckSize(width, height); err != nil {
		return err
	}
	f.shape = imageops.Shape{Width: int(width), Height: int(height), Channels: 3, Depth: imageops.Uint8}
	least := uint64(f.stride()) * height
	if f.hasRuns() {
		least = leastRunBytes(width * height)
	}
	switch {
	case f.dataAt < fileHeaderBytes+uint64(f.Size):
		return codec.Corrupt("the BMP's pixels begin at byte %d, within its header", f.dataAt)
	case !f.source.Has(f.dataAt, least):
		return codec.ErrTruncated
	}
	return nil
}

func (f *file) readColors() error {
	if f.Bits <= 8 {
		colors, err := f.readPalette(f.source, f.dataAt)
		if err != nil {
			return err
		}
		f.palette, f.packing.Bits = (*[256][3]byte)(colors[:256]), int(f.Bits%8)
		for _, c := range colors {
			f.packing.Palette = append(f.packing.Palette, color.NRGBA{R: c[0], G: c[1], B: c[2], A: 0xff})
		}
		return nil
	}
	if err := f.readMasks(f.source); err != nil {
		return err
	}
	if f.Bits == 32 && f.Compression == plain && f.usesFourthByte() {
		f.Masks = bgraMasks
	}
	if f.Masks[3] != 0 {
		f.shape.Channels = 4
	}
	for _, mask := range f.Masks {
		if bits.OnesCount32(mask) > 8 {
			f.shape.Depth = imageops.Uint16
		}
	}
	return nil
}

// usesFourthByte tells alpha from padding. The format says that the byte is
// unused and zero, but OpenCV and Pillow keep alpha in it.
func (f *file) usesFourthByte() bool {
	errFound := errors.New("found")
	return errors.Is(f.source.ReadRows(context.Background(), f.dataAt, f.stride(), f.shape.Height, func(_ int, row []byte) error {
		for i := 3; i < len(row); i += 4 {
			if row[i] != 0 {
				return errFound
			}
		}
		return nil
	}), errFound)
}

// row returns the row of dst that is stored at this index.
func (f *file) row(dst *imageops.Image, index int) []byte {
	if f.Height > 0 {
		index = dst.Height - 1 - index
	}
	return codec.Row(dst, index)
}

func (f *file) decode(ctx context.Context, dst *imageops.Image) error {
	if f.hasRuns() {
		return f.decodeRuns(ctx, dst)
	}
	return f.source.ReadRows(ctx, f.dataAt, f.stride(), dst.Height, func(index int, stored []byte) error {
		switch row := f.row(dst, index); {
		case f.palette != nil:
			for x := range dst.Width {
				f.paint(row, dst.Channels, x, f.indexAt(stored, x))
			}
		case f.Masks == bgraMasks || f.Compression == plain && f.Bits != 16:
			swapRedAndBlue(row, dst.Channels, stored, int(f.Bits)/8)
		case dst.Depth == imageops.Uint8:
			unpackFields(row, dst.Channels, stored, &f.info)
		default:
			unpackFields(dtype.Cast[uint16](row), dst.Channels, stored, &f.info)
		}
		return nil
	})
}

// indexAt returns the palette index of pixel x. The leftmost lies in a byte's highest bits.
func (f *file) indexAt(stored []byte, x int) uint8 {
	bit := x * int(f.Bits)
	return stored[bit/8] << (bit % 8) >> (8 - f.Bits)
}

// paint gives a pixel its colour, or in a row of one channel its index.
func (f *file) paint(row []byte, channels, x int, index uint8) {
	if channels == 1 {
		row[x] = index
	} else {
		*(*[3]byte)(row[3*x:]) = f.palette[index]
	}
}

// swapRedAndBlue fills dst with pixels of 3 or 4 bytes, from pixels that are no shorter.
func swapRedAndBlue(dst []byte, dstSize int, src []byte, srcSize int) {
	for ; len(dst) >= dstSize; dst, src = dst[dstSize:], src[srcSize:] {
		dst[0], dst[1], dst[2] = src[2], src[1], src[0]
		if dstSize == 4 {
			dst[3] = src[3]
		}
	}
}

// unpackFields stretches each field over the whole range of T, rounding down as Pillow does.
func unpackFields[T uint8 | uint16](row []T, channels int, stored []byte, h *info) {
	for x := range len(row) / channels {
		var pixel uint32
		if h.Bits == 16 {
			pixel = uint32(binary.LittleEndian.Uint16(stored[2*x:]))
		} else {
			pixel = binary.LittleEndian.Uint32(stored[4*x:])
		}
		for c, mask := range h.Masks[:channels] {
			row[x*channels+c] = T(uint64(pixel&mask) * uint64(^T(0)) / uint64(max(mask, 1)))
		}
	}
}
