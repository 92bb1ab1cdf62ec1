package jpeg

import (
	"math/bits"

	"github.com/clkit-go/clkit/internal/format/codec"
)

var errOverflow = codec.Corrupt("the JPEG data has more coefficients than a block holds")

// readBand reads a block's coefficients from k to the scan's last, and returns
// the run of the token that ended them early, or 0.
func (c *cursor) readBand(b *block, table *huffmanTable, k uint) (endRun uint) {
	position, nonzero, last, scale := c.position, b.nonzero, c.last, int32(1)<<(c.shift&15)
	t := table.lookup(c.window(position))
	for ; k <= last; k++ {
		window := c.window(position)
		if t.length() == 0 {
			t = c.search(table, position)
		}
		position += t.length()
		run, value := t.run(), t.value()
		// Shifting the old window is quicker than waiting for the next to load.
		t = table.lookup(window << t.length())
		if value != 0 {
			k += run
			b.coefficients[k%64] = int16(value * scale)
			nonzero |= 1 << (k % 64)
		} else if run == symbolSixteenZeros>>4 {
			k += run
		} else {
			endRun = run
			break
		}
	}
	if k > last+1 {
		c.fail(errOverflow, position)
	}
	c.position, b.nonzero = position, nonzero
	return endRun
}

// blocksEnded reads how many blocks a token with this run ends, its own included.
func (c *cursor) blocksEnded(run uint) uint { return 1<<(run&15) + c.take(run&15) }

// readBands reads the first bits of some coefficients of a progressive file's blocks.
func (c *cursor) readBands(blocks []block, table *huffmanTable) {
	i := c.endedBlocks
	for i < uint(len(blocks)) {
		c.beginBlock()
		i += c.blocksEnded(c.readBand(&blocks[i], table, c.first))
	}
	c.endedBlocks = i - uint(len(blocks))
}

// refineBands reads one more bit of some coefficients of a progressive file's blocks.
func (c *cursor) refineBands(blocks []block, table *huffmanTable) {
	band := uint64(1)<<c.last<<1 - uint64(1)<<c.first
	for i := range blocks {
		b := &blocks[i]
		old := b.nonzero & band
		if c.endedBlocks == 0 {
			c.beginBlock()
			old = c.refineBand(b, table, band)
		} else {
			c.endedBlocks--
		}
		if old != 0 {
			c.beginBlock()
			c.position = c.correct(b, old, c.position)
		}
	}
}

// refineBand reads the coefficients of a band that become nonzero with this bit.
// Their runs count only coefficients that were zero. Each old one that a run
// passes has its bit after the token. It returns the old ones that no run passed.
func (c *cursor) refineBand(b *block, table *huffmanTable, band uint64) (old uint64) {
	old = band & b.nonzero
	position := c.position
	for zeros := band &^ old; zeros|old != 0; {
		t := table.lookup(c.window(position))
		if t.length() == 0 {
			t = c.search(table, position)
		}
		position += t.length()
		if t.value() == 0 && t.run() != symbolSixteenZeros>>4 {
			c.position = position
			c.endedBlocks = c.blocksEnded(t.run()) - 1
			return old
		}
		for range t.run() {
			zeros &= zeros - 1
		}
		if zeros == 0 || uint32(t.value()+1) > 2 {
			c.fail(errOverflow, position)
			break
		}
		target := zeros & -zeros
		passed := old & (target - 1)
		position = c.correct(b, passed, position)
		zeros, old = zeros^target, old^passed
		if t.value() != 0 {
			b.coefficients[bits.TrailingZeros64(target)%64] = int16(t.value() << (c.shift & 15))
			b.nonzero |= target
		}
	}
	c.position = position
	return 0
}

// correct reads a bit for each of a set of coefficients, which moves it away from zero.
// It returns the position after them.
func (c *cursor) correct(b *block, set uint64, position uint) uint {
	for step := int16(1) << (c.shift & 15); set != 0; set &= set - 1 {
		v := &b.coefficients[bits.TrailingZeros64(set)%64]
		*v += (*v>>15 | 1) * step & int16(int8(c.data[position>>3%bufferSize]<<(position&7))>>7)
		position++
	}
	return position
}
