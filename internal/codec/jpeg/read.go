// Package jpeg reads and writes JPEG files through image/jpeg. Around it, it reads
// the orientation, names the kinds of file that package cannot decode, interpolates
// chroma as other decoders do, and encodes on all cores.
package jpeg

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/ifd"
)

// A file is what the segments before the first scan say.
type file struct {
	codec.Page
	source     *codec.Source
	components []component
}

// A component is a plane such as luma, with its blocks across and down in a coded unit.
type component struct {
	id           byte
	across, down int
}

// Open reads the segments before the first scan.
func Open(source *codec.Source) (codec.File, error) { return codec.Single(open(source)) }

func open(source *codec.Source) (codec.Page, error) {
	f := &file{source: source}
	f.Decode = f.decode
	hasHuffman, hasExif := false, false
	for segments := f.segments(context.Background(), 512); ; {
		s, err := segments.next()
		switch {
		case err != nil:
		case s.marker == markerHuffman:
			hasHuffman = true
		case s.marker == markerArithmetic:
		case s.marker >= markerBaseline && s.marker <= markerLastFrame:
			err = f.readFrame(s)
		case s.marker == markerJPEGLS:
			err = codec.Unsupported("JPEG-LS")
		case s.marker == markerExif && !hasExif && bytes.HasPrefix(s.body, []byte(ifd.ExifPrefix)):
			f.Orientation, hasExif = ifd.ExifOrientation(s.body), true
		case s.marker == markerPictures && bytes.HasPrefix(s.body, []byte("MPF\x00")):
			if views := countViews(s.body[4:]); views > 1 {
				err = codec.Unsupported("multi-picture JPEG (MPO) with %d frames", views)
			}
		case s.marker == markerEnd, s.marker == markerScan && f.components == nil:
			err = codec.Corrupt("the JPEG file has no picture")
		case s.marker == markerScan && !hasHuffman:
			err = codec.Unsupported("JPEG without Huffman tables (a Motion JPEG frame)")
		case s.marker == markerScan:
			return f.Page, nil
		}
		if err != nil {
			return codec.Page{}, err
		}
	}
}

func (f *file) segments(ctx context.Context, bufferSize int) *segmentReader {
	return &segmentReader{r: bufio.NewReaderSize(f.source.Section(ctx, 0, math.MaxInt64), bufferSize)}
}

func (f *file) readFrame(s segment) error {
	if f.components != nil || len(s.body) < 9 || len(s.body) != 6+3*int(s.body[5]) {
		return codec.Corrupt("the JPEG frame header is malformed or repeated")
	}
	height, width := binary.BigEndian.Uint16(s.body[1:]), binary.BigEndian.Uint16(s.body[3:])
	switch count := s.body[5]; {
	case s.marker&3 == 3:
		return codec.Unsupported("lossless JPEG")
	case s.marker&8 != 0:
		return codec.Unsupported("JPEG with arithmetic coding")
	case s.marker > markerProgressive:
		return codec.Unsupported("hierarchical JPEG")
	case s.body[0] != 8:
		return codec.Unsupported("%d-bit JPEG", s.body[0])
	case count == 2 || count > 4:
		return codec.Unsupported("JPEG with %d components", count)
	case height == 0 && width != 0:
		return codec.Unsupported("JPEG whose height follows its pixels (DNL)")
	}
	for c := range slices.Chunk(s.body[6:], 3) {
		across, down := int(c[1]>>4), int(c[1]&15)
		if min(across, down) < 1 || max(across, down) > 4 {
			return codec.Corrupt("JPEG has no sampling factors %d×%d", across, down)
		}
		f.components = append(f.components, component{c[0], across, down})
	}
	f.Shape = imageops.Shape{Width: int(width), Height: int(height), Channels: min(len(f.components), 3), Depth: imageops.Uint8}
	return f.source.CheckSize(uint64(width), uint64(height))
}

// countViews returns how many pictures of a multi-picture index are frames in
// their own right (stereo, panorama), rather than previews or gain maps.
func countViews(block []byte) (views int) {
	const tagEntries, entrySize, classMultiFrame = 0xb002, 16, 2
	index, order, err := ifd.Embedded(block)
	if err != nil {
		return 0
	}
	for entries := index.Bytes(tagEntries); len(entries) >= entrySize; entries = entries[entrySize:] {
		if order.Uint32(entries)>>16&0xff == classMultiFrame {
			views++
		}
	}
	return views
}

