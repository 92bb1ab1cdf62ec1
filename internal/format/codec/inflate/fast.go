package inflate

import (
	"encoding/binary"
	mathbits "math/bits"
)

// A match at a distance below 8 is a pattern that repeats within a word.
var patterns = func() (patterns [8]struct{ mask, repeat, step uint64 }) {
	for distance := uint64(1); distance < 8; distance++ {
		p := &patterns[distance]
		p.mask, p.step = 1<<(8*distance)-1, 8-8%distance
		for at := uint64(0); at < 8; at += distance {
			p.repeat |= 1 << (8 * at)
		}
	}
	return patterns
}()

// window returns the output from an index on. No index is past outputBytes, but the compiler cannot know that.
func (r *Reader) window(at uint64) *[margin]byte {
	at %= outputBytes
	return (*[margin]byte)(r.output[at : at+margin : at+margin])
}

// decodeFast decodes until it meets something that the tables do not resolve, or
// comes near the end of a buffer. It is one function so that its state stays in registers.
//
// Each turn begins with 64 bits of the stream and uses at most 48: four entries of
// literals, or one and a match. So the next entry can be looked up before the
// next refill, and does not wait for it. Whole words are written, whatever the
// length: the bytes too many are overwritten by what comes next.
func (r *Reader) decodeFast() {
	const symbolMask, distanceMask = 1<<symbolTableBits - 1, 1<<distanceTableBits - 1
	if !r.fill(symbolTableBits) {
		return
	}
	// Only the low six bits of count mean anything, so a whole entry can be subtracted from it.
	bits, count := r.bits, uint64(r.bitCount)
	in, out := r.inputAt, uint64(r.outputEnd)
	entry := uint64(r.symbolTable[bits&symbolMask])
	literals := func() {
		binary.LittleEndian.PutUint32(r.window(out)[:], mathbits.RotateLeft32(uint32(entry), -8))
		out += uint64(uint8(entry)) >> literalShift
		bits >>= entry & usedMask
		count -= entry
		entry = uint64(r.symbolTable[bits&symbolMask])
	}
	for in+8 <= r.inputEnd && out < outputLimit {
		// Bits that were loaded before but not counted are loaded again, to the same place.
		at := uint(uint16(in))
		bits |= binary.LittleEndian.Uint64(r.input[at:at+8:at+8]) << (count & usedMask)
		in += int(^count >> 3 & 7)
		count |= 56

		if entry&literalMask != 0 {
			literals()
			if entry&literalMask != 0 {
				literals()
				if entry&literalMask != 0 {
					literals()
					if entry&literalMask != 0 {
						literals()
					}
				}
				continue
			}
		}

		rest := bits >> (entry & usedMask)
		span := &r.distanceTable[rest&distanceMask]
		distance := uint64(span.base) + rest>>(span.wordBits&usedMask)&uint64(span.extraMask)
		if entry == 0 || distance-1 >= out { // an empty span gives a distance of 0
			break
		}
		bits = rest >> (span.used & usedMask)
		count -= entry + uint64(span.used)
		to, from := out, out-distance
		out += entry >> 8
		entry = uint64(r.symbolTable[bits&symbolMask])

		if distance < 8 {
			p := &patterns[distance]
			pattern := binary.LittleEndian.Uint64(r.window(from)[:]) & p.mask * p.repeat
			binary.LittleEndian.PutUint64(r.window(to)[:], pattern)
			for to += p.step; to < out; to += p.step {
				binary.LittleEndian.PutUint64(r.window(to)[:], pattern)
			}
			continue
		}
		for {
			dst, src := r.window(to), r.window(from)
			*(*[8]byte)(dst[:]) = [8]byte(src[:])
			*(*[8]byte)(dst[8:]) = [8]byte(src[8:])
			if to, from = to+16, from+16; to >= out {
				break
			}
		}
	}
	r.bits, r.bitCount = bits, uint(count&usedMask)
	r.inputAt, r.outputEnd = in, int(out)
}
