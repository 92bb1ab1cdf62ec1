package jpeg

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/sample"
)

// bandPixels is about how much of the image one core encodes at a time. It keeps
// a band's coded units within the 16 bits of a restart interval.
const bandPixels = 1 << 20

// jfif is the segment that says colour is YCbCr: version 1.1, square pixels, no thumbnail.
const jfif = "\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"

// A band is a run of rows, encoded as a JPEG file of its own.
type band struct {
	pix         []byte
	file        bytes.Buffer
	transparent bool
}

// Encode writes an 8- or 16-bit image as baseline JPEG, with colour at 4:2:0.
//
// A restart marker puts a decoder back in the state it had at the start of the
// scan. So bands that were encoded apart, with the same tables, make one picture
// when their coded pixels are joined by such markers.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	if max(img.Width, img.Height) > math.MaxUint16 {
		return fmt.Errorf("%w: JPEG has a limit of %d pixels a side, and the image is %d×%d: use PNG or TIFF",
			codec.ErrLimit, math.MaxUint16, img.Width, img.Height)
	}
	if img.Depth == imageops.Uint16 {
		options.Warn("JPEG holds 8 bits a sample: the 16-bit image is rounded (PNG and TIFF keep it)")
	}
	side := 8 // of a coded unit
	if img.Channels >= 3 {
		side = 16
	}
	unitsAcross := (img.Width + side - 1) / side
	unitsDown := max(1, bandPixels/(unitsAcross*side*side))
	rows := unitsDown * side
	bands := (img.Height + rows - 1) / rows
	transparent := false
	err := codec.EncodeBands(ctx, bands, func(b *band, i int) error {
		b.file.Reset()
		return jpeg.Encode(&b.file, b.flatten(img, i*rows, min((i+1)*rows, img.Height)), &jpeg.Options{Quality: options.Quality})
	}, func(b *band, i int) error {
		transparent = transparent || b.transparent
		before, coded, err := split(b.file.Bytes(), img.Height, unitsAcross*unitsDown)
		if err != nil {
			return err
		}
		if i > 0 {
			before = []byte{0xff, markerRestart + byte((i-1)%8)}
		}
		if i < bands-1 {
			coded = coded[:len(coded)-2] // without the marker that ends the file
		}
		if _, err := w.Write(before); err != nil {
			return err
		}
		_, err = w.Write(coded)
		return err
	})
	if err == nil && transparent {
		options.Warn("JPEG has no transparency: the image is put on white (PNG and TIFF keep it)")
	}
	return err
}

// split cuts a band's file where its coded pixels begin, and rewrites the header
// for the whole picture: its height, and a restart after every interval units.
func split(file []byte, height, interval int) (header, coded []byte, err error) {
	header = append([]byte{0xff, markerStart}, jfif...)
	add := func(marker byte, body []byte) {
		header = binary.BigEndian.AppendUint16(append(header, 0xff, marker), uint16(2+len(body)))
		header = append(header, body...)
	}
	for segments := (segmentReader{r: bufio.NewReader(bytes.NewReader(file))}); ; {
		s, err := segments.next()
		if err != nil {
			return nil, nil, err
		}
		switch s.marker {
		case markerStart:
		case markerBaseline:
			binary.BigEndian.PutUint16(s.body[1:], uint16(height))
			add(s.marker, s.body)
		case markerScan:
			add(markerInterval, binary.BigEndian.AppendUint16(nil, uint16(interval)))
			add(s.marker, s.body)
			return header, file[segments.offset:], nil
		default:
			add(s.marker, s.body)
		}
	}
}

// flatten returns rows top…bottom−1 in 8 bits and on white, as one of the types
// that image/jpeg reads without a call for each pixel.
func (b *band) flatten(img *imageops.Image, top, bottom int) image.Image {
	bounds := image.Rect(0, 0, img.Width, bottom-top)
	rows := img.Pix[top*img.RowBytes() : bottom*img.RowBytes()]
	pixelBytes := 1
	if img.Channels >= 3 {
		pixelBytes = 4
	}
	size := bounds.Dx() * bounds.Dy() * pixelBytes
	b.pix = slices.Grow(b.pix[:0], size)[:size]
	switch {
	case img.Depth == imageops.Uint16:
		b.transparent = onWhite(b.pix, pixelBytes, sample.Cast[uint16](rows), img.Shape)
	case img.Channels == 1:
		copy(b.pix, rows)
	case img.Channels == 3:
		for dst := b.pix; len(dst) >= 4 && len(rows) >= 3; dst, rows = dst[4:], rows[3:] {
			dst[0], dst[1], dst[2], dst[3] = rows[0], rows[1], rows[2], 0xff
		}
	default:
		b.transparent = onWhite(b.pix, pixelBytes, rows, img.Shape)
	}
	if pixelBytes == 1 {
		return &image.Gray{Pix: b.pix, Stride: img.Width, Rect: bounds}
	}
	return &image.RGBA{Pix: b.pix, Stride: 4 * img.Width, Rect: bounds}
}

// onWhite lays the pixels of src over white, rounds them once to 8 bits, and
// reports whether any white showed through.
func onWhite[T uint8 | uint16](dst []byte, pixelBytes int, src []T, shape imageops.Shape) (transparent bool) {
	top, colors := uint64(^T(0)), min(pixelBytes, 3)
	for ; len(src) > 0; dst, src = dst[pixelBytes:], src[shape.Channels:] {
		alpha := top
		if shape.HasAlpha() {
			alpha = uint64(src[colors])
		}
		transparent = transparent || alpha != top
		dst[pixelBytes-1] = 0xff
		for c, v := range src[:colors] {
			dst[c] = byte(((uint64(v)*alpha+top*(top-alpha))*255 + top*top/2) / (top * top))
		}
	}
	return transparent
}
