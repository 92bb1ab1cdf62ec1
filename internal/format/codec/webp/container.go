// Package webp reads and writes still WebP pictures. The container and the way from YUV to
// RGB are here. golang.org/x/image/webp decodes the compressed planes, and libwebp encodes them.
package webp

import (
	"bytes"
	"encoding/binary"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// Signature opens every file, with ? for the bytes of its length.
const Signature = "RIFF????WEBP"

const (
	chunkHeaderBytes                      = 8
	extendedBytes                         = 10 // of VP8X: flags, then the canvas
	frameHeaderBytes                      = 16 // of ANMF, before the frame's own chunks
	iccFlag, alphaFlag, exifFlag, xmpFlag = 0x20, 0x10, 0x08, 0x04
)

// A chunk says where a RIFF chunk's data lies. The zero chunk is an absent one.
type chunk struct {
	name         string
	offset, size uint64
}

func (c chunk) present() bool { return c.name != "" }

// contents are the chunks that matter, the first of each kind.
type contents struct {
	extended, alpha, picture, icc, exif, xmp, frame chunk
	frames                                          int
	end                                             uint64 // of the file
}

func readContents(source *codec.Source) (contents, error) {
	var found contents
	header, err := source.Bytes(0, uint64(len(Signature)))
	if err != nil {
		return found, err
	}
	end := chunkHeaderBytes + uint64(binary.LittleEndian.Uint32(header[4:]))
	if !source.Has(0, end) {
		return found, codec.ErrTruncated
	}
	found.end = end
	if err := found.walk(source, uint64(len(header)), end); err != nil {
		return found, err
	}
	if found.frames == 1 { // a still picture, dressed as an animation
		err = found.walk(source, found.frame.offset+frameHeaderBytes, found.frame.offset+found.frame.size)
	}
	switch {
	case err != nil:
		return found, err
	case found.frames > 1:
		return found, codec.Unsupported("an animated WebP of %d frames", found.frames)
	case !found.picture.present():
		return found, codec.Corrupt("the WebP file holds no picture")
	}
	return found, nil
}

func (found *contents) walk(source *codec.Source, offset, end uint64) error {
	slots := map[string]*chunk{
		"VP8X": &found.extended, "ALPH": &found.alpha, "VP8 ": &found.picture, "VP8L": &found.picture,
		"ICCP": &found.icc, "EXIF": &found.exif, "XMP ": &found.xmp, "ANMF": &found.frame,
	}
	for offset+chunkHeaderBytes <= end {
		header, err := source.Bytes(offset, chunkHeaderBytes)
		if err != nil {
			return err
		}
		c := chunk{string(header[:4]), offset + chunkHeaderBytes, uint64(binary.LittleEndian.Uint32(header[4:]))}
		if c.offset+c.size > end {
			return codec.Corrupt("the WebP chunk %q runs past the end", c.name)
		}
		if slot := slots[c.name]; slot != nil && !slot.present() {
			*slot = c
		}
		if c.name == "ANMF" {
			found.frames++
		}
		offset = c.offset + c.size + c.size%2
	}
	return nil
}

// start returns the first n bytes of the chunk's data.
func (c chunk) start(source *codec.Source, n uint64) ([]byte, error) {
	if c.size < n {
		return nil, codec.Corrupt("the WebP chunk %q is too short", c.name)
	}
	return source.Bytes(c.offset, n)
}

func (found *contents) metadata(source *codec.Source) (m codec.Metadata, err error) {
	if found.icc.size > 0 {
		if m.ICC, err = source.Bytes(found.icc.offset, found.icc.size); err != nil {
			return m, err
		}
	}
	if found.xmp.size > 0 {
		if m.XMP, err = source.Bytes(found.xmp.offset, found.xmp.size); err != nil {
			return m, err
		}
	}
	if found.exif.size > 0 {
		m.Exif, err = source.Bytes(found.exif.offset, found.exif.size)
		m.Exif = bytes.TrimPrefix(m.Exif, []byte(ifd.ExifPrefix)) // some programs copy it from JPEG
	}
	return m, err
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }
