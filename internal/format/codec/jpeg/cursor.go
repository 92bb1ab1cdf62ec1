package jpeg

import (
	"context"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A block holds the quantised coefficients of 8×8 samples, in zigzag order. Most
// are zero, so a set of bits says which are not, and the rest may hold anything.
// Clearing, refining and transforming a block then cost only as much as it holds.
type block struct {
	nonzero      uint64 // bit k for coefficient k; the first has no bit, and always counts
	coefficients [64]int16
}

// A cursor is a place in a scan, with all that is needed to decode on from there.
type cursor struct {
	*scan
	means       [maxComponents]int32 // of each component's last block
	endedBlocks uint                 // the coming blocks that gain no coefficient in this scan
	unitsLeft   int                  // before the next restart marker
	restarts    int
	bitReader
}

func newCursor(ctx context.Context, source *codec.Source, s *scan, at entry) *cursor {
	c := &cursor{scan: s, unitsLeft: s.interval, restarts: at.restarts}
	c.input = readFrom(ctx, source, at.offset)
	return c
}

// decodeRow adds what the scan has for the next row of units to that row's blocks.
func (c *cursor) decodeRow(blocks []block, row int) error {
	top := row * c.linesPerRow
	for line := top; line < min(top+c.linesPerRow, c.lines); line++ {
		for x := 0; x < c.across; {
			n := min(c.across-x, c.unitsLeft)
			c.decodeUnits(blocks, line-top, x, x+n)
			x, c.unitsLeft = x+n, c.unitsLeft-n
			err := c.check()
			switch {
			case err != nil:
			case x == c.across && line == c.lines-1:
				_, err = c.finish()
			case c.unitsLeft == 0:
				err = c.restart()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cursor) restart() error {
	marker, err := c.finish()
	switch {
	case err != nil:
		return err
	case marker == 0:
		return codec.ErrTruncated
	case marker != markerRestart+byte(c.restarts%8):
		return codec.Corrupt("the JPEG data is truncated or damaged: a restart marker is missing")
	}
	c.means, c.endedBlocks, c.unitsLeft = [maxComponents]int32{}, 0, c.interval
	c.restarts++
	return nil
}

func (c *cursor) decodeUnits(blocks []block, line, from, to int) {
	if m := &c.members[0]; c.first > 0 { // a progressive scan of one component
		if run := blocks[m.index+line*m.lineStep:][from:to]; c.refines {
			c.refineBands(run, m.ac)
		} else {
			c.readBands(run, m.ac)
		}
		return
	}
	for x := from; x < to; x++ {
		for i := range c.members {
			m := &c.members[i]
			b := &blocks[m.index+line*m.lineStep+x*m.step]
			c.beginBlock()
			if c.refines {
				b.coefficients[0] |= int16(c.take(1) << (c.shift & 15))
				continue
			}
			c.means[m.component] += c.token(m.dc).value()
			b.coefficients[0] = int16(c.means[m.component] << (c.shift & 15))
			if c.last > 0 {
				c.readBand(b, m.ac, 1)
			}
		}
	}
}
