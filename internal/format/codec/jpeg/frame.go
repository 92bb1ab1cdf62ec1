package jpeg

import (
	"encoding/binary"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/codec"
)

const maxComponents = 4

var errHierarchical = codec.Unsupported("hierarchical JPEG")

// A frame is the size of a picture, and how it is cut into units and blocks.
type frame struct {
	width, height          int
	progressive            bool
	components             []component
	unitWidth, unitHeight  int // in pixels
	unitsAcross, unitsDown int
	blocksPerRow           int // in a row of units, over all components
}

// A component is a plane such as luma. Among the blocks of a row of units, the
// one in column x of its line y has the index firstBlock + y*blocksAcross + x.
type component struct {
	name                     byte
	quantizerSlot            int
	across, down             int // its blocks in a unit: the sampling factors
	stretchX, stretchY       int // the pixels that a sample covers
	width, height            int // in samples
	firstBlock, blocksAcross int
}

func (s segment) isFrame() bool {
	return s.marker >= markerBaseline && s.marker <= markerLastFrame && s.marker != markerHuffman && s.marker != markerArithmetic
}

func (f *frame) read(s segment, source *codec.Source) error {
	if f.components != nil || len(s.body) < 9 || len(s.body) != 6+3*int(s.body[5]) {
		return codec.Corrupt("the JPEG frame header is malformed or repeated")
	}
	f.height, f.width = int(binary.BigEndian.Uint16(s.body[1:])), int(binary.BigEndian.Uint16(s.body[3:]))
	f.progressive = s.marker == markerProgressive
	switch count := s.body[5]; {
	case s.marker&3 == 3:
		return codec.Unsupported("lossless JPEG")
	case s.marker&8 != 0:
		return codec.Unsupported("JPEG with arithmetic coding")
	case s.marker > markerProgressive:
		return errHierarchical
	case s.body[0] != 8:
		return codec.Unsupported("%d-bit JPEG", s.body[0])
	case count > maxComponents:
		return codec.Unsupported("JPEG with %d components", count)
	case f.height == 0 && f.width != 0:
		return codec.Unsupported("JPEG whose height follows its pixels (DNL)")
	}
	for c := range slices.Chunk(s.body[6:], 3) {
		across, down := int(c[1]>>4), int(c[1]&15)
		if min(across, down) < 1 || max(across, down) > 4 {
			return codec.Corrupt("JPEG has no sampling factors %d×%d", across, down)
		}
		f.components = append(f.components, component{name: c[0], across: across, down: down, quantizerSlot: int(c[2])})
	}
	f.layOut()
	for _, c := range f.components {
		if 8*c.across*c.stretchX != f.unitWidth || 8*c.down*c.stretchY != f.unitHeight {
			return codec.Unsupported("JPEG with fractional sampling (%d×%d in %d×%d)", c.across, c.down, f.unitWidth/8, f.unitHeight/8)
		}
	}
	return source.CheckSize(uint64(f.width), uint64(f.height))
}

// layOut derives the rest of the frame from its size and its sampling factors.
func (f *frame) layOut() {
	if len(f.components) == 1 { // factors only say how components compare
		f.components[0].across, f.components[0].down = 1, 1
	}
	for _, c := range f.components {
		f.unitWidth, f.unitHeight = max(f.unitWidth, 8*c.across), max(f.unitHeight, 8*c.down)
	}
	f.unitsAcross, f.unitsDown = arith.CeilDiv(f.width, f.unitWidth), arith.CeilDiv(f.height, f.unitHeight)
	for i := range f.components {
		c := &f.components[i]
		c.stretchX, c.stretchY = f.unitWidth/8/c.across, f.unitHeight/8/c.down
		c.width, c.height = arith.CeilDiv(f.width, c.stretchX), arith.CeilDiv(f.height, c.stretchY)
		c.firstBlock, c.blocksAcross = f.blocksPerRow, f.unitsAcross*c.across
		f.blocksPerRow += c.blocksAcross * c.down
	}
}
