package png

import "math/bits"

// A trial takes trialPieces pieces of the band, spread down and across it.
const (
	trialPieces     = 6
	trialPieceBytes = 3 << 10 // whole pixels of any size
)

// choosePlan picks a filter and a level from trials on a few pieces of the band.
//
// What a filter leaves of a photo is noise: Huffman codes alone are the quickest
// there, and about as small as anything. But they spend at least a bit a byte, so
// flat and drawn pictures need the search for repeats, and that often finds
// more in rows that are not filtered. Whatever is slower must earn its time.
func (b *band) choosePlan() plan {
	best, least := filterNone, entropyBytes(b.trialRows(filterNone))
	for _, f := range []filter{filterUp, filterSub, filterAverage, filterPaeth} {
		size := entropyBytes(b.trialRows(f))
		if f == filterPaeth {
			size += size / 32
		}
		if size < least {
			best, least = f, size
		}
	}
	trialBytes := len(b.filtered)
	literal := max(least, trialBytes/8) + headerBytes
	matched := b.trialSize(best)
	if unfiltered := b.trialSize(filterNone); unfiltered < min(matched, literal-literal/16) {
		best, matched = filterNone, unfiltered
	}
	switch {
	case matched < trialBytes/32:
		return plan{best, thoroughLevel}
	case matched < literal-literal/16:
		return plan{best, matchingLevel}
	default:
		return plan{best, literalLevel}
	}
}

// headerBytes is about what a block of literals spends on its code.
const headerBytes = 140

func (b *band) trialSize(f filter) int {
	b.spare = b.appendDeflated(b.spare[:0], b.trialRows(f), trialLevel)
	return len(b.spare)
}

// trialRows returns what a filter leaves of the trial's pieces. A piece is part
// of a long row, or several short ones with the byte that names their filter.
func (b *band) trialRows(f filter) []byte {
	rowBytes, pixelBytes, rows := b.img.RowBytes(), b.img.Channels*b.img.Depth.Size(), b.bottom-b.top
	width, height := min(rowBytes, trialPieceBytes), max(1, trialPieceBytes/(1+rowBytes))
	b.filtered = resize(b.filtered, trialPieces*height*(1+width))
	at := 0
	for piece := range trialPieces {
		from := (rowBytes - width) / pixelBytes * piece / (trialPieces - 1) * pixelBytes
		top, next := b.top+rows*piece/trialPieces, b.top+rows*(piece+1)/trialPieces
		if rowBytes >= trialPieces*width {
			next = top + 1 // the pieces lie side by side, so they can share a row
		}
		for y := top; y < min(top+height, next); y++ {
			b.filtered[at] = byte(f)
			b.filterPiece(b.filtered[at+1:][:width], f, y, from)
			at += 1 + width
		}
	}
	b.filtered = b.filtered[:at]
	return b.filtered
}

// entropyBytes returns about the least size to which a code for single bytes could bring data.
func entropyBytes(data []byte) int {
	var counts [256]int
	for _, b := range data {
		counts[b]++
	}
	size := len(data) * log2(len(data))
	for _, count := range counts {
		if count > 0 {
			size -= count * log2(count)
		}
	}
	return size >> 16 / 8
}

// log2 returns a logarithm in units of 2⁻¹⁶, to within a hundredth. It is in whole
// numbers so that every processor picks the same plan, and writes the same file.
func log2(n int) int {
	whole := bits.Len(uint(n)) - 1
	fraction := n<<16>>whole - 1<<16
	return whole<<16 + fraction + fraction*(1<<16-fraction)>>16*11/32 // a line, and a parabola over it
}
