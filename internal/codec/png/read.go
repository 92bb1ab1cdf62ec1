// Package png reads and writes PNG files with the channels and depth they have.
//
// Pixels are decoded by image/png. The writer is our own, because that package's
// cannot write grey with alpha, drops an opaque alpha channel, and uses one core.
package png

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/ifd"
)

// Signature is how every PNG file begins.
const Signature = "\x89PNG\r\n\x1a\n"

// The colour types.
const (
	typeGrey      = 0
	typeRGB       = 2
	typePalette   = 3
	typeGreyAlpha = 4
	typeRGBA      = 6
)

// colorTypes gives each type's stored samples a pixel, its channels once
// decoded, and the bits a sample that it allows.
var colorTypes = map[byte]struct {
	samples, channels int
	depths            []byte
}{
	typeGrey:      {1, 1, []byte{1, 2, 4, 8, 16}},
	typeRGB:       {3, 3, []byte{8, 16}},
	typePalette:   {1, 3, []byte{1, 2, 4, 8}},
	typeGreyAlpha: {2, 2, []byte{8, 16}},
	typeRGBA:      {4, 4, []byte{8, 16}},
}

// A file is what a walk over the chunks finds out.
type file struct {
	codec.Page
	source       *codec.Source
	bitsPerPixel uint64 // as stored
	dataBytes    uint64 // in all the IDAT chunks
	size         uint64 // up to the end of IEND; 0 if the file stops short of it
}

// Open reads the chunks that describe the picture. It steps over the pixel data
// to the file's end, because some writers put the orientation there.
func Open(source *codec.Source) (codec.File, error) { return codec.Single(open(source)) }

func open(source *codec.Source) (codec.Page, error) {
	f := &file{source: source}
	f.Decode = f.decode
	err := f.walk()
	if errors.Is(err, codec.ErrTruncated) && f.dataBytes > 0 {
		err = nil // the header is whole, and decode reports the rest
	}
	return f.Page, err
}

func (f *file) walk() error {
	frames, controlledDefault := uint32(0), false
	for offset := uint64(len(Signature)); ; {
		head, err := f.source.Bytes(offset, 8)
		if err != nil {
			return err
		}
		length, name := uint64(binary.BigEndian.Uint32(head)), string(head[4:])
		if (name == "IHDR") != (f.bitsPerPixel == 0) {
			return codec.Corrupt("a PNG file must have one IHDR chunk, and have it first")
		}
		var body []byte
		if name == "IHDR" || name == "acTL" || name == "eXIf" {
			if body, err = f.readChunk(offset, length); err != nil {
				return err
			}
		}
		offset += 12 + length
		switch name {
		case "IHDR":
			if err := f.readHeader(body); err != nil {
				return err
			}
		case "tRNS":
			if !f.Shape.HasAlpha() {
				f.Shape.Channels++
			}
		case "eXIf":
			f.Orientation = ifd.ExifOrientation(body)
		case "acTL":
			if len(body) >= 4 {
				frames = binary.BigEndian.Uint32(body)
			}
		case "fcTL":
			controlledDefault = true
		case "IDAT":
			// An animation's only frame is the ordinary picture if its fcTL comes first.
			if frames > 1 || frames == 1 && !controlledDefault {
				return codec.Unsupported("animated PNG (%d frames)", frames)
			}
			f.dataBytes += length
		case "IEND":
			if f.dataBytes == 0 {
				return codec.Corrupt("the PNG file has no pixel data")
			}
			f.size = offset
			return nil
		case "PLTE":
		default:
			if slices.ContainsFunc(head[4:], func(c byte) bool { return c|0x20 < 'a' || c|0x20 > 'z' }) {
				return codec.Corrupt("%q is no name of a PNG chunk", name)
			}
			if name[0] <= 'Z' { // a capital marks a chunk that no decoder may ignore
				if _, err := f.readChunk(offset-12-length, length); err != nil {
					return err
				}
				return codec.Unsupported("PNG with a critical %s chunk", name)
			}
		}
	}
}

// readChunk returns the body of the chunk at offset, once its checksum holds.
func (f *file) readChunk(offset, length uint64) ([]byte, error) {
	chunk, err := f.source.Bytes(offset+4, 4+length+4)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(chunk[:4+length]) != binary.BigEndian.Uint32(chunk[4+length:]) {
		return nil, codec.Corrupt("the checksum of the PNG chunk %s is wrong", chunk[:4])
	}
	return chunk[4 : 4+length], nil
}

func (f *file) readHeader(body []byte) error {
	if len(body) != 13 {
		return codec.Corrupt("the PNG header has %d bytes, not 13", len(body))
	}
	width, height := binary.BigEndian.Uint32(body), binary.BigEndian.Uint32(body[4:])
	bits, kind := body[8], colorTypes[body[9]]
	if !slices.Contains(kind.depths, bits) {
		return codec.Corrupt("PNG has no colour type %d with %d bits", body[9], bits)
	}
	f.bitsPerPixel = uint64(kind.samples) * uint64(bits)
	f.Shape = imageops.Shape{Width: int(width), Height: int(height), Channels: kind.channels, Depth: imageops.Uint8}
	if bits == 16 {
		f.Shape.Depth = imageops.Uint16
	}
	return f.source.CheckSize(uint64(width), uint64(height))
}

func (f *file) decode(ctx context.Context, dst *imageops.Image) error {
	img, err := f.decodeNew(ctx)
	if err == nil {
		copy(dst.Pix, img.Pix)
	}
	return err
}

func (f *file) decodeNew(ctx context.Context) (*imageops.Image, error) {
	if f.size == 0 || !f.source.Has(0, f.size) {
		return nil, codec.ErrTruncated
	}
	if pixels := uint64(f.Shape.Width) * uint64(f.Shape.Height); pixels*f.bitsPerPixel/8 > f.dataBytes*codec.MaxDeflateRatio {
		return nil, codec.Corrupt("%d bytes of PNG data cannot hold %v", f.dataBytes, f.Shape)
	}
	decoded, err := png.Decode(bufio.NewReaderSize(f.source.Section(ctx, 0, f.size), 64<<10))
	if err != nil {
		return nil, codec.Corrupt("%v", err)
	}
	// Where the file has no alpha, RGBA is opaque and so the same as NRGBA.
	switch m := decoded.(type) {
	case *image.Gray:
		return imageops.FromSamples(m.Pix, f.Shape.Width, f.Shape.Height, 1)
	case *image.RGBA:
		return fromRGBA(ctx, m.Pix, f.Shape)
	case *image.NRGBA:
		return fromRGBA(ctx, m.Pix, f.Shape)
	case *image.RGBA64:
		return fromRGBA(ctx, m.Pix, f.Shape)
	case *image.NRGBA64:
		return fromRGBA(ctx, m.Pix, f.Shape)
	case *image.Paletted:
		if f.Shape.HasAlpha() {
			// A tRNS chunk promises alpha even if it leaves every colour opaque.
			m.Palette = append(slices.Clip(m.Palette), image.Transparent.C)
		}
	}
	return imageops.FromImage(decoded)
}
