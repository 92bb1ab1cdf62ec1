// Package png reads and writes PNG files with the channels and depth they have.
//
// The decoder is our own because image/png's works on one core and into memory
// of its own. Here three goroutines form a line: one reads the file and checks
// its chunks, one inflates, and the caller's undoes the filters in the image
// itself. The encoder is our own because that package's cannot write grey with
// alpha, drops an opaque alpha channel, and uses one core.
package png

import (
	"encoding/binary"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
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
	source *codec.Source

	colorType     byte
	bits, samples int // of a sample and in a pixel, as stored
	interlaced    bool
	palette       []byte // the body of PLTE
	transparency  []byte // the body of tRNS: the palette's alphas, or the one transparent colour

	frames              uint64 // of an animation
	pictureFrame        bool   // whether the ordinary picture is the animation's first frame
	sawProfile, sawExif bool
	texts, textBytes    int // so far

	dataStart, dataEnd uint64 // of the IDAT chunks
	dataBytes          uint64 // in their bodies
	end                uint64 // of the last chunk
}

// Open reads the chunks that describe the picture. It steps over the pixel data
// to the file's end, because some writers put the orientation there.
func Open(source *codec.Source) (codec.File, error) {
	f := &file{source: source}
	f.Decode = f.decode
	f.Warnings = f.warnings
	err := f.walk()
	f.Metadata.Packing, f.DecodeIndices = f.packing(), f.decodeIndices
	file, err := codec.Single(f.Page, err)
	return file.EndingAt(f.end), err
}

func (f *file) walk() error {
	for offset := uint64(len(Signature)); ; {
		c, err := chunkAt(f.source, offset)
		if err != nil {
			return err
		}
		if (c.name == "IHDR") != (f.bits == 0) {
			return codec.Corrupt("a PNG file must have one IHDR chunk, and have it first")
		}
		if !f.source.Has(0, c.end()) {
			return codec.ErrTruncated
		}
		if c.name == "IEND" {
			f.end = c.end()
			return f.checkWhole(c)
		}
		if err := f.take(c); err != nil {
			return err
		}
		offset = c.end()
	}
}

// take notes what a chunk says.
func (f *file) take(c chunk) error {
	switch c.name {
	case "IHDR":
		return f.readHeader(c)
	case "IDAT":
		return f.noteData(c)
	case "PLTE":
		return f.readPalette(c)
	case "tRNS":
		return f.readTransparency(c)
	case "acTL":
		return f.readAnimation(c)
	case "fcTL":
		f.pictureFrame = true
	case "iCCP", "eXIf", "pHYs", "sRGB", "gAMA", "cHRM", "cICP", "mDCV", "tEXt", "zTXt", "iTXt":
		f.readMetadata(c)
	default:
		if c.name[0] <= 'Z' { // a capital marks a chunk that no decoder may ignore
			if _, err := c.body(); err != nil {
				return err
			}
			return codec.Unsupported("PNG with a critical %s chunk", c.name)
		}
	}
	return nil
}

func (f *file) readHeader(c chunk) error {
	if c.length != 13 {
		return codec.Corrupt("the PNG header has %d bytes, not 13", c.length)
	}
	body, err := c.body()
	if err != nil {
		return err
	}
	width, height := binary.BigEndian.Uint32(body), binary.BigEndian.Uint32(body[4:])
	bits, kind := body[8], colorTypes[body[9]]
	if !slices.Contains(kind.depths, bits) {
		return codec.Corrupt("PNG has no colour type %d with %d bits", body[9], bits)
	}
	if body[10] != 0 || body[11] != 0 || body[12] > 1 {
		return codec.Corrupt("PNG has no methods %d, %d and %d of compression, filtering and interlacing", body[10], body[11], body[12])
	}
	f.colorType, f.bits, f.samples, f.interlaced = body[9], int(bits), kind.samples, body[12] == 1
	f.Shape = imageops.Shape{Width: int(width), Height: int(height), Channels: kind.channels, Depth: imageops.Uint8}
	if bits == 16 {
		f.Shape.Depth = imageops.Uint16
	}
	return f.source.CheckSize(uint64(width), uint64(height))
}

func (f *file) readPalette(c chunk) (err error) {
	if f.colorType != typePalette {
		return nil // only a suggestion, for screens with few colours
	}
	if f.palette != nil {
		return codec.Corrupt("the PNG file has two palettes")
	}
	if c.length == 0 || c.length > 3*256 || c.length%3 != 0 {
		return codec.Corrupt("the PNG palette has %d bytes", c.length)
	}
	f.palette, err = c.body()
	return err
}

// readTransparency passes over a chunk that comes too late or does not fit the colour type, as libpng does.
func (f *file) readTransparency(c chunk) (err error) {
	fits := c.length == uint64(2*f.samples)
	if f.colorType == typePalette {
		fits = c.length > 0 && c.length <= 256
	}
	if fits && !f.Shape.HasAlpha() && f.dataStart == 0 {
		f.Shape.Channels++
		f.transparency, err = c.body()
	}
	return err
}

func (f *file) readAnimation(c chunk) error {
	body, err := c.body()
	if len(body) >= 4 {
		f.frames = uint64(binary.BigEndian.Uint32(body))
	}
	return err
}

func (f *file) noteData(c chunk) error {
	if f.dataStart == 0 {
		f.dataStart = c.offset
		switch {
		case f.frames > 1:
			return codec.Unsupported("animated PNG (%d frames)", f.frames)
		case f.frames == 1 && !f.pictureFrame:
			return codec.Unsupported("animated PNG (1 frame, and a still picture beside it)")
		case f.colorType == typePalette && f.palette == nil:
			return codec.Corrupt("the PNG file has no palette before its pixels")
		}
	}
	f.dataEnd = c.end()
	f.dataBytes += c.length
	return nil
}

// checkWhole makes the checks that have to wait for the last chunk.
func (f *file) checkWhole(last chunk) error {
	if f.dataBytes == 0 {
		return codec.Corrupt("the PNG file has no pixel data")
	}
	if uint64(f.Shape.Height)*uint64(f.storedBytes(f.Shape.Width)) > f.dataBytes*codec.MaxDeflateRatio {
		return codec.Corrupt("%d bytes of PNG data cannot hold %v", f.dataBytes, f.Shape)
	}
	_, err := last.body()
	return err
}

// storedBytes returns the length of a row of this many pixels as the file has it.
func (f *file) storedBytes(pixels int) int { return (pixels*f.samples*f.bits + 7) / 8 }