// checkScans walks to the end of the file and returns its size. That costs
// little, and finds what image/jpeg would misread or allocate for in vain.
func (f *file) checkScans(ctx context.Context) (size uint64, err error) {
	var unit component // the largest factors, which span a coded unit
	for _, c := range f.components {
		unit.across, unit.down = max(unit.across, c.across), max(unit.down, c.down)
	}
	unscanned := slices.Clone(f.components)
	var coded uint64 // the bytes from the first scan on
	severalBlocks := false
	for segments := f.segments(ctx, 64<<10); ; {
		s, err := segments.next()
		if err != nil {
			return 0, err
		}
		if len(unscanned) < len(f.components) {
			coded += segments.offset - size
		}
		size = segments.offset
		switch {
		case s.marker == markerScan && len(s.body) > 0 && len(s.body) > 2*int(s.body[0]):
			severalBlocks = false
			for selector := range slices.Chunk(s.body[1:1+2*int(s.body[0])], 2) {
				selected := func(c component) bool { return c.id == selector[0] }
				unscanned = slices.DeleteFunc(unscanned, selected)
				// A scan of one component has a block to the unit, whatever its
				// factors. image/jpeg counts by the factors all the same.
				if i := slices.IndexFunc(f.components, selected); i >= 0 && s.body[0] == 1 && len(f.components) > 1 {
					c := f.components[i]
					if c.across != 1 && c.across != unit.across || c.down != 1 && c.down != unit.down {
						return 0, f.unsupportedSampling()
					}
					severalBlocks = c.across*c.down > 1
				}
			}
		case s.marker&^7 == markerRestart && severalBlocks:
			return 0, codec.Unsupported("progressive or multi-scan JPEG with both chroma subsampling and restart markers")
		case s.marker == markerEnd && len(unscanned) > 0:
			return 0, codec.Corrupt("the JPEG file has no data for component %d", unscanned[0].id)
		case s.marker == markerEnd:
			// Each block of 64 pixels takes at least a bit.
			if uint64(f.Shape.Width)*uint64(f.Shape.Height)/64 > 8*coded {
				return 0, codec.Corrupt("%d bytes of JPEG data cannot hold %v", coded, f.Shape)
			}
			return size, nil
		}
	}
}

func (f *file) unsupportedSampling() error {
	var factors []byte
	for _, c := range f.components {
		factors = append(factors, ' ', byte('0'+c.across), 'x', byte('0'+c.down))
	}
	return codec.Unsupported("JPEG with the sampling factors%s", factors)
}

func (f *file) decode(ctx context.Context, dst *imageops.Image) error {
	img, err := f.decodeNew(ctx)
	if err == nil {
		copy(dst.Pix, img.Pix)
	}
	return err
}

func (f *file) decodeNew(ctx context.Context) (*imageops.Image, error) {
	size, err := f.checkScans(ctx)
	if err != nil {
		return nil, err
	}
	config, err := jpeg.DecodeConfig(f.source.Section(ctx, 0, size))
	isRGB := err == nil && config.ColorModel == color.RGBAModel
	// Of an RGB file, image/jpeg would repeat the samples of a subsampled green or blue.
	// Told at the last moment, by a JFIF segment, that they are YCbCr, it hands over the planes.
	input := io.MultiReader(f.source.Section(ctx, 0, size-2), strings.NewReader(jfif+"\xff\xd9"))
	decoded, err := jpeg.Decode(bufio.NewReaderSize(input, 64<<10))
	if feature, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		switch feature {
		case "luma/chroma subsampling ratio":
			return nil, f.unsupportedSampling()
		case "unknown marker", "excessive DC component": // with a frame header that we accept, these are damage
			return nil, codec.Corrupt("invalid JPEG data: %s", string(feature))
		default:
			return nil, codec.Unsupported("JPEG: %s", string(feature))
		}
	}
	if err != nil {
		return nil, codec.Corrupt("%v", err)
	}
	planes, ok := decoded.(*image.YCbCr)
	switch {
	case !ok: // grey or CMYK
		return imageops.FromImage(decoded)
	case isRGB:
		return fromPlanes(ctx, planes, f.Shape, interleave)
	default:
		return fromPlanes(ctx, planes, f.Shape, toRGB)
	}
}
