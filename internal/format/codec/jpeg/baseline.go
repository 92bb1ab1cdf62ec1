package jpeg

// This file describes a picture to a decoder that runs elsewhere, and must give the same pixels.

import (
	"bytes"
	"iter"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A Baseline is a grey or three-colour picture that one sequential scan codes whole.
type Baseline struct {
	UnitsAcross, UnitsDown int
	Interval               int   // units from one restart marker to the next, or all of them
	Members                []int // the component of each block of a unit
	Planes                 []Plane
	YCbCr                  bool // or else each plane is a channel

	header *header
}

// A Plane is a component of a [Baseline], at the size that it is decoded.
type Plane struct {
	FirstMember, Across, Down int // its blocks in a unit
	Width, Height             int // in samples
	StretchX, StretchY        int // the pixels that a sample covers
	Interpolated              bool
	DC, AC                    iter.Seq[Code] // in the order of their bits
	Steps                     [64]uint16     // in zigzag order
	// The inverse DCT as two matrices: for each column and each row of the samples that
	// a block becomes, the weights of the eight frequencies, with 13 bits of fraction.
	Columns, Rows [][8]int32
}

// A Code is a Huffman code, in the low end of Bits, with its symbol.
type Code struct {
	Bits, Length uint32
	Symbol       byte
}

// Place returns where coefficient k of the zigzag order lies in a block, row by row.
func Place(k int) int { return int(zigzag[k]) }

// BaselineOf describes a page, which may be reduced, or returns nil if it is of another kind or damaged.
func BaselineOf(page codec.Page) *Baseline {
	h, isJPEG := page.Header.(*header)
	if !isJPEG || h.progressive || len(h.components) > 3 {
		return nil
	}
	v := &survey{frame: &h.frame, tables: h.tables}
	if v.addScan(h.firstScan, h.offset) != nil || !v.whole() {
		return nil
	}
	s := v.scans[0]
	b := &Baseline{UnitsAcross: s.across, UnitsDown: s.lines, Interval: min(s.interval, s.across*s.lines), YCbCr: h.isYCbCr(), header: h}
	b.Planes = make([]Plane, len(h.components))
	for i, m := range s.members {
		if p := &b.Planes[m.component]; p.DC == nil {
			*p = newPlane(&h.components[m.component], page)
			p.FirstMember, p.DC, p.AC, p.Steps = i, m.dc.spec.listed, m.ac.spec.listed, *v.steps[m.component]
		}
		b.Members = append(b.Members, m.component)
	}
	return b
}

func newPlane(c *component, page codec.Page) Plane {
	if factor := page.Shape.Reduced.Factor; factor > 1 {
		width, height := 8*c.stretchX/factor, 8*c.stretchY/factor
		p := Plane{Across: c.across, Down: c.down, Width: page.Shape.Width, Height: page.Shape.Height, StretchX: 1, StretchY: 1}
		if p.Columns, p.Rows = cosineMatrix(width), cosineMatrix(height); width == 8 && height == 8 {
			p.Columns, p.Rows = fullMatrix, fullMatrix
		}
		return p
	}
	return Plane{
		Across: c.across, Down: c.down, Width: c.width, Height: c.height, StretchX: c.stretchX, StretchY: c.stretchY,
		Interpolated: c.interpolated(), Columns: fullMatrix, Rows: fullMatrix,
	}
}

// fullMatrix is inverse8, which does not round, and so is a matrix.
var fullMatrix = func() [][8]int32 {
	matrix := make([][8]int32, 8)
	for u := range 8 {
		var s [8]pair
		s[u] = 1
		inverse8(&s, 0)
		for x, weight := range s {
			matrix[x][u] = int32(weight)
		}
	}
	return matrix
}()

func cosineMatrix(points int) [][8]int32 {
	matrix := make([][8]int32, points)
	for u, weights := range newCosines(points) {
		for x, weight := range weights[:points] {
			matrix[x][u] = int32(weight)
		}
	}
	return matrix
}

func (s *huffmanSpec) listed(yield func(Code) bool) {
	for symbol, c := range s.codes() {
		if !yield(Code{c.bits, c.length, symbol}) {
			return
		}
	}
}

// Size returns the bytes from the start of the coded data to the end of the picture.
func (b *Baseline) Size() int {
	return int(min(max(b.header.end(), b.header.offset)-b.header.offset, math.MaxInt))
}

// ReadScan reads the coded data into the start of buffer, which has [Baseline.Size] bytes, without
// its markers and the zero that follows each 0xff. It returns where each restart interval ends
// there, or nil unless all are present and a marker follows each.
func (b *Baseline) ReadScan(buffer []byte) (ends []int) {
	n, _ := b.header.source.ReadAt(buffer, int64(b.header.offset))
	intervals := (b.UnitsAcross*b.UnitsDown-1)/b.Interval + 1
	for rest, length := buffer[:n], 0; len(ends) < intervals; {
		at := bytes.IndexByte(rest, 0xff)
		if at < 0 {
			return nil
		}
		plain := rest[:at+1]
		for at < len(rest) && rest[at] == 0xff {
			at++
		}
		if at == len(rest) {
			return nil
		}
		length += copy(buffer[length:], plain)
		if marker := rest[at]; marker != 0 {
			if len(ends) < intervals-1 && marker != markerRestart+byte(len(ends)%8) {
				return nil
			}
			length--
			ends = append(ends, length)
		}
		rest = rest[at+1:]
	}
	return ends
}
