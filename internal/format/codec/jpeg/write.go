package jpeg

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/codec"
)

const (
	// bandPixels is about how much of the image one core encodes at a time. It keeps
	// a band's units within the 16 bits of a restart interval.
	bandPixels = 1 << 18
	// fullChromaQuality is the quality from which colour keeps its resolution.
	fullChromaQuality = 95
)

// An encoder is what the bands of one file share.
type encoder struct {
	frame
	bandRows int      // of units
	codings  []coding // for luma and, in a colour image, chroma: by quantizerSlot
}

// A coding is the tables for one kind of component.
type coding struct {
	steps    quantizer
	divisors divisors
	dc, ac   codebook
	// reciprocals has those of the divisors by place, and a spare word for a vector to read.
	reciprocals [64 + 1]uint32
}

// A band is a run of rows of units, with the memory to encode it.
type band struct {
	bitWriter
	separator
}

// Encode writes an 8- or 16-bit image as baseline JPEG. Colour is 4:2:0, or 4:4:4
// from quality 95 up.
//
// A restart marker puts a decoder back in the state it had at the start of the
// scan. So bands that are encoded apart make one picture when such markers join them.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	return encodeFile(w, img.Shape, options, func(e *encoder) (transparent bool, err error) {
		err = codec.EncodeBands(ctx, arith.CeilDiv(e.unitsDown, e.bandRows), func(b *band, i int) error {
			e.encodeBand(b, img, i)
			return nil
		}, func(b *band, _ int) error {
			transparent = transparent || b.transparent
			_, err := w.Write(b.coded)
			return err
		})
		return transparent, err
	})
}

// encodeFile writes the header, and has writeScan write the rest and say whether white has shown through any pixel.
func encodeFile(w io.Writer, shape imageops.Shape, options codec.Options, writeScan func(*encoder) (transparent bool, err error)) error {
	if max(shape.Width, shape.Height) > math.MaxUint16 {
		return fmt.Errorf("%w: JPEG has a limit of %d pixels a side, and the image is %d×%d: use PNG or TIFF",
			codec.ErrLimit, math.MaxUint16, shape.Width, shape.Height)
	}
	if shape.Depth == imageops.Uint16 {
		options.Warn("JPEG holds 8 bits a sample: the 16-bit image is rounded (PNG and TIFF keep it)")
	}
	e := newEncoder(shape, options.Quality)
	if _, err := w.Write(e.appendHeader(appendMetadata([]byte{0xff, markerStart}, options.Metadata, options.Warn))); err != nil {
		return err
	}
	transparent, err := writeScan(e)
	if err == nil && transparent {
		options.Warn("JPEG has no transparency: the image is put on white (PNG and TIFF keep it)")
	}
	return err
}

func newEncoder(shape imageops.Shape, quality int) *encoder {
	e := &encoder{frame: frame{width: shape.Width, height: shape.Height}}
	factor := 2
	if quality >= fullChromaQuality {
		factor = 1
	}
	e.components = []component{{name: 1, across: factor, down: factor}}
	e.codings = []coding{newCoding(0, quality)}
	if shape.Channels >= 3 {
		e.components = append(e.components,
			component{name: 2, across: 1, down: 1, quantizerSlot: 1}, component{name: 3, across: 1, down: 1, quantizerSlot: 1})
		e.codings = append(e.codings, newCoding(1, quality))
	}
	e.layOut()
	e.bandRows = max(1, bandPixels/(e.unitsAcross*e.unitWidth*e.unitHeight))
	return e
}

// newCoding scales the standard steps as libjpeg does, so that a quality means the same.
func newCoding(slot, quality int) (c coding) {
	percent := 200 - 2*quality
	if quality < 50 {
		percent = 5000 / quality
	}
	for k, place := range zigzag {
		c.steps[k] = uint16(min(max((standardSteps[slot][place]*percent+50)/100, 1), 255))
	}
	c.divisors = newDivisors(&c.steps)
	for place := range uint8(64) {
		c.reciprocals[place] = uint32(c.divisors.at(place).reciprocal)
	}
	c.dc, c.ac = newCodebook(&standardHuffman[classDC][slot]), newCodebook(&standardHuffman[classAC][slot])
	return c
}

// appendHeader adds the segments from the tables to the start of the scan.
func (e *encoder) appendHeader(file []byte) []byte {
	var quantizers, huffman []byte
	for slot := range e.codings {
		quantizers = append(quantizers, byte(slot))
		for _, step := range e.codings[slot].steps {
			quantizers = append(quantizers, byte(step))
		}
		for class, specs := range standardHuffman {
			huffman = slices.Concat(huffman, []byte{byte(class<<4 | slot)}, specs[slot].counts[:], specs[slot].symbols)
		}
	}
	count := byte(len(e.components))
	frame, scan := []byte{8, byte(e.height >> 8), byte(e.height), byte(e.width >> 8), byte(e.width), count}, []byte{count}
	for _, c := range e.components {
		frame = append(frame, c.name, byte(c.across<<4|c.down), byte(c.quantizerSlot))
		scan = append(scan, c.name, byte(c.quantizerSlot<<4|c.quantizerSlot))
	}
	file = appendSegment(file, markerQuantizers, quantizers)
	file = appendSegment(file, markerBaseline, frame)
	file = appendSegment(file, markerHuffman, huffman)
	if e.bandRows < e.unitsDown {
		file = appendSegment(file, markerInterval, binary.BigEndian.AppendUint16(nil, uint16(e.bandRows*e.unitsAcross)))
	}
	return appendSegment(file, markerScan, append(scan, 0, 63, 0))
}

// encodeBand leaves a band's data, and the marker after it, in b.coded.
func (e *encoder) encodeBand(b *band, img *imageops.Image, index int) {
	b.coded = b.coded[:0]
	var means [maxComponents]int32
	end := min((index+1)*e.bandRows, e.unitsDown)
	for row := index * e.bandRows; row < end; row++ {
		b.separate(&e.frame, img, row)
		e.encodeRow(b, &means)
	}
	if end == e.unitsDown {
		b.finish(markerEnd)
	} else {
		b.finish(markerRestart + byte(index%8))
	}
}

func (e *encoder) encodeRow(b *band, means *[maxComponents]int32) {
	var q quantized
	for unit := range e.unitsAcross {
		for i := range e.components {
			c := &e.components[i]
			coding, stride := &e.codings[c.quantizerSlot], 8*c.blocksAcross
			for y := range c.down {
				for x := range c.across {
					nonzero := coding.transform(&q, b.planes[i][8*(y*stride+unit*c.across+x):], stride)
					b.putBlock(&q, nonzero, means[i], &coding.dc, &coding.ac)
					means[i] = q.at(0)
				}
			}
		}
	}
}
