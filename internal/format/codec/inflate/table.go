package inflate

// The fast loop looks the stream's next bits up in two tables. An entry of 0 says
// that they are not enough, or are something that the loop does not handle.
// The entries for symbols are packed:
//
//	bits       31…24    23…16    15…8         7…6       5…0
//	literals   third    second   first        1 to 3    bits used
//	length     0        the whole length      0         bits used, with the extra ones
const (
	symbolTableBits   = 12
	distanceTableBits = 10

	usedMask     = 63
	literalShift = 6
	literalMask  = 3 << literalShift
)

// A distanceEntry is a span of distances, and the bits that its word takes without and with the extra ones.
type distanceEntry struct {
	base, extraMask uint16
	wordBits, used  uint16
}

// fillSymbolTable grows the table a bit at a time. A table for n bits is the one
// for n − 1 bits twice over, plus the entries that use exactly n.
func (r *Reader) fillSymbolTable() {
	table := &r.symbolTable
	table[0] = 0
	spans := make([]word, 0, maxSymbols-endOfBlock) // lengths, which wait for room for their extra bits
	for used := uint(1); used <= symbolTableBits; used++ {
		copy(table[1<<(used-1):], table[:1<<(used-1)])
		for _, w := range r.symbols.ofLength(used) {
			if w.symbol < endOfBlock {
				table[w.bits] = uint32(w.symbol)<<8 | 1<<literalShift | uint32(used)
			} else if w.symbol > endOfBlock && w.symbol < symbolCount {
				spans = append(spans, w)
			}
		}
		for _, w := range spans {
			if s := lengthSpan(int(w.symbol)); uint(w.length)+s.extraBits == used {
				for extra := range 1 << s.extraBits {
					table[int(w.bits)|extra<<w.length] = uint32(s.base+extra)<<8 | uint32(used)
				}
			}
		}
		r.addLiteralRuns(used)
	}
}

// addLiteralRuns adds the runs of two and three literals that use exactly this many bits.
func (r *Reader) addLiteralRuns(used uint) {
	c := &r.symbols
	for one := uint(1); one < used; one++ {
		firsts := c.literalsOfLength(one)
		if len(firsts) == 0 {
			continue
		}
		for _, second := range c.literalsOfLength(used - one) {
			r.addBefore(firsts, uint32(second.bits)<<one, uint32(second.symbol)<<16|2<<literalShift|uint32(used))
		}
		for two := uint(1); one+two < used; two++ {
			for _, third := range c.literalsOfLength(used - one - two) {
				for _, second := range c.literalsOfLength(two) {
					index := (uint32(third.bits)<<two | uint32(second.bits)) << one
					r.addBefore(firsts, index, uint32(third.symbol)<<24|uint32(second.symbol)<<16|3<<literalShift|uint32(used))
				}
			}
		}
	}
}

// addBefore completes an index and its entry with each of these first literals.
func (r *Reader) addBefore(firsts []word, index, entry uint32) {
	for _, first := range firsts {
		r.symbolTable[(index|uint32(first.bits))%(1<<symbolTableBits)] = entry | uint32(first.symbol)<<8
	}
}

func (r *Reader) fillDistanceTable() {
	table := &r.distanceTable
	table[0] = distanceEntry{}
	for length := uint(1); length <= distanceTableBits; length++ {
		copy(table[1<<(length-1):], table[:1<<(length-1)])
		for _, w := range r.distances.ofLength(length) {
			if w.symbol < distanceCount {
				s := distanceSpan(int(w.symbol))
				table[w.bits] = distanceEntry{uint16(s.base), 1<<s.extraBits - 1, uint16(length), uint16(length + s.extraBits)}
			}
		}
	}
}
