// Package npy reads and writes NumPy's arrays as pictures.
package npy

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/npy"
)

// Signature opens every file.
const Signature = npy.Signature

type array struct {
	source *codec.Source
	npy.Header
	element element
	pages   int
	shape   imageops.Shape
	whole   func() ([]byte, error) // all the elements, read once
}

// Open reads the header of a .npy file.
func Open(source *codec.Source) (codec.File, error) {
	header, err := npy.ReadHeader(source.Section(context.Background(), 0, math.MaxInt64))
	if errors.Is(err, errors.ErrUnsupported) {
		return codec.File{}, codec.Unsupported("%v", err)
	} else if err != nil {
		return codec.File{}, codec.Corrupt("%v", err)
	}
	a := &array{source: source, Header: header, element: elements[header.Type]}
	if err := a.readShape(); err != nil {
		return codec.File{}, err
	}
	length := uint64(a.pages) * uint64(a.pageBytes())
	if !source.Has(uint64(a.Length), length) {
		return codec.File{}, codec.ErrTruncated
	}
	a.readMeaning()
	var metadata codec.Metadata
	if a.Type == dtype.Bool {
		metadata.Packing.Bits = 1
	}
	a.whole = sync.OnceValues(func() ([]byte, error) { return source.Bytes(uint64(a.Length), length) })
	return codec.File{Pages: a.pages, Page: func(index int) (codec.Page, error) {
		return codec.Page{Shape: a.shape, Metadata: metadata, Decode: func(ctx context.Context, dst *imageops.Image) error {
			if a.Fortran {
				return a.decodeColumns(ctx, dst, index)
			}
			return a.decodeRows(ctx, dst, index)
		}}, nil
	}}.EndingAt(uint64(a.Length) + length), nil
}

// readShape takes a third or fourth side of at most 4 for channels, and a side before the rows for pages.
func (a *array) readShape() error {
	sides, channels := a.Shape, 1
	if last := len(sides) - 1; last >= 2 && sides[last] <= 4 {
		sides, channels = sides[:last], sides[last]
	}
	if a.pages = 1; len(sides) == 3 {
		a.pages, sides = sides[0], sides[1:]
	}
	if len(sides) != 2 || a.pages == 0 || channels == 0 {
		return codec.Unsupported("an array of shape %v as a picture: it must be rows × columns, "+
			"with or without pages before them and 1 to 4 channels after", a.Shape)
	}
	a.shape = imageops.Shape{Width: sides[1], Height: sides[0], Channels: channels, Depth: a.element.depth}
	return a.source.CheckSize(uint64(sides[1]), uint64(sides[0]))
}

func (a *array) rowBytes() int  { return a.shape.Width * a.shape.Channels * a.Type.Size() }
func (a *array) pageBytes() int { return a.shape.Height * a.rowBytes() }

func (a *array) decodeRows(ctx context.Context, dst *imageops.Image, page int) error {
	offset := uint64(a.Length) + uint64(page)*uint64(a.pageBytes())
	return a.source.ReadRows(ctx, offset, a.rowBytes(), dst.Height, func(y int, stored []byte) error {
		return a.element.load(a.Header, codec.Row(dst, y), 1, stored, 1, dst.Width*dst.Channels)
	})
}

// decodeColumns reads Fortran's order, in which the page varies fastest, then the
// row, the column and the channel.
func (a *array) decodeColumns(ctx context.Context, dst *imageops.Image, page int) error {
	columns, stride := dst.Width*dst.Channels, a.pages*dst.Height*a.Type.Size()
	place := func(index int, stored []byte) error {
		first := index%dst.Width*dst.Channels + index/dst.Width
		return a.element.load(a.Header, dst.Pix[first*dst.Depth.Size():], columns, stored[page*a.Type.Size():], a.pages, dst.Height)
	}
	if a.pages == 1 {
		return a.source.ReadRows(ctx, uint64(a.Length), stride, columns, place)
	}
	// Each page is strewn over the whole file, which would otherwise be read once for each.
	whole, err := a.whole()
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	_ = parallel.For(ctx, columns, 64, func(from, to int) {
		for index := from; index < to; index++ {
			if err := place(index, whole[index*stride:]); err != nil {
				fail(err)
			}
		}
	})
	return context.Cause(ctx)
}

// Encode writes rows × columns for grey, and otherwise rows × columns × channels.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	w = codec.Cancellable(ctx, w)
	shape := []int{img.Height, img.Width}
	if img.Channels > 1 {
		shape = append(shape, img.Channels)
	}
	if options.Packing.Bits == 1 {
		return npy.Write(w, shape, dtype.Bool.Slice(img.Pix))
	}
	return npy.Write(w, shape, dtype.ForImages[img.Depth].Slice(img.Pix))
}
