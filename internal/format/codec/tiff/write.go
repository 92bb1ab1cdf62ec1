package tiff

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/imagej"
)

// Encode writes an image of any shape as a stack of one page.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	stack := NewStackWriter(w, []imageops.Shape{img.Shape})
	if err := stack.Add(ctx, img, options); err != nil {
		return err
	}
	return stack.Close()
}

// A StackWriter writes pages one after another, and never seeks. Samples are in
// the machine's byte order, so an uncompressed image goes to the file as it is.
//
// An uncompressed file holds the first directory, the pixels of all pages with no
// gaps, and then the other directories: ImageJ reads only the first, and expects
// the rest of the pixels to follow. In a compressed file each directory comes
// before its strips, whose sizes it lists, so one compressed page is held in memory.
// A file whose first page is packed is laid out likewise.
type StackWriter struct {
	w            io.Writer
	shapes       []imageops.Shape
	classicLimit uint64 // the size past which offsets need 8 bytes

	// The first page decides these.
	layout     ifd.Layout
	compressed bool
	pageByPage bool // each directory comes before its strips

	pages   []writtenPage
	written uint64
	err     error
}

// A writtenPage is what a directory needs, beside the shape, if it is written after its pixels.
type writtenPage struct {
	metadata ifd.Tree
	start    uint64
}

var errClosed = errors.New("the TIFF stack is closed")

// NewStackWriter returns a writer of pages with these shapes. It writes BigTIFF if they could pass 4 GB.
func NewStackWriter(w io.Writer, shapes []imageops.Shape) *StackWriter {
	return &StackWriter{w: w, shapes: slices.Clone(shapes), classicLimit: math.MaxUint32}
}

// CanPack reports whether the next page may have a [codec.Packing]. Plain pages have their places already.
func (s *StackWriter) CanPack() bool { return len(s.pages) == 0 || s.pageByPage }

// Add writes the next page with its own metadata. The first page's compression
// holds for all. After a failure to write, every call fails in the same way.
func (s *StackWriter) Add(ctx context.Context, img *imageops.Image, options codec.Options) error {
	index := len(s.pages)
	switch {
	case s.err != nil:
		return s.err
	case index == len(s.shapes):
		return fmt.Errorf("the TIFF stack has all of its %d pages already", index)
	case img.Shape != s.shapes[index] && options.Packing.IsZero():
		return fmt.Errorf("%w: page %d is %v, and was announced as %v", imageops.ErrShape, index, img.Shape, s.shapes[index])
	case ctx.Err() != nil:
		return ctx.Err()
	}
	metadata := metadataFields(img.Shape, options)
	if index == 0 {
		s.compressed = options.Compression == codec.Best
		if s.compressed && imageJMisreads(s.shapes) && options.Metadata.GeoTIFF == nil {
			s.compressed = false
			options.Warn("the TIFF file is left uncompressed: ImageJ misreads compressed 16-bit colour with four channels or several pages")
		}
		s.pageByPage = s.compressed || !options.Packing.IsZero()
		s.layout = ifd.Layout{Order: binary.NativeEndian, Big: s.sizeBound(metadata) > s.classicLimit}
		s.write(s.layout.Header())
	}
	if s.pageByPage {
		s.addWhole(ctx, img, options.Packing, metadata)
	} else {
		s.addPlain(ctx, img, metadata)
	}
	return s.err
}

// Close ends the file, and fails if pages are missing. It does not close the underlying writer.
func (s *StackWriter) Close() error {
	switch {
	case errors.Is(s.err, errClosed):
		return nil
	case s.err != nil:
	case len(s.shapes) == 0:
		s.err = errors.New("a TIFF stack needs a page")
	case len(s.pages) < len(s.shapes):
		s.err = fmt.Errorf("the TIFF stack has only %d of its %d pages", len(s.pages), len(s.shapes))
	case !s.pageByPage:
		for i := 1; i < len(s.pages); i++ {
			s.writeDirectory(i, 0, func(uint64) ifd.Tree { return s.plainFields(i) })
		}
	}
	err := s.err
	s.err = cmp.Or(err, errClosed)
	return err
}

