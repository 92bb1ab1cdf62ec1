package tiff

import (
	"bufio"
	"bytes"
	oldlzw "compress/lzw"
	"context"
	"io"
	"math/bits"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/tiff/lzw"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
)

// A compression is a way of storing the bytes of a block.
type compression struct {
	code        uint64
	name        string
	maxRatio    uint64 // the most bytes that one byte can stand for (rows, if bilevel)
	predicts    bool   // the predictor tag applies
	checksummed bool
	bilevel     bool // for pictures of one bit a pixel only
}

var deflate = compression{code: compressionDeflate, name: "deflate", maxRatio: codec.MaxDeflateRatio, predicts: true, checksummed: true}

var compressions = map[uint64]compression{
	compressionNone:       {code: compressionNone, name: "uncompressed", maxRatio: 1},
	compressionPackBits:   {code: compressionPackBits, name: "PackBits", maxRatio: 64},
	compressionFaxRuns:    {code: compressionFaxRuns, name: "CCITT run-length", maxRatio: 1, bilevel: true},
	compressionGroup3:     {code: compressionGroup3, name: "Group 3", maxRatio: 4, bilevel: true},
	compressionGroup4:     {code: compressionGroup4, name: "Group 4", maxRatio: 8, bilevel: true},
	compressionLZW:        {code: compressionLZW, name: "LZW", maxRatio: 4096, predicts: true},
	compressionJPEG:       {code: compressionJPEG, name: "JPEG", maxRatio: 2048},
	compressionDeflate:    deflate,
	compressionOldDeflate: deflate,
	compressionZstd:       {code: compressionZstd, name: "zstd", maxRatio: 1 << 15, predicts: true, checksummed: true},
}

// A decompressor holds what is too costly to make anew for each block.
type decompressor struct {
	input          *bufio.Reader
	zlib           *zlibReader
	zstd           *zstd.Decoder
	stream, pixels []byte // of a JPEG block
}

// open returns a reader of the block's rows as they were before compression.
func (d *decompressor) open(ctx context.Context, p *page, b block) (io.Reader, error) {
	if p.compression.code == compressionJPEG {
		d.pixels = resize(d.pixels, b.rowBytes*b.height)
		return bytes.NewReader(d.pixels), d.decodeJPEG(ctx, p, b, d.pixels)
	}
	stored := p.source.Section(ctx, p.offsets[b.index], p.sizes[b.index])
	if p.reversedBits {
		stored = bitReverser{stored}
	}
	if d.input == nil {
		d.input = bufio.NewReaderSize(nil, 32<<10) // a longer read goes straight to its destination
	}
	d.input.Reset(stored)
	switch p.compression.code {
	case compressionNone:
		return d.input, nil
	case compressionPackBits:
		return &packBitsReader{r: d.input}, nil
	case compressionLZW:
		return d.openLZW(), nil
	case compressionDeflate:
		return d.openDeflate()
	case compressionZstd:
		return d.openZstd()
	default:
		return newFaxReader(d.input, p), nil
	}
}

func (d *decompressor) decodeJPEG(ctx context.Context, p *page, b block, dst []byte) error {
	d.stream = resize(d.stream, int(p.sizes[b.index]))
	if _, err := io.ReadFull(p.source.Section(ctx, p.offsets[b.index], p.sizes[b.index]), d.stream); err != nil {
		return err
	}
	shape := imageops.Shape{Width: b.width, Height: b.height, Channels: p.samplesInPlane(), Depth: imageops.Uint8}
	return jpeg.DecodeBlock(ctx, p.jpegTables, d.stream, p.jpegColors, &imageops.Image{Shape: shape, Pix: dst})
}

func (d *decompressor) openLZW() io.Reader {
	// A stream opens with the code 256, whose bits show in which order they are
	// packed. Before TIFF 6 some writers used the other order, and GIF's rules.
	if start, err := d.input.Peek(2); err == nil && start[0] == 0 && start[1]&1 == 1 {
		return oldlzw.NewReader(d.input, oldlzw.LSB, 8)
	}
	return lzw.NewReader(d.input, lzw.MSB, 8)
}

func (d *decompressor) openDeflate() (io.Reader, error) {
	if d.zlib == nil {
		d.zlib = new(zlibReader)
	}
	return d.zlib, d.zlib.reset(d.input)
}

func (d *decompressor) openZstd() (_ io.Reader, err error) {
	if d.zstd != nil {
		return d.zstd, d.zstd.Reset(d.input)
	}
	// With a concurrency of 1 it starts no goroutines, and so needs no Close.
	// The window is the largest that zstd's highest level asks for.
	d.zstd, err = zstd.NewReader(d.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	return d.zstd, err
}

// A packBitsReader expands runs. A signed byte n is followed by n+1 bytes to
// copy or, if it is negative, by one byte to repeat 1−n times; −128 means nothing.
type packBitsReader struct {
	r       *bufio.Reader
	pending []byte
	run     [128]byte
}

func (p *packBitsReader) Read(dst []byte) (int, error) {
	for len(p.pending) == 0 {
		control, err := p.r.ReadByte()
		switch n := int(int8(control)); {
		case err != nil:
		case n >= 0:
			p.pending = p.run[:n+1]
			_, err = io.ReadFull(p.r, p.pending)
		case n > -128:
			p.pending = p.run[:1-n]
			p.run[0], err = p.r.ReadByte()
			for i := range p.pending {
				p.pending[i] = p.run[0]
			}
		}
		if err != nil {
			p.pending = nil
			return 0, err
		}
	}
	n := copy(dst, p.pending)
	p.pending = p.pending[n:]
	return n, nil
}

// A bitReverser reads bytes that are stored with their lowest bit first.
type bitReverser struct{ r io.Reader }

func (b bitReverser) Read(dst []byte) (int, error) {
	n, err := b.r.Read(dst)
	for i, v := range dst[:n] {
		dst[i] = bits.Reverse8(v)
	}
	return n, err
}
