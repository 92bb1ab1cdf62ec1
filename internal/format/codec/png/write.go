package png

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// bandBytes is about how much of the image one core filters and deflates at a time.
const bandBytes = 1 << 20

var bandPool = sync.Pool{New: func() any { return new(band) }}

// Encode writes an 8- or 16-bit image. Its bands are deflated apart, each up to a
// byte boundary, so that end to end they make the one zlib stream that PNG asks for.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) (err error) {
	header := binary.BigEndian.AppendUint32(nil, uint32(img.Width))
	header = binary.BigEndian.AppendUint32(header, uint32(img.Height))
	colorType := [...]byte{1: typeGrey, 2: typeGreyAlpha, 3: typeRGB, 4: typeRGBA}[img.Channels]
	bits, packing := 8*img.Depth.Size(), options.Packing
	if packing.Bits > 0 {
		if img, err = codec.PackRows(img, packing.Bits); err != nil {
			return err
		}
		bits = packing.Bits
	}
	if packing.Palette != nil {
		colorType = typePalette
	}
	header = append(header, byte(bits), colorType, 0, 0, 0)
	chunks := &chunkWriter{w: w}
	_, chunks.err = io.WriteString(w, Signature)
	chunks.write("IHDR", header)
	writeMetadata(chunks, options.Metadata, options.Warn)
	if packing.Palette != nil {
		writePalette(chunks, packing.Colors())
	} else if mark, marked := img.NoData.Value(); marked && img.Channels%2 == 1 { // GDAL reads this as the no-data value
		chunks.write("tRNS", bytes.Repeat(binary.BigEndian.AppendUint16(nil, uint16(mark)), img.Channels))
	}
	if err := writePixels(ctx, chunks, img, options); err != nil {
		return err
	}
	chunks.write("IEND", nil)
	return chunks.err
}

func writePixels(ctx context.Context, chunks *chunkWriter, img *imageops.Image, options codec.Options) error {
	rows := max(1, bandBytes/(1+img.RowBytes()))
	bands := (img.Height + rows - 1) / rows
	var checksum adler
	return codec.EncodeBands(ctx, bands, func(work **band, i int) error {
		b := bandPool.Get().(*band)
		b.img, b.top, b.bottom = img, i*rows, min((i+1)*rows, img.Height)
		b.encode(options.Compression, !options.Packing.IsZero())
		b.img, *work = nil, b
		return nil
	}, func(work **band, i int) error {
		b := *work
		defer bandPool.Put(b)
		checksum.join(b.checksum)
		if i == 0 {
			b.deflated = slices.Insert(b.deflated, 0, 0x78, 0x01) // zlib's header: deflate with a 32 KB window
		}
		if i == bands-1 {
			b.deflated = append(b.deflated, 0x03, 0x00) // an empty block that ends the stream
			b.deflated = binary.BigEndian.AppendUint32(b.deflated, checksum.value())
		}
		// A band is at least a row, and a row can be longer than a chunk may be.
		for part := range slices.Chunk(b.deflated, 4<<20) {
			chunks.write("IDAT", part)
		}
		return chunks.err
	})
}