// sizeBound returns the most that the file may take. The metadata of later pages
// is unknown: each is taken to have the first's, but for the description and ImageJ's
// items, which are the whole stack's. A reserve covers what they have beyond that.
func (s *StackWriter) sizeBound(metadata ifd.Tree) uint64 {
	const directoryBytes, bytesPerStrip, reserve = 1 << 10, 128, 32 << 20
	classic := ifd.Layout{Order: binary.NativeEndian}
	each := len(classic.Marshal(imagej.WithoutItems(metadata.Without(tagDescription)), 0, 0)) + directoryBytes
	total := uint64(len(classic.Marshal(metadata, 0, 0)))
	if len(s.shapes) > 1 {
		total += reserve
	}
	for _, shape := range s.shapes {
		total += uint64(shape.NumBytes()) + uint64(each+stripCount(shape)*bytesPerStrip)
		if s.compressed {
			total += uint64(shape.NumBytes() / 256) // deflate makes noise a little longer
		}
	}
	return total
}

func (s *StackWriter) addPlain(ctx context.Context, img *imageops.Image, metadata ifd.Tree) {
	index := len(s.pages)
	if index > 0 && reflect.DeepEqual(metadata, s.pages[index-1].metadata) {
		metadata = s.pages[index-1].metadata // so a profile on every page is kept once
	}
	s.pages = append(s.pages, writtenPage{metadata, s.written})
	if index == 0 {
		var pixels uint64
		for _, shape := range s.shapes {
			pixels += uint64(shape.NumBytes())
		}
		s.writeDirectory(0, pixels, func(end uint64) ifd.Tree {
			s.pages[0].start = end
			return s.plainFields(0)
		})
	}
	s.writeParts(ctx, slices.Collect(slices.Chunk(img.Pix, 4<<20)))
}

func (s *StackWriter) plainFields(index int) ifd.Tree {
	page, shape := s.pages[index], s.shapes[index]
	return overlay(pictureFields(shape, s.layout, page.start, plainStripSizes(shape), false), page.metadata)
}

func (s *StackWriter) addWhole(ctx context.Context, img *imageops.Image, packing codec.Packing, metadata ifd.Tree) {
	if s.err = cmp.Or(s.err, codec.CheckMemory(float64(len(img.Pix)), "compressing a TIFF page")); s.err != nil {
		return
	}
	var packed ifd.Tree
	var err error
	strips := plainStrips(img)
	if !packing.IsZero() {
		strips, packed, err = packedStrips(ctx, img, packing, s.compressed)
	} else if s.compressed {
		strips, err = deflateStrips(ctx, img)
	}
	if s.err = cmp.Or(s.err, err); s.err != nil {
		return
	}
	var total uint64
	sizes := make([]uint64, len(strips))
	for i, strip := range strips {
		sizes[i] = uint64(len(strip))
		total += sizes[i]
	}
	s.writeDirectory(len(s.pages), total, func(end uint64) ifd.Tree {
		return overlay(pictureFields(img.Shape, s.layout, end, sizes, s.compressed && packed == nil), slices.Concat(metadata, packed))
	})
	s.pages = append(s.pages, writtenPage{})
	s.writeParts(ctx, strips)
}

// writeDirectory writes a page's directory, which gap bytes of pixels will follow.
// fields is told where those begin; the directory's length does not depend on that.
func (s *StackWriter) writeDirectory(index int, gap uint64, fields func(end uint64) ifd.Tree) {
	at := arith.RoundUp(s.written, 2)
	end := arith.RoundUp(at+uint64(len(s.layout.Marshal(fields(0), 0, 0))), 16) // for programs that map samples into memory
	var next uint64
	if index < len(s.shapes)-1 {
		next = arith.RoundUp(end+gap, 2)
	}
	if !s.layout.Big && end+gap >= s.classicLimit {
		s.err = cmp.Or(s.err, fmt.Errorf("%w: the metadata of later pages takes the TIFF file past the limit of 4 GB", codec.ErrLimit))
	}
	padded := make([]byte, end-s.written)
	copy(padded[at-s.written:], s.layout.Marshal(fields(end), at, next))
	s.write(padded)
}

func (s *StackWriter) writeParts(ctx context.Context, parts [][]byte) {
	for _, part := range parts {
		s.err = cmp.Or(s.err, ctx.Err())
		s.write(part)
	}
}

// write does nothing after an error.
func (s *StackWriter) write(data []byte) {
	if s.err == nil {
		_, s.err = s.w.Write(data)
		s.written += uint64(len(data))
	}
}
