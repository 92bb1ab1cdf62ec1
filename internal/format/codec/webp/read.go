package webp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"io"

	"golang.org/x/image/webp"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

type file struct {
	source *codec.Source
	contents
	width, height int
	hasAlpha      bool
}

func readHeaders(source *codec.Source) (*file, error) {
	found, err := readContents(source)
	if err != nil {
		return nil, err
	}
	f := &file{source: source, contents: found}
	readHeader := f.readLossyHeader
	if f.picture.name == "VP8L" {
		readHeader, f.alpha = f.readLosslessHeader, chunk{}
	}
	if err := readHeader(); err != nil {
		return nil, err
	}
	return f, f.readCanvas()
}

// Open reads the headers of a WebP file.
func Open(source *codec.Source) (codec.File, error) {
	f, err := readHeaders(source)
	if err != nil {
		return codec.File{}, err
	}
	page := codec.Page{Shape: imageops.Shape{Width: f.width, Height: f.height, Channels: 3, Depth: imageops.Uint8}, Decode: f.decode}
	if f.hasAlpha {
		page.Shape.Channels = 4
	}
	page.Metadata, err = f.metadata(source)
	page.Orientation, page.LosslessWebP = ifd.ExifOrientation(page.Metadata.Exif), f.picture.name == "VP8L"
	file, err := codec.Single(page, err)
	return file.EndingAt(f.end), err
}

const sideMask = 1<<14 - 1

func (f *file) readLossyHeader() error {
	header, err := f.picture.start(f.source, 10)
	if err != nil {
		return err
	}
	if header[0]&1 != 0 || string(header[3:6]) != "\x9d\x01\x2a" {
		return codec.Corrupt("the lossy WebP data does not begin with a key frame")
	}
	f.width = int(binary.LittleEndian.Uint16(header[6:]) & sideMask)
	f.height = int(binary.LittleEndian.Uint16(header[8:]) & sideMask)
	f.hasAlpha = f.alpha.present()
	if err := f.source.CheckSize(uint64(f.width), uint64(f.height)); err != nil {
		return err
	}
	// To name the predictions of a block of 16×16 pixels takes more than a bit.
	if blocks := (f.width / 16) * (f.height / 16); uint64(blocks) > 8*f.picture.size {
		return codec.Corrupt("%d bytes of lossy WebP cannot hold %d×%d pixels", f.picture.size, f.width, f.height)
	}
	return nil
}

func (f *file) readLosslessHeader() error {
	header, err := f.picture.start(f.source, 5)
	if err != nil {
		return err
	}
	fields := binary.LittleEndian.Uint32(header[1:])
	if header[0] != 0x2f || fields>>29 != 0 {
		return codec.Corrupt("the lossless WebP data has a wrong signature or version")
	}
	f.width, f.height, f.hasAlpha = int(fields&sideMask)+1, int(fields>>14&sideMask)+1, fields>>28 == 1
	return f.source.CheckSize(uint64(f.width), uint64(f.height))
}

// readCanvas checks that an extended file's own header agrees with its picture.
func (f *file) readCanvas() error {
	if !f.extended.present() {
		return nil
	}
	header, err := f.extended.start(f.source, extendedBytes)
	if err != nil {
		return err
	}
	f.hasAlpha = f.hasAlpha || header[0]&alphaFlag != 0
	width, height := uint24(header[4:])+1, uint24(header[7:])+1
	switch err := f.source.CheckSize(uint64(width), uint64(height)); {
	case err != nil || width == f.width && height == f.height:
		return err
	case f.frame.present():
		return codec.Unsupported("an animated WebP of 1 frame that does not fill its canvas")
	}
	return codec.Corrupt("the WebP canvas is %d×%d, and its picture %d×%d", width, height, f.width, f.height)
}

// bare returns a file of only the picture's chunks. The library refuses flags
// that disagree with the chunks, which libwebp accepts.
func (f *file) bare(ctx context.Context) io.Reader {
	var parts []io.Reader
	size := uint64(len("WEBP"))
	add := func(name string, n uint64, data io.Reader) {
		header := binary.LittleEndian.AppendUint32([]byte(name), uint32(n))
		parts = append(parts, bytes.NewReader(header), data, bytes.NewReader(make([]byte, n%2)))
		size += chunkHeaderBytes + n + n%2
	}
	if f.alpha.present() {
		add("VP8X", extendedBytes, bytes.NewReader(f.canvas(alphaFlag)))
		add(f.alpha.name, f.alpha.size, f.source.Section(ctx, f.alpha.offset, f.alpha.size))
	}
	add(f.picture.name, f.picture.size, f.source.Section(ctx, f.picture.offset, f.picture.size))
	header := append(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(size)), "WEBP"...)
	return bufio.NewReaderSize(io.MultiReader(bytes.NewReader(header), io.MultiReader(parts...)), 64<<10)
}

// canvas returns the body of the chunk that opens an extended file.
func (f *file) canvas(flags byte) []byte {
	w, h := f.width-1, f.height-1
	return []byte{flags, 0, 0, 0, byte(w), byte(w >> 8), 0, byte(h), byte(h >> 8), 0}
}

func (f *file) decodePlanes(ctx context.Context) (image.Image, error) {
	return codec.Detach(ctx, func() (image.Image, error) {
		planes, err := webp.Decode(f.bare(ctx))
		if err != nil {
			return nil, codec.Corrupt("the WebP data is damaged (%v)", err)
		}
		return planes, nil
	})
}

func (f *file) decode(ctx context.Context, dst *imageops.Image) error {
	const libraryBytes = 8 // a pixel: its own picture, and one more to look colours up in a palette
	if err := codec.CheckMemory(libraryBytes*float64(f.width)*float64(f.height), "decoding WebP"); err != nil {
		return err
	}
	decoded, err := f.decodePlanes(ctx)
	if err != nil {
		return err
	}
	if decoded.Bounds() != dst.Bounds() {
		return codec.Corrupt("the WebP file changed while it was read")
	}
	const rowsAtOnce = 32
	return parallel.For(ctx, dst.Height, rowsAtOnce, func(top, bottom int) {
		for y := top; y < bottom; y++ {
			switch row := codec.Row(dst, y); planes := decoded.(type) {
			case *image.YCbCr:
				convertRow(row, dst.Channels, planes, y)
			case *image.NYCbCrA:
				convertRow(row, dst.Channels, &planes.YCbCr, y)
				for x, alpha := range planes.A[y*planes.AStride:][:dst.Width] {
					row[4*x+3] = alpha
				}
			case *image.NRGBA:
				copyRow(row, dst.Channels, planes.Pix[y*planes.Stride:])
			}
		}
	})
}

func copyRow(dst []byte, channels int, rgba []byte) {
	if channels == 4 {
		copy(dst, rgba)
		return
	}
	for ; len(dst) > 0; dst, rgba = dst[3:], rgba[4:] {
		*(*[3]byte)(dst) = [3]byte(rgba)
	}
}
