package tiff

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// maxSamples is the most samples in a stored pixel: CMYK and alpha.
const maxSamples = 5

// A worker holds what decoding one block after another can reuse. Its buffers are a row long.
type worker struct {
	planes                    [maxSamples]decompressor
	row, spare, plane, stored []byte
}

// workers is shared by all pages, since a stack may have very many small ones.
var workers = sync.Pool{New: func() any { return new(worker) }}

// decode fills dst on all cores. A piece of work is one strip or tile in all of its planes.
func (p *page) decode(ctx context.Context, dst *imageops.Image) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	_ = parallel.For(ctx, p.across*p.down, 1, func(i, _ int) {
		w := workers.Get().(*worker)
		defer workers.Put(w)
		decode := w.decodeRows
		if p.storedAsInMemory() {
			decode = w.decodeInPlace
		}
		if _, err := codec.Guard(func() (none struct{}, _ error) { return none, decode(ctx, p, p.block(i), dst) }); err != nil {
			fail(p.explain(i, err))
		}
	})
	return context.Cause(ctx)
}

// explain gives a decompressor's error its kind and its place.
func (p *page) explain(block int, err error) error {
	cause := strings.TrimPrefix(err.Error(), codec.ErrCorrupt.Error()+": ")
	switch {
	case errors.Is(err, codec.ErrUnsupported), errors.Is(err, codec.ErrLimit):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the data ends before the pixels do"
	}
	return codec.Corrupt("%s %d of the TIFF file (%s): %s", p.blockName(), block, p.compression.name, cause)
}

// storedAsInMemory reports whether a decompressed block has the layout of its part of the image.
func (p *page) storedAsInMemory() bool {
	sameType := p.bits == 8*p.stored.Depth.Size()
	return sameType && p.blockWidth == p.stored.Width && p.planes == 1 && p.convertsInPlace() && !p.subsampled()
}

// decodeInPlace decompresses a strip straight into the image, and finishes it there.
func (w *worker) decodeInPlace(ctx context.Context, p *page, b block, dst *imageops.Image) error {
	pixels := dst.Pix[b.top*b.rowBytes:][:b.height*b.rowBytes]
	if p.compression.code == compressionJPEG {
		err := w.planes[0].decodeJPEG(ctx, p, b, pixels)
		p.convertColors(pixels, pixels)
		return err
	}
	rows, err := w.planes[0].open(ctx, p, b)
	if err != nil {
		return err
	}
	// A megabyte at a time is still in the cache when it is finished.
	for step := max(1, 1<<20/b.rowBytes) * b.rowBytes; len(pixels) > 0 && ctx.Err() == nil; {
		part := pixels[:min(step, len(pixels))]
		if _, err := io.ReadFull(rows, part); err != nil {
			return err
		}
		for at := 0; at < len(part); at += b.rowBytes {
			w.spare = p.undoPredictor(part[at:][:b.rowBytes], w.spare)
		}
		p.convertColors(part, part)
		pixels = pixels[len(part):]
	}
	return p.verify(rows)
}

// decodeRows reads a row from each of a block's planes in turn, and converts it.
func (w *worker) decodeRows(ctx context.Context, p *page, b block, dst *imageops.Image) (err error) {
	var streams, rows [maxSamples]io.Reader
	for plane := range p.planes {
		if streams[plane], err = w.planes[plane].open(ctx, p, p.block(b.index+plane*p.across*p.down)); err != nil {
			return err
		}
		if rows[plane] = streams[plane]; p.subsampled() {
			rows[plane] = newCellReader(streams[plane], p.chroma, p.blockWidth)
		}
	}
	w.row = resize(w.row, b.rowBytes)
	pixelBytes := dst.Channels * dst.Depth.Size()
	for y := b.top; y < b.top+b.height && ctx.Err() == nil; y++ {
		pixels := dst.Pix[(y*dst.Width+b.left)*pixelBytes:][:b.width*pixelBytes]
		stored := pixels
		if !p.convertsInPlace() {
			w.stored = resize(w.stored, b.width*p.stored.Channels*p.stored.Depth.Size())
			stored = w.stored
		}
		for plane := range p.planes {
			if err := w.readRow(p, rows[plane], stored, plane); err != nil {
				return err
			}
		}
		p.convertColors(pixels, stored)
	}
	return p.verify(streams[:p.planes]...)
}

// readRow puts the next row of a plane among the stored pixels.
func (w *worker) readRow(p *page, rows io.Reader, stored []byte, plane int) error {
	if _, err := io.ReadFull(rows, w.row); err != nil {
		return err
	}
	w.spare = p.undoPredictor(w.row, w.spare)
	switch p.stored.Depth {
	case imageops.Uint8:
		return interleave(w, p, stored, plane)
	case imageops.Uint16:
		return interleave(w, p, dtype.Cast[uint16](stored), plane)
	case imageops.Int16:
		return interleave(w, p, dtype.Cast[int16](stored), plane)
	case imageops.Int32:
		return interleave(w, p, dtype.Cast[int32](stored), plane)
	case imageops.Uint32:
		return interleave(w, p, dtype.Cast[uint32](stored), plane)
	default:
		return interleave(w, p, dtype.Cast[float32](stored), plane)
	}
}

func interleave[T imageops.Sample](w *worker, p *page, stored []T, plane int) error {
	if p.planes == 1 {
		return unpack(p, stored, w.row)
	}
	w.plane = resize(w.plane, len(stored)/p.planes*p.stored.Depth.Size())
	values := dtype.Cast[T](w.plane)
	err := unpack(p, values, w.row)
	for x, v := range values {
		stored[x*p.planes+plane] = v
	}
	return err
}

// verify has checksums tested, which happens at a stream's end, past any rows below the picture.
func (p *page) verify(streams ...io.Reader) error {
	if !p.compression.checksummed {
		return nil
	}
	maxPadding := min(int64(p.blockHeight)*int64(p.block(0).rowBytes), 64<<20)
	for _, stream := range streams {
		if _, err := io.Copy(io.Discard, io.LimitReader(stream, maxPadding)); err != nil {
			return err
		}
	}
	return nil
}
