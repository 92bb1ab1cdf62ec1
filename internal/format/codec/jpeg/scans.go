package jpeg

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// maxScans bounds the work that a small file can ask for, since a few bytes make
// a scan that visits every block. Encoders write about ten.
const maxScans = 256

// A scan is one pass over the blocks of some components. A progressive one
// brings only some coefficients, and of those only some bits.
type scan struct {
	first, last uint // the coefficients, in zigzag order
	shift       uint // the lowest bit that it brings
	refines     bool // whether earlier scans brought the higher bits
	members     []member
	// Its units lie in lines, of which a row of the frame's units has linesPerRow.
	// They differ from the frame's if it has one component: then a unit is one block.
	across, lines, linesPerRow int
	interval                   int     // units between restart markers
	entries                    []entry // the first is at row 0
}

// A member is one block of a scan's unit. In unit x of a line, its index among
// the blocks of the row is index + line*lineStep + x*step.
type member struct {
	index, lineStep, step int
	component             int
	dc, ac                *huffmanTable
}

// An entry is a row of units at which decoding can begin.
type entry struct {
	row      int
	offset   uint64
	restarts int // the markers before it
}

// A survey is the walk through a file that finds its scans.
type survey struct {
	*frame
	tables
	scans []*scan
	steps [maxComponents]*quantizer // as they were at each component's first scan
	// known counts the bits that each coefficient has so far, out of coefficientBits.
	known [maxComponents][64]uint
}

const coefficientBits = 16

// survey finds the scans. It stops once they make the picture whole, so what
// follows them does not matter, not even the marker that should end the file.
func (h *header) survey(ctx context.Context) (*survey, error) {
	v := &survey{frame: &h.frame, tables: h.tables}
	segments := newSegmentReader(ctx, h.source, h.offset)
	for s := (segment{markerScan, h.firstScan}); ; {
		var err error
		switch {
		case s.marker == markerEnd:
			return v, v.checkMeans()
		case s.marker == markerStart || s.isFrame():
			err = codec.Corrupt("the JPEG data is truncated: another picture begins inside it")
		case s.marker == markerScan:
			if err = v.addScan(s.body, segments.offset); err == nil && v.whole() {
				v.findEntries(segments)
				return v, nil
			}
		default:
			err = v.tables.read(s)
		}
		if err == nil {
			s, err = segments.next()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (v *survey) whole() bool {
	return !slices.ContainsFunc(v.known[:len(v.components)], func(bits [64]uint) bool {
		return slices.Min(bits[:]) < coefficientBits
	})
}

// checkMeans requires the least that makes a picture: the mean of every block.
func (v *survey) checkMeans() error {
	for i, c := range v.components {
		if v.known[i][0] == 0 {
			return codec.Corrupt("the JPEG file has no data for component %d", c.name)
		}
	}
	return nil
}

// findEntries notes the restart markers that begin rows, if the file has one scan.
// Whatever is wrong with the markers is left for the decoder to meet.
func (v *survey) findEntries(segments *segmentReader) {
	s := v.scans[0]
	for restarts := 1; len(v.scans) == 1 && restarts <= (s.across*s.lines-1)/s.interval; restarts++ {
		if next, err := segments.next(); err != nil || !next.isRestart() {
			return
		}
		if units := restarts * s.interval; units%s.across == 0 {
			s.entries = append(s.entries, entry{units / s.across, segments.offset, restarts})
		}
	}
}

// endsFile reports whether the marker that ends a file follows the scan's data.
func (s *scan) endsFile(ctx context.Context, source *codec.Source) bool {
	for segments := newSegmentReader(ctx, source, s.entries[0].offset); ; {
		if next, err := segments.next(); err != nil || !next.isRestart() {
			return err == nil && next.marker == markerEnd
		}
	}
}

var errScanHeader = codec.Corrupt("a JPEG scan header is malformed")

func (v *survey) addScan(body []byte, offset uint64) error {
	if len(v.scans) == maxScans {
		return fmt.Errorf("%w: the JPEG file has more than the limit of %d scans", codec.ErrLimit, maxScans)
	}
	if len(body) < 6 || len(body) != 4+2*int(body[0]) {
		return errScanHeader
	}
	s := &scan{last: 63, interval: v.interval, entries: []entry{{offset: offset}}}
	if s.interval == 0 {
		s.interval = math.MaxInt
	}
	selectors, band := body[1:len(body)-3], body[len(body)-3:]
	if v.progressive { // other files' values here are fixed, and some writers leave them 0
		s.first, s.last, s.shift, s.refines = uint(band[0]), uint(band[1]), uint(band[2]&15), band[2]>>4 != 0
		if s.first > s.last || s.last > 63 || s.first == 0 && s.last > 0 || s.first > 0 && body[0] > 1 ||
			s.shift > 13 || s.refines && uint(band[2]>>4) != s.shift+1 {
			return errScanHeader
		}
	}
	for selector := range slices.Chunk(selectors, 2) {
		m, err := v.selectComponent(s, selector[0], int(selector[1]>>4), int(selector[1]&15))
		if err != nil {
			return err
		}
		s.place(m, v.frame, body[0] == 1)
	}
	v.scans = append(v.scans, s)
	return nil
}

// selectComponent finds a scan's component and tables, and counts the bits that it brings.
func (v *survey) selectComponent(s *scan, name byte, dcSlot, acSlot int) (m member, err error) {
	// Some writers give several components one name. They come in order.
	taken := func(other member) bool { return other.component == m.component }
	for v.components[m.component].name != name || slices.ContainsFunc(s.members, taken) {
		if m.component++; m.component == len(v.components) {
			return m, codec.Corrupt("a JPEG scan has a component %d that the picture lacks", name)
		}
	}
	if slot := v.components[m.component].quantizerSlot; v.steps[m.component] == nil {
		if slot >= len(v.quantizers) || v.quantizers[slot] == nil {
			return m, codec.Corrupt("the JPEG file lacks quantisation table %d", slot)
		}
		v.steps[m.component] = v.quantizers[slot]
	}
	for k := s.first; k <= s.last; k++ {
		known := &v.known[m.component][k]
		if s.refines && *known != coefficientBits-s.shift-1 || !s.refines && *known != 0 {
			return m, codec.Corrupt("the JPEG scans of component %d repeat or skip bits", name)
		}
		*known = coefficientBits - s.shift
	}
	if s.first == 0 && !s.refines {
		m.dc, err = v.decoder(classDC, dcSlot)
	}
	if s.last > 0 && err == nil {
		m.ac, err = v.decoder(classAC, acSlot)
	}
	return m, err
}

// place adds a component's blocks to the scan's unit.
func (s *scan) place(m member, f *frame, alone bool) {
	c := f.components[m.component]
	if alone {
		s.across, s.lines, s.linesPerRow = arith.CeilDiv(c.width, 8), arith.CeilDiv(c.height, 8), c.down
		m.index, m.lineStep, m.step = c.firstBlock, c.blocksAcross, 1
		s.members = append(s.members, m)
		return
	}
	s.across, s.lines, s.linesPerRow = f.unitsAcross, f.unitsDown, 1
	for i := range c.across * c.down {
		m.index, m.step = c.firstBlock+i/c.across*c.blocksAcross+i%c.across, c.across
		s.members = append(s.members, m)
	}
}
