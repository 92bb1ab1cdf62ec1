package tiff

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// stripBytes is about the size of a strip, which is what other programs read at a time.
const stripBytes = 256 << 10

func stripRows(shape imageops.Shape) int {
	return max(1, min(stripBytes/max(1, shape.RowBytes()), shape.Height))
}

func stripCount(shape imageops.Shape) int {
	return (shape.Height + stripRows(shape) - 1) / stripRows(shape)
}

func plainStripSizes(shape imageops.Shape) []uint64 {
	rows, sizes := stripRows(shape), make([]uint64, stripCount(shape))
	for i := range sizes {
		sizes[i] = uint64(min(rows, shape.Height-i*rows) * shape.RowBytes())
	}
	return sizes
}

// pictureFields describes a picture whose strips follow one another from start on.
func pictureFields(shape imageops.Shape, layout ifd.Layout, start uint64, sizes []uint64, compressed bool) ifd.Tree {
	offsets := make([]uint64, len(sizes))
	for i, size := range sizes {
		offsets[i], start = start, start+size
	}
	photometric, format, compression := blackIsZero, formatUnsigned, compressionNone
	if shape.Channels >= 3 {
		photometric = colorsRGB
	}
	switch shape.Depth {
	case imageops.Float32:
		format = formatFloat
	case imageops.Int16, imageops.Int32:
		format = formatSigned
	}
	var fields ifd.Tree
	if compressed {
		// A predictor would save bytes, but ImageJ 1.53 takes deflated differences for the samples themselves.
		compression, fields = compressionDeflate, append(fields, ifd.Integers(tagPredictor, ifd.Short, predictorNone))
	}
	if shape.HasAlpha() {
		fields = append(fields, ifd.Integers(tagExtraSamples, ifd.Short, alphaStraight))
	} else if shape.Channels%2 == 0 {
		fields = append(fields, ifd.Integers(tagExtraSamples, ifd.Short, extraUnspecified))
	}
	return append(fields,
		ifd.Integers(tagWidth, ifd.Long, shape.Width),
		ifd.Integers(tagHeight, ifd.Long, shape.Height),
		ifd.Integers(tagBitsPerSample, ifd.Short, slices.Repeat([]int{8 * shape.Depth.Size()}, shape.Channels)...),
		ifd.Integers(tagCompression, ifd.Short, compression),
		ifd.Integers(tagPhotometric, ifd.Short, photometric),
		ifd.Integers(tagStripOffsets, layout.OffsetType(), offsets...),
		ifd.Integers(tagSamplesPerPixel, ifd.Short, shape.Channels),
		ifd.Integers(tagRowsPerStrip, ifd.Long, stripRows(shape)),
		ifd.Integers(tagStripByteCounts, layout.OffsetType(), sizes...),
		ifd.Integers(tagPlanar, ifd.Short, 1),
		ifd.Integers(tagSampleFormat, ifd.Short, slices.Repeat([]int{format}, shape.Channels)...),
	)
}

// A deflater holds what compressing one strip after another can reuse.
type deflater struct {
	zlib *zlib.Writer
	out  bytes.Buffer
}

var deflaters = sync.Pool{New: func() any {
	const level = 7
	w, _ := zlib.NewWriterLevel(nil, level) // only a level out of range fails
	return &deflater{zlib: w}
}}

func plainStrips(img *imageops.Image) [][]byte {
	return slices.Collect(slices.Chunk(img.Pix, stripRows(img.Shape)*img.RowBytes()))
}

// deflateStrips compresses the image's strips on all cores.
func deflateStrips(ctx context.Context, img *imageops.Image) ([][]byte, error) {
	strips := plainStrips(img)
	return strips, parallel.For(ctx, len(strips), 1, func(i, _ int) {
		d := deflaters.Get().(*deflater)
		defer deflaters.Put(d)
		d.out.Reset()
		d.zlib.Reset(&d.out)
		_, _ = d.zlib.Write(strips[i]) // a buffer does not fail
		_ = d.zlib.Close()
		strips[i] = bytes.Clone(d.out.Bytes())
	})
}

// resize returns a buffer of n elements, which may hold anything.
func resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
