package jpegread

// All that the device needs of a file crosses the bus in one buffer:
//
//	the scan, without markers and stuffed zeros │ pieces │ a recipe for each component │ look-up tables

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
)

// An upload is that buffer, with the offsets of its parts in words.
type upload struct {
	bytes             []byte
	piecesAt, codesAt int
	recipesAt         [3]int
	pieces            int
}

// fill lays out a picture, and reports whether its scan has the markers that it should.
func (u *upload) fill(b *jpeg.Baseline, pieceBytes int) bool {
	size := b.Size()
	u.bytes = slices.Grow(u.bytes[:0], size+8*size/pieceBytes+32<<10)[:size]
	ends := b.ReadScan(u.bytes)
	if ends == nil {
		return false
	}
	u.bytes = u.bytes[:ends[len(ends)-1]]
	u.piecesAt = u.beginPart() // reading runs on into the pieces by a few words
	u.addPieces(ends, pieceBytes)
	for i := range b.Planes {
		u.recipesAt[i] = u.beginPart()
		u.addRecipe(&b.Planes[i])
	}
	u.codesAt = u.beginPart()
	u.bytes = append(u.bytes, dtype.Bytes(lookUpTables(b))...)
	return true
}

// beginPart pads to the size of the largest vector that kernels load.
func (u *upload) beginPart() int {
	u.bytes = append(u.bytes, make([]byte, -len(u.bytes)&31)...)
	return len(u.bytes) / 4
}

// shortestPiece is longer than a token, so none reaches across an interval's last piece.
const shortestPiece = 8

// addPieces lists the first bit and the interval of each piece, and two empty pieces after them.
func (u *upload) addPieces(ends []int, pieceBytes int) {
	add := func(start, interval int) {
		u.bytes = binary.LittleEndian.AppendUint64(u.bytes, uint64(8*start)|uint64(interval)<<32)
	}
	start := 0
	for interval, end := range ends {
		for add(start, interval); start+pieceBytes+shortestPiece <= end; add(start, interval) {
			start += pieceBytes
		}
		start = end
	}
	u.pieces = (len(u.bytes) - 4*u.piecesAt) / 8
	add(start, len(ends))
	add(start, len(ends))
}

// addRecipe writes transform.cl's struct of that name.
func (u *upload) addRecipe(p *jpeg.Plane) {
	for _, matrix := range [][][8]int32{p.Columns, p.Rows} {
		var weights [16 * 8]int32
		for i := range matrix {
			copy(weights[8*i:], matrix[i][:])
		}
		u.bytes = append(u.bytes, dtype.Bytes(weights[:])...)
	}
	for k, step := range p.Steps {
		u.bytes = binary.LittleEndian.AppendUint32(u.bytes, uint32(step)|uint32(jpeg.Place(k))<<16)
	}
}

// neededCoefficients returns how far along the zigzag a plane's matrices reach.
func neededCoefficients(p *jpeg.Plane) int {
	k := 63
	for jpeg.Place(k)%8 >= len(p.Columns) || jpeg.Place(k)/8 >= len(p.Rows) {
		k--
	}
	return k + 1
}

// The look-up tables, which tokens.cl describes.
const (
	firstBits, secondBits = 10, 6
	endOfBlock            = 64
	badToken              = 16 | (endOfBlock+1)<<9
)

func tokenOf(c jpeg.Code, isAC bool) uint16 {
	run, size := uint32(c.Symbol>>4), uint32(c.Symbol&15)
	advance := run + 1
	if isAC && size == 0 && run != 15 {
		advance = endOfBlock
	}
	return uint16(c.Length + size | size<<5 | advance<<9)
}

// lookUpTables returns a table for the DC and the AC codes of each component, and then those for long codes.
func lookUpTables(b *jpeg.Baseline) []uint16 {
	tables := slices.Repeat([]uint16{badToken}, 2*len(b.Planes)<<firstBits)
	for i := range 2 * len(b.Planes) {
		codes, isAC := b.Planes[i/2].DC, i%2 == 1
		if isAC {
			codes = b.Planes[i/2].AC
		}
		for c := range codes {
			bits := int(c.Bits << (16 - c.Length))
			at, count := i<<firstBits+bits>>secondBits, 1<<(16-c.Length)
			if c.Length <= firstBits {
				count >>= secondBits
			} else {
				if tables[at] == badToken {
					tables[at] = uint16(len(tables) >> secondBits << 5)
					tables = append(tables, slices.Repeat([]uint16{badToken}, 1<<secondBits)...)
				}
				at = int(tables[at])>>5<<secondBits + bits%(1<<secondBits)
			}
			token := tokenOf(c, isAC)
			for j := range count {
				tables[at+j] = token
			}
		}
	}
	return tables
}

// flatUnits returns the first 32 bits of a run of units in which no block differs from the one
// before, and how many of them make whole units.
func flatUnits(b *jpeg.Baseline) (first, whole uint32) {
	var bits uint64
	length := uint32(0)
	addZero := func(codes iter.Seq[jpeg.Code]) {
		found := jpeg.Code{Bits: 1<<16 - 1, Length: 16} // which no scan has
		for c := range codes {
			if c.Symbol == 0 {
				found = c
				break
			}
		}
		bits, length = bits<<found.Length|uint64(found.Bits), length+found.Length
	}
	for i := 0; length < 32; i++ {
		p := &b.Planes[b.Members[i%len(b.Members)]]
		addZero(p.DC)
		addZero(p.AC)
		if (i+1)%len(b.Members) == 0 && length <= 32 {
			whole = length
		}
	}
	return uint32(bits >> (length - 32)), whole
}

// layout returns the second parameter of tokens.cl's SCAN.
func (u *upload) layout(b *jpeg.Baseline) [8]uint32 {
	members := 0
	for i, component := range b.Members {
		members |= component << (2 * i)
	}
	unit := len(b.Members)
	flat, flatBits := flatUnits(b)
	return [8]uint32{
		uint32(u.codesAt), uint32(u.piecesAt), uint32(u.pieces), uint32(members),
		uint32(unit) | flatBits<<8, uint32(unit * b.Interval), uint32(unit * b.UnitsAcross * b.UnitsDown), flat,
	}
}
