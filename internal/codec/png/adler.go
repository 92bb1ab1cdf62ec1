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

// sumOf takes eight bytes at a time, where hash/adler32 takes one. The even and
// the odd bytes of each word are summed in four lanes of 16 bits each, for as
// many words as the lanes can hold.
func sumOf(data []byte) adler {
	const (
		blockBytes = 128
		low        = 0x00ff00ff00ff00ff
		ones       = 0x0001000100010001 // a product with this has the sum of the lanes in its top lane
	)
	var sum, weighted uint64
	length := uint64(len(data))
	for ; len(data) >= blockBytes; data = data[blockBytes:] {
		var even, odd, earlier uint64 // earlier counts each byte once for every later word
		block := (*[blockBytes]byte)(data)
		for i := 0; i <= blockBytes-16; i += 16 {
			first, second := binary.LittleEndian.Uint64(block[i:]), binary.LittleEndian.Uint64(block[i+8:])
			earlier += even + odd
			even, odd = even+first&low, odd+first>>8&low
			earlier += even + odd
			even, odd = even+second&low, odd+second>>8&low
		}
		both := even + odd
		// Within a word, the bytes weigh 8 down to 1: the lanes of even 8, 6, 4 and 2, and those of odd 1 less.
		weighted += blockBytes*sum + 8*sumLanes(earlier) + 2*(both&0xffff*4+both>>16&0xffff*3+both>>32&0xffff*2+both>>48) - odd*ones>>48
		sum += both * ones >> 48
	}
	for _, b := range data {
		sum += uint64(b)
		weighted += sum
	}
	return adler{sum, weighted, length}
}

// sumLanes adds up four lanes of 16 bits, whose sum may be wider.
func sumLanes(lanes uint64) uint64 {
	pairs := lanes&0x0000ffff0000ffff + lanes>>16&0x0000ffff0000ffff
	return pairs&0xffffffff + pairs>>32
}
