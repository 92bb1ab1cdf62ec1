package tiff

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/parallel"
	"github.com/clkit-go/clkit/internal/sample"
)

// A block is a strip or a tile, cut to the part that lies in the picture.
type block struct {
	left, top, width, height int
	plane                    int
	rowBytes                 int // as stored: a tile's rows go on past the picture's edge
}

func (b block) storedBytes() uint64 { return uint64(b.rowBytes) * uint64(b.height) }

func (p *page) block(i int) block {
	b := block{left: i % p.across * p.blockWidth, top: i / p.across % p.down * p.blockHeight, plane: i / (p.across * p.down)}
	b.width, b.height = min(p.blockWidth, p.stored.Width-b.left), min(p.blockHeight, p.stored.Height-b.top)
	b.rowBytes = (p.blockWidth*p.samplesInPlane()*p.bits + 7) / 8
	return b
}

// samplesInPlane returns how many samples of a pixel lie side by side in a block.
func (p *page) samplesInPlane() int { return p.stored.Channels / p.planes }

// checkBlocks refuses, before the picture is allocated, a file that cannot fill it.
func (p *page) checkBlocks() error {
	for i, size := range p.sizes {
		b := p.block(i)
		need := b.storedBytes()
		if p.compression.bilevel {
			need = uint64(b.height) // a bit can stand for a row of any length
		}
		switch {
		case size == 0 && p.offsets[i] == 0:
			return codec.Unsupported("sparse TIFF (strips or tiles are left out)")
		case !p.source.Has(p.offsets[i], size):
			return codec.ErrTruncated
		case need > size*p.compression.maxRatio:
			return codec.Corrupt("%s %d of the TIFF file has %d bytes, too few for its pixels", p.blockName(), i, size)
		}
	}
	return nil
}

func (p *page) blockName() string {
	if p.tiled {
		return "tile"
	}
	return "strip"
}

func (p *page) decode(ctx context.Context, dst *imageops.Image) error {
	img, err := p.decodeNew(ctx)
	if err == nil {
		copy(dst.Pix, img.Pix)
	}
	return err
}

func (p *page) decodeNew(ctx context.Context) (*imageops.Image, error) {
	if err := p.checkBlocks(); err != nil {
		return nil, err
	}
	stored := make([]byte, p.stored.Bytes())
	var err error
	switch p.stored.Depth {
	case imageops.Uint8:
		err = decodeBlocks(ctx, p, stored)
	case imageops.Uint16:
		err = decodeBlocks(ctx, p, sample.Cast[uint16](stored))
	default:
		err = decodeBlocks(ctx, p, sample.Cast[float32](stored))
	}
	if err != nil {
		return nil, err
	}
	return p.convertColors(ctx, stored)
}

// A worker holds what decoding one block after another can reuse.
type worker[T imageops.Sample] struct {
	decompressors
	input      *bufio.Reader
	row, spare []byte
	values     []T
}

// decodeBlocks fills dst with the stored samples, interleaved, on all cores.
func decodeBlocks[T imageops.Sample](ctx context.Context, p *page, dst []T) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	workers := sync.Pool{New: func() any { return &worker[T]{input: bufio.NewReaderSize(nil, 32<<10)} }}
	_ = parallel.For(ctx, len(p.offsets), 1, func(i, _ int) {
		w := workers.Get().(*worker[T])
		defer workers.Put(w)
		switch err := w.decodeBlock(ctx, p, i, dst); {
		case err == nil:
		case errors.Is(err, codec.ErrUnsupported):
			fail(err)
		default:
			fail(codec.Corrupt("%s %d of the TIFF file (%s): %v", p.blockName(), i, p.compression.name, err))
		}
	})
	return context.Cause(ctx)
}

func (w *worker[T]) decodeBlock(ctx context.Context, p *page, i int, dst []T) error {
	b := p.block(i)
	input := p.source.Section(ctx, p.offsets[i], p.sizes[i])
	if p.reversedBits {
		input = bitReverser{input}
	}
	w.input.Reset(input)
	rows, err := p.compression.open(&w.decompressors, w.input, p.blockWidth, b.height)
	if err != nil {
		return err
	}
	w.row = slices.Grow(w.row[:0], b.rowBytes)[:b.rowBytes]
	channels := p.stored.Channels
	for y := b.top; y < b.top+b.height; y++ {
		if _, err := io.ReadFull(rows, w.row); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return errors.New("the data ends before the pixels do")
		} else if err != nil {
			return err
		}
		w.spare = p.undoPredictor(w.row, w.spare)
		pixels := dst[(y*p.stored.Width+b.left)*channels:][:b.width*channels]
		if p.planes == 1 {
			unpack(p, pixels, w.row)
			continue
		}
		w.values = slices.Grow(w.values[:0], b.width)[:b.width]
		unpack(p, w.values, w.row)
		for x, v := range w.values {
			pixels[x*channels+b.plane] = v
		}
	}
	if p.compression.checksummed {
		// The checksum is tested at the stream's end, past any rows below the picture.
		const maxPadding = 64 << 20
		_, err = io.Copy(io.Discard, io.LimitReader(rows, maxPadding))
	}
	return err
}
