package png

import "encoding/binary"

// An adler is zlib's checksum of the bytes so far. The zero adler is that of no bytes.
type adler struct {
	sum      uint64 // of the bytes
	weighted uint64 // of the bytes, each times its place from the end
	length   uint64
}

const adlerModulus = 65521

// value returns the checksum, which counts as if a byte of 1 were in the sum from the start.
func (a adler) value() uint32 {
	return uint32((a.weighted+a.length)%adlerModulus<<16 | (a.sum+1)%adlerModulus)
}

// join appends the bytes that next has seen. Those before move further from the end.
func (a *adler) join(next adler) {
	a.weighted = (a.weighted + a.sum*(next.length%adlerModulus) + next.weighted) % adlerModulus
	a.sum = (a.sum + next.sum) % adlerModulus
	a.length += next.length
}

// add appends data.
func (a *adler) add(data []byte) {
	for len(data) > 0 {
		n := min(len(data), 1<<20) // the sums cannot overflow in so few
		a.join(sumOf(data[:n]))
		data = data[n:]
	}
}

// sumOf takes eight bytes at a time, where hash/adler32 takes one.
func sumOf(data []byte) adler {
	var sum, weighted uint64
	length := uint64(len(data))
	for ; len(data) >= laneBytes; data = data[laneBytes:] {
		moreSum, moreWeighted := sumInLanes((*[laneBytes]byte)(data), 0x00ff00ff00ff00ff)
		sum, weighted = sum+moreSum, weighted+laneBytes*sum+moreWeighted
	}
	for _, b := range data {
		sum += uint64(b)
		weighted += sum
	}
	return adler{sum, weighted, length}
}

// laneBytes is as many bytes as sumInLanes can take before a lane overflows.
const laneBytes = 128

// sumInLanes sums the pairs of bytes in each word, and the second of each pair,
// in four lanes of 16 bits. The mask comes as an argument so that it stays in a register.
//
//go:noinline
func sumInLanes(block *[laneBytes]byte, lowBytes uint64) (sum, weighted uint64) {
	var pairs, seconds, earlier uint64 // earlier counts each pair once for every later word
	add := func(word uint64) {
		second := word >> 8 & lowBytes
		earlier += pairs
		pairs += word&lowBytes + second
		seconds += second
	}
	for i := 0; i <= laneBytes-32; i += 32 {
		add(binary.LittleEndian.Uint64(block[i:]))
		add(binary.LittleEndian.Uint64(block[i+8:]))
		add(binary.LittleEndian.Uint64(block[i+16:]))
		add(binary.LittleEndian.Uint64(block[i+24:]))
	}
	// Within a word the bytes weigh 8 down to 1: a pair weighs 8, 6, 4 or 2, and its second byte 1 less.
	within := 2 * (pairs&0xffff*4 + pairs>>16&0xffff*3 + pairs>>32&0xffff*2 + pairs>>48)
	const ones = 0x0001000100010001                                       // a product with this has the sum of the lanes in its top lane
	halves := earlier&0x0000ffff0000ffff + earlier>>16&0x0000ffff0000ffff // too large a sum for that
	return pairs * ones >> 48, 8*(halves&0xffffffff+halves>>32) + within - seconds*ones>>48
}
