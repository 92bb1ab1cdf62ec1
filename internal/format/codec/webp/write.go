package webp

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/exif"
)

// Encode writes 8-bit RGB or RGBA. The system's libwebp compresses the pixels.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, o codec.Options) error {
	lib, err := library()
	if err != nil {
		return err
	}
	if max(img.Width, img.Height) > sideMask {
		return fmt.Errorf("%w: WebP holds at most %d pixels a side, and the image is %d×%d", codec.ErrLimit, sideMask, img.Width, img.Height)
	}
	channels, libraryBytes := 3, 8.0 // a pixel
	if img.HasAlpha() {
		channels = 4
	}
	if o.Lossless {
		libraryBytes = 32
	}
	if err := codec.CheckMemory(libraryBytes*float64(img.NumPixels()), "encoding WebP"); err != nil {
		return err
	}
	if img, err = codec.Convert(ctx, img, "WebP", channels, imageops.Uint8, o.Warn); err != nil {
		return err
	}
	compress, err := lib.load(img, o)
	if err != nil {
		return err
	}
	file, err := codec.Detach(ctx, compress)
	if err == nil {
		file, err = withMetadata(file, o.Metadata)
	}
	if err == nil {
		_, err = w.Write(file)
	}
	return err
}

// withMetadata returns a plain file as an extended one, with the chunks in the order that the format demands.
func withMetadata(plain []byte, m codec.Metadata) ([]byte, error) {
	if len(m.Exif) == 0 && m.XResolution > 0 { // WebP has no other place for it
		m.Exif = exif.OfResolution(m.XResolution, m.YResolution, m.Unit)
	}
	if len(m.ICC)+len(m.Exif)+len(m.XMP) == 0 {
		return plain, nil
	}
	f, err := readHeaders(codec.NewSource(bytes.NewReader(plain)))
	if err != nil {
		return nil, err
	}
	var flags byte
	for flag, present := range map[byte]bool{iccFlag: len(m.ICC) > 0, alphaFlag: f.hasAlpha, exifFlag: len(m.Exif) > 0, xmpFlag: len(m.XMP) > 0} {
		if present {
			flags |= flag
		}
	}
	file := bytes.Clone(plain[:len(Signature)])
	add := func(name string, data []byte) {
		if len(data) > 0 {
			file = binary.LittleEndian.AppendUint32(append(file, name...), uint32(len(data)))
			file = append(append(file, data...), make([]byte, len(data)%2)...)
		}
	}
	add("VP8X", f.canvas(flags))
	add("ICCP", m.ICC)
	for _, c := range []chunk{f.alpha, f.picture} {
		add(c.name, plain[c.offset:][:c.size])
	}
	add("EXIF", m.Exif)
	add("XMP ", m.XMP)
	binary.LittleEndian.PutUint32(file[4:], uint32(len(file)-chunkHeaderBytes))
	return file, nil
}
