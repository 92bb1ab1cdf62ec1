// Package pnm reads and writes the Netpbm formats (PBM, PGM, PPM and PAM), and
// PFM, their relative for floats.
package pnm

import (
	"bufio"
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// A scanner reads the words of a header or of a plain raster. Its first error stays.
type scanner struct {
	r      *bufio.Reader
	offset uint64
	ended  bool
	err    error
	buffer []byte
}

func newScanner(ctx context.Context, source *codec.Source, offset uint64) *scanner {
	return &scanner{r: bufio.NewReader(source.Section(ctx, offset, math.MaxInt64-offset)), offset: offset}
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func isSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }

// next returns a byte. A comment reads as the end of its line, and so does the end of the file.
func (s *scanner) next() byte {
	for comment := false; ; {
		b, err := s.r.ReadByte()
		if err != nil {
			s.ended = true
			return '\n'
		}
		s.offset++
		if comment = comment || b == '#'; !comment || b == '\n' || b == '\r' {
			return b
		}
	}
}

// visible returns the next byte that is not white space, or 0 at the end.
func (s *scanner) visible() byte {
	for !s.ended {
		if b := s.next(); !isSpace(b) {
			return b
		}
	}
	return 0
}

// word reads a word and the one space after it. It is good until the next call.
func (s *scanner) word() []byte {
	const longest = 64
	b := s.visible()
	if s.ended {
		s.fail(codec.ErrTruncated)
	}
	for s.buffer = s.buffer[:0]; !isSpace(b) && s.err == nil; b = s.next() {
		if s.buffer = append(s.buffer, b); len(s.buffer) > longest {
			s.fail(codec.Corrupt("the text %q… is too long for a number", s.buffer[:16]))
		}
	}
	return s.buffer
}

// number reads a whole number. One too large for 63 bits counts as the largest.
func (s *scanner) number(what string) (n uint64) {
	word := s.word()
	for _, digit := range word {
		if digit < '0' || digit > '9' {
			s.fail(codec.Corrupt("%s is %q, not a whole number", what, word))
			return 0
		}
		n = min(min(n, math.MaxInt64/10+1)*10+uint64(digit-'0'), math.MaxInt64)
	}
	return n
}

// The kinds of file, by the byte after the P.
const (
	plainBits, plainGrey, plainRGB = '1', '2', '3'
	rawBits, rawGrey, rawRGB       = '4', '5', '6'
	arbitrary                      = '7'
	floatGrey, floatRGB            = 'f', 'F'
)

// kindChannels gives the channels of each kind. PAM's header states its own.
var kindChannels = map[byte]uint64{
	plainBits: 1, plainGrey: 1, plainRGB: 3, rawBits: 1, rawGrey: 1, rawRGB: 3, arbitrary: 0, floatGrey: 1, floatRGB: 3,
}

type header struct {
	kind                    byte
	width, height, channels uint64
	maxval                  uint64
	littleEndian            bool // of floats
	dataAt                  uint64
}

func (h *header) isPlain() bool { return h.kind <= plainRGB }
func (h *header) isFloat() bool { return h.kind == floatGrey || h.kind == floatRGB }
func (h *header) isBits() bool  { return h.kind == plainBits || h.kind == rawBits }

// atPicture reads a signature, if one comes next.
func (s *scanner) atPicture() (kind byte, found bool) {
	if s.visible() != 'P' {
		return 0, false
	}
	kind = s.next()
	_, found = kindChannels[kind]
	return kind, found
}

func (s *scanner) header(kind byte) (header, error) {
	h := header{kind: kind, channels: kindChannels[kind], maxval: 1}
	if kind == arbitrary {
		s.namedFields(&h)
	} else {
		h.width, h.height = s.number("the width"), s.number("the height")
	}
	switch {
	case h.isFloat():
		word := string(s.word())
		scale, err := strconv.ParseFloat(word, 64)
		if err != nil || scale == 0 || math.IsNaN(scale) {
			s.fail(codec.Corrupt("the PFM scale is %q, not a number whose sign gives the byte order", word))
		}
		h.littleEndian = scale < 0
	case !h.isBits() && kind != arbitrary:
		h.maxval = s.number("maxval")
	}
	h.dataAt = s.offset
	switch {
	case s.ended:
		return h, codec.ErrTruncated
	case s.err != nil:
		return h, s.err
	case h.maxval < 1 || h.maxval > math.MaxUint16:
		return h, codec.Corrupt("maxval is %d, not from 1 to 65535", h.maxval)
	case h.channels == 0:
		return h, codec.Corrupt("the PAM header gives no depth")
	case h.channels > 4:
		return h, codec.Unsupported("PAM with %d channels", h.channels)
	}
	return h, nil
}

// namedFields reads PAM's header.
func (s *scanner) namedFields(h *header) {
	h.maxval = 0
	numbers := map[string]*uint64{"WIDTH": &h.width, "HEIGHT": &h.height, "DEPTH": &h.channels, "MAXVAL": &h.maxval}
	for s.err == nil {
		switch name := string(s.word()); {
		case name == "ENDHDR":
			return
		case numbers[name] != nil:
			*numbers[name] = s.number(name)
		case name == "TUPLTYPE":
			tuple := string(s.word())
			if base := strings.TrimSuffix(tuple, "_ALPHA"); base != "BLACKANDWHITE" && base != "GRAYSCALE" && base != "RGB" {
				s.fail(codec.Unsupported("PAM with tuples of type %q", tuple))
			}
		case name == "332":
			s.fail(codec.Unsupported("XV thumbnails"))
		default:
			s.fail(codec.Corrupt("a PAM header has no field %q", name))
		}
	}
}

// shape may be called once the size has been checked.
func (h *header) shape() imageops.Shape {
	shape := imageops.Shape{Width: int(h.width), Height: int(h.height), Channels: int(h.channels), Depth: imageops.Uint8}
	if h.isFloat() {
		shape.Depth = imageops.Float32
	} else if h.maxval > math.MaxUint8 {
		shape.Depth = imageops.Uint16
	}
	return shape
}

func (h *header) packing() codec.Packing {
	switch {
	case h.isBits():
		return codec.Packing{Bits: 1, WhiteIsZero: true}
	case h.isFloat(), h.maxval == math.MaxUint8, h.maxval == math.MaxUint16:
		return codec.Packing{}
	}
	return codec.Packing{MaxValue: int(h.maxval)}
}

// stride returns the bytes of a raw row, or the fewest of a plain one.
func (h *header) stride() int {
	switch {
	case h.kind == rawBits:
		return int(h.width+7) / 8
	case h.isPlain():
		return int(h.width * h.channels)
	}
	return h.shape().RowBytes()
}
