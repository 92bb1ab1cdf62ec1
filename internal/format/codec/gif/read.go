// Package gif reads and writes GIF files of one frame.
package gif

import (
	"compress/lzw"
	"context"
	"encoding/binary"
	"image"
	"image/color"
	"io"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// The bytes that introduce the parts of a file.
const (
	extensionPart = 0x21
	framePart     = 0x2c
	lastPart      = 0x3b
	controlLabel  = 0xf9 // of the extension that holds transparency
)

const (
	noIndex = -1
	// maxLZWRatio is the most that LZW can expand: 4096 pixels from a code of 12 bits.
	maxLZWRatio = 4096*8/12 + 1
	// maxEmptyPixels bounds the screen around a frame, for which a few bytes could claim gigabytes.
	maxEmptyPixels = 1 << 25
)

type frame struct {
	source            *codec.Source
	bounds            image.Rectangle // on the screen
	colors            []byte
	transparent       int
	interlaced        bool
	indexBits         int
	dataAt, dataBytes uint64
}

// Open reads the headers of a GIF file. It goes to the end, to count the frames.
func Open(source *codec.Source) (codec.File, error) {
	c := newCursor(context.Background(), source, 0)
	header := [13]byte(c.next(13))
	screen := image.Rectangle{Max: point(header[6:])}
	if !screen.Empty() {
		if err := source.CheckSize(uint64(screen.Dx()), uint64(screen.Dy())); err != nil {
			return codec.File{}, err
		}
	}
	f := &frame{source: source, colors: c.colorTable(header[10]), transparent: noIndex}
	if err := f.readParts(c); err != nil {
		return codec.File{}, err
	}
	// Browsers enlarge a screen that is too small for its frame.
	screen.Max = image.Pt(max(screen.Max.X, f.bounds.Max.X), max(screen.Max.Y, f.bounds.Max.Y))
	shape := imageops.Shape{Width: screen.Dx(), Height: screen.Dy(), Channels: 3, Depth: imageops.Uint8}
	if f.transparent != noIndex || f.bounds != screen {
		shape.Channels = 4
	}
	file, err := codec.Single(codec.Page{Shape: shape, Metadata: codec.Metadata{Packing: f.packing(screen)}, Decode: f.decode, DecodeIndices: f.decode}, f.check(screen))
	return file.EndingAt(c.offset), err
}

func point(b []byte) image.Point {
	return image.Pt(int(binary.LittleEndian.Uint16(b)), int(binary.LittleEndian.Uint16(b[2:])))
}

// readParts fills in the first frame, and refuses a file that has others.
func (f *frame) readParts(c *cursor) error {
	for frames, current := 0, f; ; {
		switch part := c.next(1)[0]; {
		case c.ended:
			return codec.ErrTruncated
		case part == extensionPart:
			current.readExtension(c)
		case part == framePart:
			current.readDescriptor(c)
			frames, current = frames+1, &frame{}
		case part == 0: // a stray end of blocks, which some programs write
		case part != lastPart:
			return codec.Corrupt("no part of a GIF begins with the byte %#02x", part)
		case frames == 0:
			return codec.Corrupt("the GIF holds no picture")
		case frames > 1:
			return codec.Unsupported("an animated GIF of %d frames", frames)
		default:
			return nil
		}
	}
}

func (f *frame) readExtension(c *cursor) {
	label := c.next(1)[0]
	first := c.block()
	if label == controlLabel && len(first) >= 4 && first[0]&1 != 0 {
		f.transparent = int(first[3])
	}
	if len(first) > 0 {
		c.skipBlocks()
	}
}

func (f *frame) readDescriptor(c *cursor) {
	descriptor := [9]byte(c.next(9))
	f.bounds = image.Rectangle{Max: point(descriptor[4:])}.Add(point(descriptor[:]))
	f.interlaced = descriptor[8]&0x40 != 0
	if own := c.colorTable(descriptor[8]); own != nil {
		f.colors = own
	}
	f.indexBits = int(c.next(1)[0])
	f.dataAt = c.offset
	f.dataBytes = c.skipBlocks()
}

func (f *frame) check(screen image.Rectangle) error {
	for _, r := range []image.Rectangle{f.bounds, screen} {
		if err := f.source.CheckSize(uint64(r.Dx()), uint64(r.Dy())); err != nil {
			return err
		}
	}
	pixels := uint64(f.bounds.Dx()) * uint64(f.bounds.Dy())
	switch {
	case uint64(screen.Dx())*uint64(screen.Dy())-pixels > maxEmptyPixels:
		return codec.Corrupt("the GIF's screen is %d×%d, and its picture only %d×%d", screen.Dx(), screen.Dy(), f.bounds.Dx(), f.bounds.Dy())
	case f.colors == nil:
		return codec.Unsupported("a GIF with no colour table")
	case f.indexBits < 2 || f.indexBits > 8:
		return codec.Corrupt("the GIF's indices have %d bits, not 2 to 8", f.indexBits)
	case pixels > f.dataBytes*maxLZWRatio:
		return codec.Corrupt("%d bytes of GIF data cannot hold %d×%d pixels", f.dataBytes, f.bounds.Dx(), f.bounds.Dy())
	}
	return nil
}

// palette returns RGBA colours. Those past the table's end are black.
func (f *frame) palette() (palette [256][4]byte) {
	for i := range palette {
		copy(palette[i][:3], f.colors[min(3*i, len(f.colors)):])
		if i != f.transparent {
			palette[i][3] = 0xff
		}
	}
	return palette
}

// packing has no palette if the frame leaves a part of the screen for which no index stands.
func (f *frame) packing(screen image.Rectangle) (packing codec.Packing) {
	if f.bounds != screen && f.transparent == noIndex {
		return packing
	}
	palette := f.palette()
	for _, c := range palette[:max(len(f.colors)/3, f.transparent+1)] {
		packing.Palette = append(packing.Palette, color.NRGBA{R: c[0], G: c[1], B: c[2], A: c[3]})
	}
	return packing
}

// decode gives a dst of one channel the indices.
func (f *frame) decode(ctx context.Context, dst *imageops.Image) error {
	if f.bounds != dst.Bounds() {
		clear(dst.Pix)
		for i := 0; dst.Channels == 1 && i < len(dst.Pix); i++ {
			dst.Pix[i] = byte(f.transparent)
		}
	}
	passes := []struct{ first, step int }{{0, 1}}
	if f.interlaced {
		passes = []struct{ first, step int }{{0, 8}, {4, 8}, {2, 4}, {1, 2}}
	}
	stream := lzw.NewReader(&series{cursor: newCursor(ctx, f.source, f.dataAt)}, lzw.LSB, f.indexBits)
	defer stream.Close()
	palette, indices := f.palette(), make([]byte, f.bounds.Dx())
	for _, pass := range passes {
		for y := f.bounds.Min.Y + pass.first; y < f.bounds.Max.Y; y += pass.step {
			if _, err := io.ReadFull(stream, indices); err != nil {
				return codec.Corrupt("the GIF's pixels are damaged or too few (%v)", err)
			}
			lookUp(codec.Row(dst, y)[f.bounds.Min.X*dst.Channels:], dst.Channels, indices, &palette)
		}
	}
	return nil
}

func lookUp(row []byte, channels int, indices []byte, palette *[256][4]byte) {
	if channels == 1 {
		copy(row, indices)
		return
	}
	for x, index := range indices {
		if channels == 4 {
			*(*[4]byte)(row[4*x:]) = palette[index]
		} else {
			*(*[3]byte)(row[3*x:]) = [3]byte(palette[index][:])
		}
	}
}
