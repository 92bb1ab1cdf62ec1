package tiff

import (
	"bytes"
	"context"
	"encoding/binary"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// readMark reads the stored value by which GDAL marks cells without data.
func (p *page) readMark(d *ifd.Directory) error {
	text := strings.ToLower(strings.TrimSpace(d.Entry(tagNoData).Text()))
	if strings.Contains(text, "nan") || strings.Contains(text, "#ind") { // each C library has its own spelling
		text = "nan"
	}
	if text == "" || text == "none" {
		return nil
	}
	mark, err := strconv.ParseFloat(strings.NewReplacer(",", ".", "1.#inf", "inf").Replace(text), 64)
	if err != nil && !math.IsInf(mark, 0) {
		return codec.Corrupt("the TIFF file's no-data value %.40q is no number", text)
	}
	p.mark = imageops.NoDataValue(mark)
	return nil
}

// spareValue returns the value that data of a depth is least likely to have.
func spareValue(depth imageops.Depth) float64 {
	least, most := dtype.ForImages[depth].Range()
	switch {
	case depth == imageops.Float32:
		return math.NaN()
	case least < 0:
		return least
	}
	return most
}

// noData returns what the mark is once the page is decoded. It names none if no sample can have that value.
func (p *page) noData() imageops.NoData {
	v, marked := p.mark.Value()
	least, most := dtype.ForImages[p.shape.Depth].Range()
	top := float64(uint64(1)<<p.bits - 1)
	switch isFloat := p.format == formatFloat; {
	case !marked, p.photometric == paletted, p.photometric == colorsCMYK:
		return imageops.NoData{}
	case isFloat && (p.bits < 64 || math.IsInf(float64(float32(v)), 0) == math.IsInf(v, 0)):
		if !math.IsInf(v, 0) {
			v = min(max(v, -math.MaxFloat32), math.MaxFloat32) // a few digits of the largest float may round up
		}
		return imageops.NoDataValue(float64(float32(v)))
	case p.bits == 64 && (v < least || v > most || isFloat):
		return imageops.NoDataValue(spareValue(p.shape.Depth)) // see unpackWide
	case v != math.Trunc(v) || v < least || v > min(most, top):
		return imageops.NoData{}
	case p.photometric == whiteIsZero:
		v = top - v
	}
	if p.bits < 8 {
		v = float64(toByte(uint32(v), uint32(top)))
	}
	return imageops.NoDataValue(v)
}

// withGapEntry makes the palette's entry for no data transparent, as GDAL does.
func (p *page) withGapEntry(picture codec.Page) codec.Page {
	mark, marked := p.mark.Value()
	packing := picture.Metadata.Packing
	if !marked || mark != math.Trunc(mark) || mark < 0 || mark >= float64(len(packing.Palette)) {
		return picture
	}
	colors, gap := packing.Colors(), int(mark)
	colors[gap].A = 0
	packing.Palette[gap] = codec.Gap{NRGBA: colors[gap]}
	picture.Shape.Channels = 4
	picture.Decode = func(ctx context.Context, dst *imageops.Image) error {
		indices := &imageops.Image{Shape: p.stored, Pix: dst.Pix[:p.stored.NumBytes()]}
		err := p.decodeIndices(ctx, indices)
		for i, index := range slices.Backward(indices.Pix) { // so that no index is overwritten before it is read
			c := colors[int(index)%len(colors)]
			copy(dst.Pix[4*i:], []byte{c.R, c.G, c.B, c.A})
		}
		return err
	}
	return picture
}

func isGap(c color.Color) bool {
	_, ok := c.(codec.Gap)
	return ok
}

// noDataField spells a no-data value as GDAL does.
func noDataField(v float64) ifd.Entry {
	text := strconv.FormatFloat(v, 'g', 17, 64)
	return ifd.Text(tagNoData, strings.TrimPrefix(strings.ToLower(text), "+"))
}

// masked applies a page's mask, which is 0 where the picture has no data. It becomes
// alpha in a picture for looking at, as GDAL has it too, and otherwise a no-data value.
func (s *stack) masked(picture codec.Page, maskOffset uint64) (codec.Page, error) {
	mask, err := s.readPage(maskOffset)
	if err == nil {
		err = mask.checkBlocks()
	}
	if err != nil {
		return picture, err
	}
	stored, decode := picture.Shape, picture.Decode
	if want := (imageops.Shape{Width: stored.Width, Height: stored.Height, Channels: 1, Depth: imageops.Uint8}); mask.shape != want {
		return picture, codec.Unsupported("TIFF picture of %v with a mask of %v", stored, mask.shape)
	}
	_, marked := stored.NoData.Value()
	colours := stored.Depth == imageops.Uint8 || stored.Depth == imageops.Uint16 && stored.Channels == 3
	switch {
	case marked, stored.HasAlpha():
	case colours && stored.Channels%2 == 1 && !picture.Metadata.NoAlpha:
		picture.Shape.Channels++
	default:
		picture.Shape.NoData = imageops.NoDataValue(spareValue(stored.Depth))
	}
	picture.Metadata.Packing = codec.Packing{} // it has no room for the gaps
	shape := picture.Shape
	picture.Decode = func(ctx context.Context, dst *imageops.Image) error {
		valid, err := codec.NewImage(mask.shape)
		if err != nil {
			return err
		}
		if err := mask.decode(ctx, valid); err != nil {
			return err
		}
		src := &imageops.Image{Shape: stored, Pix: dst.Pix[:stored.NumBytes()]}
		if err := decode(ctx, src); err != nil {
			return err
		}
		return applyMask(&imageops.Image{Shape: shape, Pix: dst.Pix}, src, valid.Pix)
	}
	return picture, nil
}

// applyMask goes backwards, since src lies at the start of dst's memory and may have a channel less.
func applyMask(dst, src *imageops.Image, valid []byte) error {
	size := dst.Depth.Size()
	from, to := src.Channels*size, dst.Channels*size
	mark, marked := dst.NoData.Value()
	blank, opaque := make([]byte, to), bytes.Repeat([]byte{0xff}, to-from)
	if marked {
		blank = bytes.Repeat(sampleBytes(dst.Depth, mark), dst.Channels)
	}
	chosen := dst.NoData != src.NoData && !math.IsNaN(mark)
	for i := len(valid) - 1; i >= 0; i-- {
		pixel := dst.Pix[i*to:][:to]
		if valid[i] == 0 {
			copy(pixel, blank)
			continue
		}
		copy(pixel[copy(pixel, src.Pix[i*from:][:from]):], opaque)
		for c := 0; chosen && c < dst.Channels; c++ {
			if codec.Stored(dst, i*dst.Channels+c) == mark {
				return codec.Unsupported("TIFF with a mask, whose data has the value %.0f that would mark its gaps: give it a no-data value", mark)
			}
		}
	}
	return nil
}

func sampleBytes(depth imageops.Depth, v float64) []byte {
	switch {
	case depth == imageops.Float32:
		return binary.NativeEndian.AppendUint32(nil, math.Float32bits(float32(v)))
	case depth.Size() == 4:
		return binary.NativeEndian.AppendUint32(nil, uint32(int64(v)))
	case depth.Size() == 2:
		return binary.NativeEndian.AppendUint16(nil, uint16(int64(v)))
	}
	return []byte{byte(v)}
}
