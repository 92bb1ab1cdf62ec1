package tiff

import (
	"bufio"
	"io"
	"math/bits"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/image/ccitt"
	"golang.org/x/image/tiff/lzw"

	"github.com/clkit-go/clkit/internal/codec"
)

// A compression is a way of storing the bytes of a block.
type compression struct {
	name        string
	maxRatio    uint64 // the most bytes that one byte can stand for (rows, if bilevel)
	predicts    bool   // the predictor tag applies
	checksummed bool
	bilevel     bool // for pictures of one bit a pixel only
	open        func(reuse *decompressors, r *bufio.Reader, width, height int) (io.Reader, error)
}

// decompressors holds the readers that are too costly to make anew for each block.
type decompressors struct {
	zlib io.Reader
	zstd *zstd.Decoder
}

var deflate = compression{name: "deflate", maxRatio: codec.MaxDeflateRatio, predicts: true, checksummed: true, open: openDeflate}

var compressions = map[uint64]compression{
	compressionNone:       {name: "uncompressed", maxRatio: 1, open: openPlain},
	compressionPackBits:   {name: "PackBits", maxRatio: 64, open: openPackBits},
	compressionGroup4:     {name: "Group 4", maxRatio: 8, bilevel: true, open: openGroup4},
	compressionLZW:        {name: "LZW", maxRatio: 4096, predicts: true, open: openLZW},
	compressionDeflate:    deflate,
	compressionOldDeflate: deflate,
	compressionZstd:       {name: "zstd", maxRatio: 1 << 15, predicts: true, checksummed: true, open: openZstd},
}

func openPlain(_ *decompressors, r *bufio.Reader, _, _ int) (io.Reader, error) { return r, nil }

func openPackBits(_ *decompressors, r *bufio.Reader, _, _ int) (io.Reader, error) {
	return &packBitsReader{r: r}, nil
}

func openGroup4(_ *decompressors, r *bufio.Reader, width, height int) (io.Reader, error) {
	// TIFF stores what the fax code calls white as 0, whichever colour 0 then means.
	return ccitt.NewReader(r, ccitt.MSB, ccitt.Group4, width, height, &ccitt.Options{Invert: true}), nil
}

func openLZW(_ *decompressors, r *bufio.Reader, _, _ int) (io.Reader, error) {
	// A stream opens with the code 256, whose bits show in which order they are packed.
	if start, err := r.Peek(2); err == nil && start[0] == 0 && start[1]&1 == 1 {
		return nil, codec.Unsupported("TIFF with old-style LZW compression")
	}
	return lzw.NewReader(r, lzw.MSB, 8), nil
}

func openDeflate(reuse *decompressors, r *bufio.Reader, _, _ int) (_ io.Reader, err error) {
	if resetter, ok := reuse.zlib.(zlib.Resetter); ok {
		return reuse.zlib, resetter.Reset(r, nil)
	}
	reuse.zlib, err = zlib.NewReader(r)
	return reuse.zlib, err
}

func openZstd(reuse *decompressors, r *bufio.Reader, _, _ int) (_ io.Reader, err error) {
	if reuse.zstd != nil {
		return reuse.zstd, reuse.zstd.Reset(r)
	}
	// With a concurrency of 1 it starts no goroutines, and so needs no Close.
	// The window is the largest that zstd's highest level asks for.
	reuse.zstd, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	return reuse.zstd, err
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
