package inflate

import "math/bits"

const (
	maxCodeBits = 15
	maxSymbols  = 288
)

// A code is a canonical Huffman code: its words count upwards, in the order of
// their lengths and then of their symbols.
type code struct {
	words [maxSymbols]word // in that order
	count int
	// Padded to maxCodeBits, the words of up to n bits are the numbers below
	// limit[n]. The first word of n bits is words[first[n]].
	limit, first [maxCodeBits + 2]uint16
	literals     [maxCodeBits + 1]uint16 // how many of each length
}

// A word is one symbol's part of a code.
type word struct {
	symbol uint16
	bits   uint16 // as they lie in the stream, the first of them lowest
	length uint8
}

// assign makes the code in which the symbols have these lengths. A length of 0 is no word.
func (c *code) assign(lengths []uint8) error {
	var counts [maxCodeBits + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	used := 0
	for length := 1; length <= maxCodeBits; length++ {
		used += counts[length] << (maxCodeBits - length)
		c.limit[length] = uint16(used)
		c.first[length+1] = c.first[length] + uint16(counts[length])
	}
	c.count = len(lengths) - counts[0]
	// Only a code of no words, or of a single bit, may leave patterns unused.
	if used != 1<<maxCodeBits && (c.count > 1 || c.count != counts[1]) {
		return corrupt("the lengths of a code do not add up")
	}
	next := c.first
	clear(c.literals[:])
	for symbol, length := range lengths {
		if length > 0 {
			padded := c.limit[length-1] + (next[length]-c.first[length])<<(maxCodeBits-length)
			c.words[next[length]] = word{uint16(symbol), bits.Reverse16(padded << 1), length}
			next[length]++
			if symbol < endOfBlock {
				c.literals[length]++
			}
		}
	}
	return nil
}

// find returns the symbol that a stream begins with, and the length of its word,
// which is more than maxCodeBits if there is none.
func (c *code) find(stream uint64) (symbol int, length uint) {
	padded := bits.Reverse16(uint16(stream)) >> 1
	for length = 1; length <= maxCodeBits; length++ {
		if padded < c.limit[length] {
			rank := (padded - c.limit[length-1]) >> (maxCodeBits - length)
			return int(c.words[c.first[length]+rank].symbol), length
		}
	}
	return 0, length
}

// literalsOfLength returns those of the words that are this long which stand for bytes.
func (c *code) literalsOfLength(length uint) []word {
	return c.words[c.first[length]:][:c.literals[length]]
}

// ofLength returns the words that are this long.
func (c *code) ofLength(length uint) []word { return c.words[c.first[length]:c.first[length+1]] }
