package jpeg

import (
	"encoding/binary"
	"math/bits"
)

// A grid is a block's 64 numbers as four strips, each two lanes wide and eight long.
type grid [4][8]pair

// spots says where each coefficient goes in a grid whose strips are pairs of columns,
// and inStrip which coefficients a strip has.
var spots, inStrip = func() (spots [64]struct{ strip, row, shift, _ uint8 }, inStrip [4]uint64) {
	for k, place := range zigzag {
		spots[k].strip, spots[k].row, spots[k].shift = place%8/2, place/8, place%2*32
		inStrip[place%8/2] |= 1 << k
	}
	return spots, inStrip
}()

// levelShift is the fraction of a sample after both passes, which also scale it by 8.
const levelShift = fractionBits + keptBits + 3

// inverseDCT writes a block's samples to 8 lines of dst.
func inverseDCT(dst []byte, stride int, b *block, steps *quantizer) {
	mean := pair(b.coefficients[0]) * pair(steps[0])
	if b.nonzero == 0 {
		flat := uint64(min(max((mean+4)>>3+128, 0), 255)) * 0x0101_0101_0101_0101
		for y := range 8 {
			binary.LittleEndian.PutUint64(dst[y*stride:y*stride+8], flat)
		}
		return
	}
	if inverseInVectors(dst, stride, b, steps) {
		return
	}
	var columns, rows grid
	columns[0][0] = mean
	for set := b.nonzero; set != 0; set &= set - 1 {
		k := bits.TrailingZeros64(set) % 64
		spot := &spots[k]
		columns[spot.strip%4][spot.row%8] += pair(b.coefficients[k]) * pair(steps[k]) << (spot.shift % 64)
	}
	for i := range columns {
		if i == 0 || b.nonzero&inStrip[i] != 0 {
			s := &columns[i]
			inverse8(s, betweenPasses)
			rows[0][2*i], rows[0][2*i+1] = transpose(s[0], s[1])
			rows[1][2*i], rows[1][2*i+1] = transpose(s[2], s[3])
			rows[2][2*i], rows[2][2*i+1] = transpose(s[4], s[5])
			rows[3][2*i], rows[3][2*i+1] = transpose(s[6], s[7])
		}
	}
	for i := range rows {
		s := &rows[i]
		inverse8(s, (2*128+1)*both<<(levelShift-1))
		if (s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7])&^((256<<levelShift-1)*both) != 0 {
			clamp(s)
		}
		left, right := packLevels(s[0], s[1], s[2], s[3]), packLevels(s[4], s[5], s[6], s[7])
		at := 2 * i * stride
		binary.LittleEndian.PutUint64(dst[at:at+8], left&(1<<32-1)|right<<32)
		binary.LittleEndian.PutUint64(dst[at+stride:at+stride+8], left>>32|right>>32<<32)
	}
}

// inverse8 turns eight frequencies into samples, and adds bias to each.
func inverse8(s *[8]pair, bias pair) {
	odd0, odd1, odd2, odd3 := mixOdd(s[1], s[3], s[5], s[7])
	outer, inner := rotate(s[2], s[6])
	sum, difference := (s[0]+s[4])<<fractionBits+bias, (s[0]-s[4])<<fractionBits+bias
	s[0], s[7] = sum+outer+odd0, sum+outer-odd0
	s[3], s[4] = sum-outer+odd3, sum-outer-odd3
	s[1], s[6] = difference+inner+odd1, difference+inner-odd1
	s[2], s[5] = difference-inner+odd2, difference-inner-odd2
}

// clamp brings both lanes of finished samples within the levels 0 to 255.
func clamp(s *[8]pair) {
	const top = 255 << levelShift
	for i, v := range s {
		low := pair(int32(v))
		s[i] = min(max(low, 0), top) | min(max((v-low)>>32, 0), top)<<32
	}
}

// packLevels makes each lane of four finished samples into four bytes.
func packLevels(a, b, c, d pair) uint64 {
	const level = 0xff << levelShift * both
	return uint64(a&level)>>levelShift | uint64(b&level)>>(levelShift-8) | uint64(c&level)>>(levelShift-16) | uint64(d&level)<<(24-levelShift)
}
