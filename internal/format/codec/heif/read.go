package heif

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// A file holds none of libheif's memory between calls, since nothing closes it.
type file struct {
	outline
	source *codec.Source
	lib    *libheif
}

// Open reads the headers of a HEIC or AVIF file. Its page is the primary picture, with
// the container's orientation. Exif's does not count.
func Open(source *codec.Source) (_ codec.File, err error) {
	f := &file{source: source}
	if f.outline, err = readOutline(source); err != nil {
		return codec.File{}, err
	}
	if f.lib, err = library(); err != nil {
		return codec.File{}, err
	}
	data, err := f.unturned(source)
	if err != nil {
		return codec.File{}, err
	}
	page := codec.Page{Orientation: f.orientation, Decode: f.decode}
	err = f.withPrimary(data, func(s session, h handle) (err error) {
		attachments := f.attachments(s, h)
		page.Metadata, page.Attachments = f.metadata(h), func() []string { return slices.Clone(attachments) }
		page.Shape, err = f.shape(s, h)
		return err
	})
	if turn := ifd.ExifOrientation(page.Metadata.Exif); len(f.turns) == 0 && turn >= 2 && turn <= 8 {
		page.Warnings = func() []string {
			return []string{"only Exif says to turn the picture, which does not count in HEIC and AVIF: it stays as viewers show it"}
		}
	}
	opened, err := codec.Single(page, err)
	return opened.EndingAt(f.end), err
}

func (f *file) withPrimary(data []byte, use func(session, handle) error) error {
	defer runtime.KeepAlive(data) // libheif reads it in place
	s := f.lib.NewSession()
	defer f.lib.FreeSession(s)
	// A grid of tiles states its size once more. Coded pictures are padded to whole blocks.
	const largestBlock = 128
	f.lib.LimitSide(s, int32(f.longestSide+largestBlock))
	if err := f.lib.Read(s, data, len(data), 0).err(); err != nil {
		return err
	}
	var h handle
	if err := f.lib.Primary(s, &h).err(); err != nil {
		return err
	}
	defer f.lib.FreeHandle(h)
	return use(s, h)
}

func (f *file) shape(s session, h handle) (imageops.Shape, error) {
	shape := imageops.Shape{Width: int(f.lib.Width(h)), Height: int(f.lib.Height(h)), Channels: 3, Depth: imageops.Uint8}
	if f.isGrey {
		shape.Channels = 1
	}
	if f.lib.HasAlpha(h) != 0 {
		shape.Channels++
	} else if f.hasAlpha && f.lib.Pictures(s) == 1 {
		return shape, codec.Unsupported("an alpha plane of another size than its picture, with this version of libheif")
	}
	if f.lib.Bits(h) > 8 {
		shape.Depth = imageops.Uint16
	}
	return shape, f.source.CheckSize(uint64(max(shape.Width, 0)), uint64(max(shape.Height, 0)))
}

func (f *file) attachments(s session, h handle) (names []string) {
	if f.hasGainMap {
		names = append(names, "HDR gain map")
	}
	if f.lib.HasDepthMap(h) != 0 {
		names = append(names, "depth map")
	}
	if count := f.lib.Pictures(s); count == 2 {
		names = append(names, "second picture")
	} else if count > 2 {
		names = append(names, fmt.Sprintf("set of %d further pictures", count-1))
	}
	return names
}

// metadata passes over what is broken, since the pixels do not depend on it.
func (f *file) metadata(h handle) (m codec.Metadata) {
	m.ICC, m.Colors = f.colors(h)
	// The block begins with the distance to its TIFF structure.
	if block := f.block(h, "Exif", ""); len(block) > 4 {
		skip := min(uint64(binary.BigEndian.Uint32(block)), uint64(len(block)-4))
		m.Exif = bytes.TrimPrefix(block[4+skip:], []byte(ifd.ExifPrefix))
	}
	m.XMP = f.block(h, "mime", "application/rdf+xml")
	return m
}

// block returns the first block of metadata that has this kind and content type.
func (f *file) block(h handle, kind, contentType string) []byte {
	ids := make([]uint32, 16)
	for _, id := range ids[:f.lib.Blocks(h, kind, ids, int32(len(ids)))] {
		if size := f.lib.BlockSize(h, id); size > 0 && f.lib.BlockType(h, id) == contentType {
			if data := make([]byte, size); f.lib.Block(h, id, data).err() == nil {
				return data
			}
		}
	}
	return nil
}

// colors returns the embedded profile, or else one that is made from the code points. Those
// that no profile can express, such as a high dynamic range, become PNG's cICP chunk.
func (f *file) colors(h handle) (icc []byte, chunks map[string][]byte) {
	if icc = make([]byte, f.lib.ProfileSize(h)); len(icc) > 0 && f.lib.Profile(h, icc).err() == nil {
		return icc, nil
	}
	points, space := f.lib.codePoints(h), profile.RGB
	if f.isGrey {
		space = profile.Grey
	}
	const unspecified, srgbPrimaries, srgbCurve, rgb, fullRange = 2, 1, 13, 0, 1
	code := []byte{byte(points.primaries), byte(points.curve), rgb, fullRange}
	for i, usual := range []byte{srgbPrimaries, srgbCurve} {
		if code[i] == unspecified || code[i] == 0 {
			code[i] = usual
		}
	}
	chunks = map[string][]byte{"cICP": code}
	if icc, err := profile.ForChunks(chunks, nil, space); err == nil {
		return icc, nil
	}
	return nil, chunks
}
