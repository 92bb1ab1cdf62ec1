package jpeg

import (
	"iter"

	"github.com/clkit-go/clkit/internal/format/codec"
)

var errHuffmanTable = codec.Corrupt("a JPEG Huffman table is malformed")

// A symbol holds a run of zero coefficients in its high four bits. The low four
// give the size of the value after them, whose bits follow the symbol's code.
// Without a value, it is one of these, or ends 2^run blocks of a progressive scan.
const (
	symbolEndOfBlock   = 0x00
	symbolSixteenZeros = 0xf0
)

// A huffmanSpec is a code as a file gives it.
type huffmanSpec struct {
	counts  [16]byte // of the codes of 1 to 16 bits
	symbols []byte   // in the order of their codes
}

// A code is a string of bits, in the low end of a number.
type code struct{ bits, length uint32 }

// codes yields each symbol with its code. Codes count up, and gain a bit with each length.
func (s *huffmanSpec) codes() iter.Seq2[byte, code] {
	return func(yield func(byte, code) bool) {
		next, symbols := code{}, s.symbols
		for _, count := range s.counts {
			next = code{next.bits << 1, next.length + 1}
			for _, symbol := range symbols[:count] {
				if !yield(symbol, next) {
					return
				}
				next.bits++
			}
			symbols = symbols[count:]
		}
	}
}

// A token is a decoded symbol together with its value.
type token int32

func (t token) length() uint { return uint(t & 63) } // of the code and the value, in bits
func (t token) run() uint    { return uint(uint8(t >> 8)) }
func (t token) value() int32 { return int32(t >> 16) }

// newToken decodes the value that follows a symbol's code at the top of window.
func newToken(symbol byte, codeLength uint, window uint64) token {
	size := uint(symbol & 15)
	window <<= codeLength & 63
	// A value that begins with 0 is negative, and is stored with its bits inverted.
	negative := int64(^window) >> 63
	value := int64((window^uint64(negative))>>1>>((63-size)&63)) ^ negative - negative
	return token(value<<16) | token(symbol>>4)<<8 | token(codeLength+size)
}

// lookupBits is the most that one look-up decodes. It covers nearly all tokens
// of a photo, with tables that stay in the first cache.
const lookupBits = 11

// A huffmanTable decodes one code.
type huffmanTable struct {
	// short is indexed by the next bits. Where they hold only part of a token, its
	// length is 0, and its value is the length of the code, or the least it can be.
	short [1 << lookupBits]token
	// By length: the first code too large to have it, and what turns a code into an index of symbols.
	limit, toIndex [17]uint32
	symbols        [256]byte
	spec           *huffmanSpec
}

func newHuffmanTable(spec *huffmanSpec, class int) (*huffmanTable, error) {
	t, index, filled := &huffmanTable{spec: spec}, uint32(0), uint32(0)
	for symbol, c := range spec.codes() {
		if c.bits >= 1<<c.length || class == classDC && symbol > 15 {
			return nil, errHuffmanTable
		}
		t.limit[c.length], t.toIndex[c.length], t.symbols[index] = c.bits+1, index-c.bits, symbol
		index++
		for ; c.length <= lookupBits && filled < (c.bits+1)<<(lookupBits-c.length); filled++ {
			t.short[filled] = token(c.length << 16)
			if c.length+uint32(symbol&15) <= lookupBits {
				t.short[filled] = newToken(symbol, uint(c.length), uint64(filled)<<(64-lookupBits))
			}
		}
	}
	for ; filled < 1<<lookupBits; filled++ {
		t.short[filled] = (lookupBits + 1) << 16
	}
	return t, nil
}

// lookup returns the token at the top of window, or one of length 0 if it takes search.
func (t *huffmanTable) lookup(window uint64) token { return t.short[window>>(64-lookupBits)] }

// search returns the token at the top of window, unless no code begins so.
func (t *huffmanTable) search(window uint64) (found token, ok bool) {
	for length := uint(t.lookup(window).value()); length <= 16; length++ {
		if bits := uint32(window >> ((64 - length) & 63)); bits < t.limit[length] {
			return newToken(t.symbols[uint8(bits+t.toIndex[length])], length, window), true
		}
	}
	return 0, false
}
