package jpeg

import "encoding/binary"

// reciprocalBits is the fraction of a reciprocal. Times a result of the second
// pass, which has 29 bits, it stays within a word.
const reciprocalBits = 30

// A divisor quantises one coefficient by a product, and says where it goes.
type divisor struct {
	reciprocal int64
	offset     uint8 // in a quantized
}

// divisors holds those of a block by strip of two columns, then by row and lane.
type divisors [4][8][2]divisor

func (d *divisors) at(place uint8) *divisor { return &d[place%8/2][place/8][place%2] }

func newDivisors(steps *quantizer) (d divisors) {
	for k, place := range zigzag {
		step := int64(steps[k])
		*d.at(place) = divisor{(1<<reciprocalBits + step/2) / step, uint8(2 * k)}
	}
	return d
}

// A quantized holds a block's coefficients in zigzag order, as little-endian numbers
// of 16 bits, so that they can be read four at a time. Any offset of 8 bits lies in it.
type quantized [256 + 1]byte

func (q *quantized) at(k int) int32 {
	at := k & 63 * 2
	return int32(int16(binary.LittleEndian.Uint16(q[at : at+2])))
}

func (q *quantized) set(d *divisor, lane int64) {
	const shift = reciprocalBits + levelShift
	at := int(d.offset)
	binary.LittleEndian.PutUint16(q[at:at+2], uint16((lane*d.reciprocal+1<<(shift-1))>>shift))
}

// nonzero returns a set with bit k for each coefficient k that is not 0.
func (q *quantized) nonzero() (set uint64) {
	four := func(lanes []byte) uint64 {
		// No coefficient is −2¹⁵, so its low 15 bits tell. The product gathers their carries at the top.
		const low = 0x7fff * eachLane
		return (binary.LittleEndian.Uint64(lanes)&low + low) &^ low * (1<<45 | 1<<30 | 1<<15 | 1) >> 60
	}
	for at := 96; at >= 0; at -= 32 {
		lanes := q[at : at+32]
		set = set<<16 | four(lanes) | four(lanes[8:])<<4 | four(lanes[16:])<<8 | four(lanes[24:])<<12
	}
	return set
}

// transform is forwardDCT, in vectors where it can be, and returns the set of coefficients that are not 0.
func (c *coding) transform(q *quantized, src []byte, stride int) uint64 {
	if nonzero, done := forwardInVectors(q, src, stride, c); done {
		return nonzero
	}
	forwardDCT(q, src, stride, &c.divisors)
	return q.nonzero()
}

// forwardDCT transforms and quantises the block at the start of 8 lines of src.
func forwardDCT(q *quantized, src []byte, stride int, d *divisors) {
	var columns grid
	for i := range 4 {
		at := 2 * i * stride
		upper, lower := binary.LittleEndian.Uint64(src[at:at+8]), binary.LittleEndian.Uint64(src[at+stride:at+stride+8])
		left, right := pair(upper&(1<<32-1)|lower<<32), pair(upper>>32|lower>>32<<32)
		const level = 0xff * both
		var s [8]pair
		s[0], s[1], s[2], s[3] = left&level, left>>8&level, left>>16&level, left>>24&level
		s[4], s[5], s[6], s[7] = right&level, right>>8&level, right>>16&level, right>>24&level
		forward8(&s)
		s[0] -= 8 * 128 * both << fractionBits // levels count from 128
		columns[0][2*i], columns[0][2*i+1] = transpose(s[0]+betweenPasses, s[1]+betweenPasses)
		columns[1][2*i], columns[1][2*i+1] = transpose(s[2]+betweenPasses, s[3]+betweenPasses)
		columns[2][2*i], columns[2][2*i+1] = transpose(s[4]+betweenPasses, s[5]+betweenPasses)
		columns[3][2*i], columns[3][2*i+1] = transpose(s[6]+betweenPasses, s[7]+betweenPasses)
	}
	for i := range columns {
		s, strip := &columns[i], &d[i]
		forward8(s)
		for row := range s {
			// What the low lane may have borrowed from the high is 2⁻¹⁸ of a level.
			q.set(&strip[row][0], int64(int32(s[row])))
			q.set(&strip[row][1], s[row]>>32)
		}
	}
}

// forward8 turns eight samples into frequencies.
func forward8(s *[8]pair) {
	a, b, c, d := s[0]+s[7], s[1]+s[6], s[2]+s[5], s[3]+s[4]
	s[1], s[3], s[5], s[7] = mixOdd(s[0]-s[7], s[1]-s[6], s[2]-s[5], s[3]-s[4])
	s[2], s[6] = rotate(a-d, b-c)
	s[0], s[4] = (a+d+b+c)<<fractionBits, (a+d-b-c)<<fractionBits
}
