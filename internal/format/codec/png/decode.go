package png

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/inflate"
)

// decodeBuffers is the memory that one decoding leaves to the next.
type decodeBuffers struct {
	chunks   *bufio.Reader
	inflater inflate.Reader
}

var decodePool = sync.Pool{New: func() any { return &decodeBuffers{chunks: bufio.NewReaderSize(nil, 64<<10)} }}

func (f *file) decode(ctx context.Context, dst *imageops.Image) error {
	buffers := decodePool.Get().(*decodeBuffers)
	defer func() {
		buffers.chunks.Reset(nil) // so that the pool does not keep the file alive
		buffers.inflater.Reset(nil)
		decodePool.Put(buffers)
	}()
	buffers.chunks.Reset(f.source.Section(ctx, f.dataStart, f.dataEnd-f.dataStart))
	deflated := startReading(ctx, &dataReader{chunks: buffers.chunks})
	defer deflated.stop()

	err := f.decodeStream(ctx, dst, deflated, &buffers.inflater)
	// The last chunks are still to be checked. A wrong checksum also explains any other fault.
	_, chunkErr := io.Copy(io.Discard, deflated)
	switch err = cmp.Or(ctx.Err(), chunkErr, err); {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return codec.Corrupt("the PNG file's pixel data is truncated")
	case errors.Is(err, inflate.ErrCorrupt):
		return codec.Corrupt("%v", err)
	default:
		return err
	}
}

// decodeStream decodes a zlib stream: two bytes of header, deflate blocks, and a checksum.
func (f *file) decodeStream(ctx context.Context, dst *imageops.Image, deflated io.Reader, inflater *inflate.Reader) error {
	var word [4]byte
	if _, err := io.ReadFull(deflated, word[:2]); err != nil {
		return err
	}
	// The method must be deflate, with a window of at most 32 KB and no dictionary.
	if header := binary.BigEndian.Uint16(word[:]); header&0x8f20 != 0x0800 || header%31 != 0 {
		return codec.Corrupt("the PNG file's pixel data has no zlib header")
	}
	inflater.Reset(deflated)
	var checksum adler
	filtered := startReading(ctx, inflater)
	defer filtered.stop()
	filtered.onBlock = checksum.add

	if err := f.decodeRows(dst, filtered); err != nil {
		return err
	}
	// Data past the last row is passed over, as libpng does, but it counts towards the checksum.
	if _, err := io.Copy(io.Discard, filtered); err != nil {
		return err
	}
	if err := inflater.Rest(word[:]); err != nil {
		return err
	}
	if binary.BigEndian.Uint32(word[:]) != checksum.value() {
		return codec.Corrupt("the checksum of the PNG file's pixel data is wrong")
	}
	return nil
}

func (f *file) decodeRows(dst *imageops.Image, filtered io.Reader) error {
	rows := &rowReader{filtered: filtered, pixelBytes: f.storedBytes(1)}
	if f.interlaced {
		return f.decodePasses(dst, rows)
	}
	// A stored row is never longer than the image's, so it is unfiltered in its
	// place. It is expanded there once the row below has no more need of it.
	expand, rowBytes, storedBytes := f.expander(), dst.RowBytes(), f.storedBytes(dst.Width)
	var above []byte
	for rest := dst.Pix; len(rest) > 0; rest = rest[rowBytes:] {
		row := rest[:storedBytes]
		if err := rows.read(row, above); err != nil {
			return err
		}
		if above != nil {
			expand(above[:rowBytes])
		}
		above = row
	}
	expand(above[:rowBytes])
	return nil
}

// An interlaced file holds seven smaller pictures, each a grid of the image's pixels.
var passes = [...]struct{ left, top, across, down int }{
	{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2},
}

func (f *file) decodePasses(dst *imageops.Image, rows *rowReader) error {
	expand, pixelBytes := f.expander(), dst.Channels*dst.Depth.Size()
	var row, above []byte
	for _, pass := range passes {
		width := (dst.Width - pass.left + pass.across - 1) / pass.across
		above = above[:0]
		for y := pass.top; y < dst.Height && width > 0; y += pass.down {
			row = resize(row, f.storedBytes(width))
			if err := rows.read(row, above); err != nil {
				return err
			}
			if pass.across == 1 {
				whole := dst.Pix[y*dst.RowBytes():][:dst.RowBytes()]
				copy(whole, row)
				expand(whole)
			} else {
				f.scatter(dst.Pix[y*dst.RowBytes()+pass.left*pixelBytes:], row, width, pass.across, expand)
			}
			row, above = above, row
		}
	}
	return nil
}

// scatter expands a stored row a piece at a time, and puts its pixels this many apart in dst.
func (f *file) scatter(dst, row []byte, width, apart int, expand func([]byte)) {
	const piecePixels = 4096 // a multiple of 8, so that each piece starts on a byte
	pixelBytes := f.Shape.Channels * f.Shape.Depth.Size()
	room := blocks.Get().(*[blockBytes]byte)
	defer blocks.Put(room)
	for x := 0; x < width; x += piecePixels {
		piece := room[:min(piecePixels, width-x)*pixelBytes]
		copy(piece, row[f.storedBytes(x):])
		expand(piece)
		for offset := range pixelBytes {
			for from, to := offset, x*apart*pixelBytes+offset; from < len(piece); from, to = from+pixelBytes, to+apart*pixelBytes {
				dst[to] = piece[from]
			}
		}
	}
}

// resize returns n bytes, in the memory of buffer if that is enough.
func resize(buffer []byte, n int) []byte {
	if cap(buffer) < n {
		return make([]byte, n)
	}
	return buffer[:n]
}

// A rowReader reads rows, each a byte that names a filter and then what the filter left.
type rowReader struct {
	filtered   io.Reader
	pixelBytes int
	filter     [1]byte
}

// read fills row with the next stored row. above is empty for a picture's first.
func (r *rowReader) read(row, above []byte) error {
	if _, err := r.filtered.Read(r.filter[:]); err != nil {
		return err
	}
	if filter(r.filter[0]) > filterPaeth {
		return codec.Corrupt("PNG has no filter %d", r.filter[0])
	}
	if _, err := io.ReadFull(r.filtered, row); err != nil {
		return err
	}
	filter(r.filter[0]).undo(row, above, r.pixelBytes)
	return nil
}
