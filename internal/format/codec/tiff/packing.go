package tiff

import (
	"context"
	"image/color"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// packing describes a page of indices, or of grey with fewer than 8 bits.
func (p *page) packing() (packing codec.Packing) {
	if p.stored.Channels > 1 || p.stored.Depth != imageops.Uint8 {
		return packing
	}
	if p.photometric == paletted {
		for _, c := range p.palette {
			packing.Palette = append(packing.Palette, color.NRGBA{R: c[0], G: c[1], B: c[2], A: 0xff})
		}
	}
	packing.Bits = p.bits % 8
	packing.WhiteIsZero = packing.Bits > 0 && p.photometric == whiteIsZero
	packing.Uncompressed = packing.Bits == 1 && p.compression.code == compressionNone
	return packing
}

func (p *page) decodeIndices(ctx context.Context, dst *imageops.Image) error {
	raw := *p
	raw.shape, raw.asStored = p.stored, true
	return raw.decode(ctx, dst)
}

// packedStrips returns the strips of a page of stored values, and the fields in which
// it differs from one of 8-bit grey. One bit a pixel is compressed as Group 4, if at all.
func packedStrips(ctx context.Context, values *imageops.Image, packing codec.Packing, deflate bool) (strips [][]byte, fields ifd.Tree, err error) {
	bits := packing.SampleBits()
	fields = ifd.Tree{ifd.Integers(tagBitsPerSample, ifd.Short, bits)}
	if packing.WhiteIsZero {
		fields = append(fields, ifd.Integers(tagPhotometric, ifd.Short, whiteIsZero))
	}
	if packing.Palette != nil {
		count := 1 << bits
		levels := make([]int, 3*count)
		for i, c := range packing.Colors() {
			levels[i], levels[count+i], levels[2*count+i] = 0x101*int(c.R), 0x101*int(c.G), 0x101*int(c.B)
		}
		fields = append(fields, ifd.Integers(tagPhotometric, ifd.Short, paletted), ifd.Integers(tagColorMap, ifd.Short, levels...))
	}
	if gap := slices.IndexFunc(packing.Palette, isGap); gap >= 0 {
		fields = append(fields, noDataField(float64(gap)))
	}
	if bits == 1 && (deflate || !packing.Uncompressed) {
		strip, err := encodeGroup4(ctx, values)
		return [][]byte{strip}, append(fields, ifd.Integers(tagCompression, ifd.Short, compressionGroup4), ifd.Integers(tagRowsPerStrip, ifd.Long, values.Height)), err
	}
	packed, err := codec.PackRows(values, bits)
	if err != nil {
		return nil, nil, err
	}
	fields = append(fields, ifd.Integers(tagRowsPerStrip, ifd.Long, stripRows(packed.Shape)))
	if !deflate {
		return plainStrips(packed), fields, nil
	}
	strips, err = deflateStrips(ctx, packed)
	return strips, append(fields, ifd.Integers(tagCompression, ifd.Short, compressionDeflate)), err
}
