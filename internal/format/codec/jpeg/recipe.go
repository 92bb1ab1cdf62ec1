package jpeg

import (
	"io"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// A Recipe is what another encoder needs to make the same scan as [Encode].
type Recipe struct {
	UnitSide      int // in pixels: 16 for 4:2:0, and otherwise 8
	BlocksPerUnit int // 1, 3 or 6
	UnitsAcross   int
	Units         int
	BandUnits     int // between two restart markers
	Tables        EncoderTables
}

// EncoderTables has the tables for luma and for chroma, all in words, as a kernel can take them.
type EncoderTables struct {
	// Reciprocals has 2³⁰ ÷ the quantiser's step, by a coefficient's place, 8*row + column.
	Reciprocals [2][64]uint32
	// Places has the place of each coefficient in zigzag order, and Orders the inverse.
	Places, Orders [64]uint32
	// DC and AC have each symbol's code, with room below it for the value, times 32, plus the length of both.
	DC [2][16]uint32
	AC [2][256]uint32
}

// EncodeWith is [Encode] for an 8-bit image whose scan another encoder makes. writeScan writes
// all the bands with their markers, and says whether white has shown through any pixel.
func EncodeWith(w io.Writer, shape imageops.Shape, options codec.Options, writeScan func(*Recipe) (transparent bool, err error)) error {
	return encodeFile(w, shape, options, func(e *encoder) (bool, error) { return writeScan(e.recipe()) })
}

func (e *encoder) recipe() *Recipe {
	r := &Recipe{
		UnitSide: e.unitWidth, BlocksPerUnit: e.blocksPerRow / e.unitsAcross,
		UnitsAcross: e.unitsAcross, Units: e.unitsAcross * e.unitsDown, BandUnits: e.unitsAcross * e.bandRows,
	}
	t := &r.Tables
	for k, place := range zigzag {
		t.Places[k], t.Orders[place] = uint32(place), uint32(k)
	}
	pack := func(words []uint32, book *codebook) {
		for symbol := range words {
			words[symbol] = book[symbol].bits<<5 | book[symbol].length
		}
	}
	for slot := range e.codings {
		c := &e.codings[slot]
		copy(t.Reciprocals[slot][:], c.reciprocals[:])
		pack(t.DC[slot][:], &c.dc)
		pack(t.AC[slot][:], &c.ac)
	}
	return r
}
