package tiff

import (
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/ifd"
)

// stripBytes is about the size of a strip, which is what other programs read at a time.
const stripBytes = 256 << 10

// Encode writes an image of any shape, uncompressed and in the machine's byte
// order, so that its memory goes to the file as it is. Past 4 GB it writes BigTIFF.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, _ codec.Options) error {
	if _, err := w.Write(header(img.Shape)); err != nil {
		return err
	}
	for part := range slices.Chunk(img.Pix, 4<<20) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// header returns all that comes before the pixels.
func header(shape imageops.Shape) []byte {
	if classic := headerWithWord(shape, 4); uint64(len(classic))+uint64(shape.Bytes()) <= math.MaxUint32 {
		return classic
	}
	return headerWithWord(shape, 8)
}

// headerWithWord returns the header whose offsets have word bytes: 4, or 8 for BigTIFF.
func headerWithWord(shape imageops.Shape, word int) []byte {
	// The strips' offsets depend on the header's length, but not the other way round.
	length := len(marshal(describe(shape, word, 0), word))
	return marshal(describe(shape, word, length), word)
}

// A field is a tag with integers of size bytes each.
type field struct {
	tag    ifd.Tag
	size   int
	values []int
}

// describe returns the fields, in the order of their tags, for pixels that begin at start.
func describe(shape imageops.Shape, word, start int) []field {
	rows := min(max(1, stripBytes/shape.RowBytes()), shape.Height)
	var offsets, sizes []int
	for top := 0; top < shape.Height; top += rows {
		offsets = append(offsets, start+top*shape.RowBytes())
		sizes = append(sizes, min(rows, shape.Height-top)*shape.RowBytes())
	}
	photometric, format := blackIsZero, formatUnsigned
	if shape.Channels >= 3 {
		photometric = colorsRGB
	}
	if shape.Depth == imageops.Float32 {
		format = formatFloat
	}
	fields := []field{
		{tagWidth, 4, []int{shape.Width}},
		{tagHeight, 4, []int{shape.Height}},
		{tagBitsPerSample, 2, slices.Repeat([]int{8 * shape.Depth.Size()}, shape.Channels)},
		{tagCompression, 2, []int{compressionNone}},
		{tagPhotometric, 2, []int{photometric}},
		{tagStripOffsets, word, offsets},
		{tagSamplesPerPixel, 2, []int{shape.Channels}},
		{tagRowsPerStrip, 4, []int{rows}},
		{tagStripByteCounts, word, sizes},
		{tagPlanar, 2, []int{1}},
	}
	if shape.HasAlpha() {
		fields = append(fields, field{tagExtraSamples, 2, []int{alphaStraight}})
	}
	return append(fields, field{tagSampleFormat, 2, slices.Repeat([]int{format}, shape.Channels)})
}

// marshal lays out the file's first bytes, its one directory, and the values too
// long to stand in the directory. It pads them so that samples after them are aligned.
func marshal(fields []field, word int) []byte {
	out := []byte("MM")
	if isNative(binary.LittleEndian) {
		out = []byte("II")
	}
	if word == 4 {
		out = appendInts(appendInts(out, 2, 42), 4, 8)
		out = appendInts(out, 2, len(fields))
	} else {
		out = appendInts(appendInts(out, 2, 43, 8, 0), 8, 16, len(fields))
	}
	longStart := len(out) + len(fields)*(4+2*word) + word
	var long []byte
	for _, f := range fields {
		kind := [...]int{2: ifd.Short, 4: ifd.Long, 8: ifd.Long8}[f.size]
		out = appendInts(appendInts(out, 2, int(f.tag), kind), word, len(f.values))
		if values := appendInts(nil, f.size, f.values...); len(values) <= word {
			out = append(append(out, values...), make([]byte, word-len(values))...)
		} else {
			out = appendInts(out, word, longStart+len(long))
			long = append(long, values...)
		}
	}
	out = append(appendInts(out, word, 0), long...) // 0: no directory follows
	return append(out, make([]byte, -len(out)&15)...)
}

func appendInts(dst []byte, size int, values ...int) []byte {
	for _, v := range values {
		switch size {
		case 2:
			dst = binary.NativeEndian.AppendUint16(dst, uint16(v))
		case 4:
			dst = binary.NativeEndian.AppendUint32(dst, uint32(v))
		default:
			dst = binary.NativeEndian.AppendUint64(dst, uint64(v))
		}
	}
	return dst
}
