package bmp

import (
	"context"
	"encoding/binary"
	"fmt"
	"image/color"
	"io"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// Encode writes img uncompressed: grey and indices with a palette, RGB in 24 bits,
// and anything with alpha in 32 bits under a version 5 header.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	channels := img.Channels
	if img.HasAlpha() {
		channels = 4
	}
	h := info{Size: infoBytes, Width: int32(img.Width), Height: int32(img.Height), Planes: 1, Bits: uint16(8 * channels)}
	palette := options.Packing.Colors()
	if channels == 1 {
		h.Bits = uint16(options.Packing.SampleBits())
		for i, top := 0, 1<<h.Bits-1; options.Packing.Palette == nil && i <= top; i++ {
			grey := uint8(i * 0xff / top)
			palette = append(palette, color.NRGBA{R: grey, G: grey, B: grey})
		}
	}
	header, err := h.headerFor(channels, palette)
	if err != nil {
		return err
	}
	if img, err = codec.Convert(ctx, img, "BMP", channels, imageops.Uint8, options.Warn); err != nil {
		return err
	}
	return codec.WriteRows(ctx, w, header, h.stride(), img.Height, func(index int, stored []byte) {
		row := codec.Row(img, img.Height-1-index)
		if channels == 1 {
			codec.PackRow(stored, row, int(h.Bits))
		} else {
			swapRedAndBlue(stored[:len(row)], channels, row, channels)
		}
	})
}

// headerFor completes h, and returns all that precedes the pixels.
func (h *info) headerFor(channels int, palette []color.NRGBA) ([]byte, error) {
	const perceptualIntent = 4
	if h.Colors = uint32(len(palette)); channels == 4 {
		h.Size, h.Compression, h.Masks, h.ColorSpace, h.Intent = v5Bytes, bitFields, bgraMasks, sRGB, perceptualIntent
	}
	dataAt, dataBytes := fileHeaderBytes+h.Size+4*h.Colors, uint64(h.stride())*uint64(h.Height)
	if uint64(dataAt)+dataBytes > math.MaxUint32 {
		return nil, fmt.Errorf("%w: BMP has a limit of 4 GB, and %d×%d needs more: write PNG or TIFF", codec.ErrLimit, h.Width, h.Height)
	}
	h.DataBytes = uint32(dataBytes)
	header := []byte(Signature)
	for _, field := range []uint32{dataAt + h.DataBytes, 0, dataAt} {
		header = binary.LittleEndian.AppendUint32(header, field)
	}
	header, err := binary.Append(header, binary.LittleEndian, h)
	if err != nil {
		return nil, err
	}
	header = header[:fileHeaderBytes+h.Size]
	for _, c := range palette {
		header = append(header, c.B, c.G, c.R, 0)
	}
	return header, nil
}
