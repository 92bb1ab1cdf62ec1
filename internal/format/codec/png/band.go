package png

import (
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// A band is a run of rows on its way into the file, and the buffers to take it there.
type band struct {
	img         *imageops.Image
	top, bottom int

	deflated []byte
	checksum adler // of the filtered rows

	deflater
	filtered, spare []byte
	zeros           []byte // the row above the first
}

// A plan is a way to compress a band.
type plan struct {
	filter filter // or filterByRow
	level  int
}

// filterByRow has each row take the filter that leaves the least of it.
const filterByRow = filterPaeth + 1

// encode sets deflated and checksum.
func (b *band) encode(effort codec.Compression, packed bool) {
	b.deflated = b.deflated[:0]
	fast := b.choosePlan()
	b.try(fast)
	if packed { // scans and maps have long repeats, which the trials' small pieces miss
		b.try(plan{filterNone, thoroughLevel})
	}
	if effort != codec.Best {
		return
	}
	b.try(plan{filterByRow, bestLevel})
	if fast.level == literalLevel {
		b.try(plan{filterByRow, literalLevel})
	} else {
		b.try(plan{fast.filter, bestLevel})
	}
}

// try compresses the band, and keeps the result unless it has a smaller one.
func (b *band) try(p plan) {
	rowBytes := b.img.RowBytes()
	b.filtered = resize(b.filtered, (b.bottom-b.top)*(1+rowBytes))
	for y := b.top; y < b.bottom; y++ {
		stored := b.filtered[(y-b.top)*(1+rowBytes):][:1+rowBytes]
		f := p.filter
		if f == filterByRow {
			f = b.bestFilter(stored[1:], y)
		}
		stored[0] = byte(f)
		b.filterPiece(stored[1:], f, y, 0)
	}
	b.spare = b.appendDeflated(b.spare[:0], b.filtered, p.level)
	if len(b.deflated) == 0 || len(b.spare) < len(b.deflated) {
		b.deflated, b.spare, b.checksum = b.spare, b.deflated, adler{}
		b.checksum.add(b.filtered)
	}
}

// filterPiece fills dst with what the filter leaves of row y from a byte on, as if the row began there.
func (b *band) filterPiece(dst []byte, f filter, y, from int) {
	rowBytes := b.img.RowBytes()
	var above []byte
	if y > 0 {
		above = b.img.Pix[(y-1)*rowBytes+from:][:len(dst)]
	} else {
		b.zeros = resize(b.zeros, len(dst))
		above = b.zeros
	}
	f.apply(dst, b.img.Pix[y*rowBytes+from:][:len(dst)], above, b.img.Channels*b.img.Depth.Size())
	if b.img.Depth == imageops.Uint16 {
		swapBigEndian(dst) // the filter treats high and low bytes apart, so they can change places after it
	}
}

// bestFilter returns the filter that leaves the least of row y. It tries them in scratch.
func (b *band) bestFilter(scratch []byte, y int) (best filter) {
	least := math.MaxInt
	for f := range filterPaeth + 1 {
		b.filterPiece(scratch, f, y, 0)
		sum := 0
		for _, residual := range scratch {
			sum += max(int(int8(residual)), -int(int8(residual)))
		}
		if sum < least {
			best, least = f, sum
		}
	}
	return best
}
