package jpeg

// A picture is decoded at ½, ¼ or ⅛ of its size by giving each block a smaller inverse
// DCT: n points, of the n lowest frequencies. That filters and resamples in one step.
// A component with fewer samples gets a larger transform, so that it has a sample for each
// pixel and needs no stretching: at ¼, the blocks of 4:2:0 become 2×2 in luma and 4×4 in chroma.
//
// Blocks of 8×8 go through inverseDCT. For all others [reducer.anySize] defines the
// arithmetic, and the other methods are short cuts to the same integers, as long as those fit 32 bits.

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// maxPoints is the side of a block at half size, in a component with a quarter of the samples.
const maxPoints = 16

// cosines holds the weight of each frequency at each point, with fractionBits of fraction.
type cosines [8][maxPoints]int

func newCosines(points int) (c cosines) {
	for x := range points {
		c[0][x] = 1 << fractionBits
		for u := 1; u < min(points, 8); u++ {
			c[u][x] = int(math.Round(math.Sqrt2 * math.Cos(float64((2*x+1)*u)*math.Pi/float64(2*points)) * (1 << fractionBits)))
		}
	}
	return c
}

// A reducer turns the blocks of one component into width × height samples each.
type reducer struct {
	width, height int
	across, down  cosines
	wanted        uint64 // the coefficients that take part, as in block.nonzero
	steps         *quantizer
}

func newReducer(c *component, steps *quantizer, factor int) *reducer {
	r := &reducer{width: 8 * c.stretchX / factor, height: 8 * c.stretchY / factor, steps: steps}
	r.across, r.down = newCosines(r.width), newCosines(r.height)
	for k, place := range zigzag {
		if k > 0 && int(place%8) < r.width && int(place/8) < r.height {
			r.wanted |= 1 << k
		}
	}
	return r
}

// transform writes a line of blocks side by side, and empties them.
func (r *reducer) transform(dst []byte, stride int, blocks []block) {
	switch {
	case r.width == 1 && r.height == 1:
		for x := range blocks {
			dst[x] = levelOf(int(blocks[x].coefficients[0])*int(r.steps[0]), 3)
		}
	case r.width == 2 && r.height == 2:
		r.twoByTwo(dst, dst[stride:], blocks)
	case r.width == 4 && r.height == 4:
		for x := range blocks {
			r.fourByFour(dst[4*x:], stride, &blocks[x])
		}
	case r.width == 8 && r.height == 8:
		for x := range blocks {
			inverseDCT(dst[8*x:], stride, &blocks[x], r.steps)
		}
	default:
		for x := range blocks {
			r.anySize(dst[x*r.width:], stride, &blocks[x])
		}
	}
	for x := range blocks {
		blocks[x].nonzero = 0
	}
}

// levelOf rounds a sample that has this many bits of fraction.
func levelOf(v int, fraction uint) byte {
	return byte(min(max((v+1<<(fraction-1))>>fraction+128, 0), 255))
}

// afterFirstPass rounds a sum to keptBits of fraction.
func afterFirstPass(v int) int {
	return (v + 1<<(fractionBits-keptBits-1)) >> (fractionBits - keptBits)
}

// anySize multiplies by the matrix of cosines down the columns, and then along the rows.
func (r *reducer) anySize(dst []byte, stride int, b *block) {
	var columns [8][maxPoints]int
	used := 0
	for set := b.nonzero&r.wanted | 1; set != 0; set &= set - 1 {
		k := bits.TrailingZeros64(set) % 64
		u, v, coefficient := zigzag[k]%8, zigzag[k]/8%8, int(b.coefficients[k])*int(r.steps[k])
		for y, weight := range r.down[v][:r.height] {
			columns[u][y] += coefficient * weight
		}
		used = max(used, int(u)+1)
	}
	for y := range r.height {
		var line [8]int
		for u := range line[:used] {
			line[u] = afterFirstPass(columns[u][y])
		}
		for x := range r.width {
			sum := 0
			for u, v := range line[:used] {
				sum += v * r.across[u][x]
			}
			dst[y*stride+x] = levelOf(sum, levelShift)
		}
	}
}

// twoByTwo needs no products, since every weight is 1 or −1.
func (r *reducer) twoByTwo(upper, lower []byte, blocks []block) {
	steps := r.steps
	for x := range blocks {
		b := &blocks[x]
		mean := int(b.coefficients[0])*int(steps[0]) + 128<<3 + 4
		across := int(b.coefficients[1]) * int(steps[1]) & -int(b.nonzero>>1&1)
		down := int(b.coefficients[2]) * int(steps[2]) & -int(b.nonzero>>2&1)
		diagonal := int(b.coefficients[4]) * int(steps[4]) & -int(b.nonzero>>4&1)
		s := [4]int{mean + down + across + diagonal, mean + down - across - diagonal, mean - down + across - diagonal, mean - down - across + diagonal}
		if uint(s[0]|s[1]|s[2]|s[3]) >= 256<<3 {
			for i, v := range s {
				s[i] = min(max(v, 0), 255<<3)
			}
		}
		binary.LittleEndian.PutUint16(upper[2*x:], uint16(s[0]>>3|s[1]>>3<<8))
		binary.LittleEndian.PutUint16(lower[2*x:], uint16(s[2]>>3|s[3]>>3<<8))
	}
}

// fourByFour is laid out as inverseDCT is, with two transforms in each word.
func (r *reducer) fourByFour(dst []byte, stride int, b *block) {
	var columns [2][4]pair
	columns[0][0] = pair(b.coefficients[0]) * pair(r.steps[0])
	for set := b.nonzero & r.wanted; set != 0; set &= set - 1 {
		k := bits.TrailingZeros64(set) % 64
		spot := &spots[k]
		columns[spot.strip%2][spot.row%4] += pair(b.coefficients[k]) * pair(r.steps[k]) << (spot.shift % 64)
	}
	var rows [2][4]pair
	for i := range columns {
		s0, s1, s2, s3 := inverse4(&columns[i], betweenPasses)
		rows[0][2*i], rows[0][2*i+1] = transpose(s0, s1)
		rows[1][2*i], rows[1][2*i+1] = transpose(s2, s3)
	}
	for i := range rows {
		s0, s1, s2, s3 := inverse4(&rows[i], (2*128+1)*both<<(levelShift-1))
		if (s0|s1|s2|s3)&^((256<<levelShift-1)*both) != 0 {
			s := [8]pair{s0, s1, s2, s3}
			clamp(&s)
			s0, s1, s2, s3 = s[0], s[1], s[2], s[3]
		}
		levels := packLevels(s0, s1, s2, s3)
		binary.LittleEndian.PutUint32(dst[2*i*stride:], uint32(levels))
		binary.LittleEndian.PutUint32(dst[(2*i+1)*stride:], uint32(levels>>32))
	}
}

// inverse4 turns four frequencies into samples, and adds bias to each.
func inverse4(f *[4]pair, bias pair) (s0, s1, s2, s3 pair) {
	sum, difference := (f[0]+f[2])<<fractionBits+bias, (f[0]-f[2])<<fractionBits+bias
	outer, inner := 10703*f[1]+4433*f[3], 4433*f[1]-10703*f[3]
	return sum + outer, difference + inner, difference - inner, sum - outer
}

// reduce prepares the decoder for a picture of 1/factor the size. The scans of a progressive
// file that bring nothing wanted are not decoded, unless the file may be cut short in one.
func (d *decoder) reduce(factor int, isWhole func() bool) {
	for i := range d.components {
		d.reducers = append(d.reducers, newReducer(&d.components[i], d.steps[i], factor))
	}
	unwanted := func(s *scan) bool { return s.first > 0 && d.reducers[s.members[0].component].wanted == 0 }
	if slices.ContainsFunc(d.scans, unwanted) && isWhole() {
		d.scans = slices.DeleteFunc(d.scans, unwanted)
	}
}

// paintReduced is paint for a reduced picture.
func (p *painter) paintReduced(row int) {
	stride, height := p.unitsAcross*p.unitWidth/p.factor, p.unitHeight/p.factor
	for i, r := range p.reducers {
		c := &p.components[i]
		for line := range c.down {
			r.transform(p.planes[i][line*r.height*stride:], stride, p.blocks[c.firstBlock+line*c.blocksAcross:][:c.blocksAcross])
		}
	}
	for y := range min(height, p.dst.Height-row*height) {
		var lines samples
		for i := range p.reducers {
			lines[i] = p.planes[i][y*stride:][:p.dst.Width]
		}
		p.convert(p.dst.Pix[(row*height+y)*p.dst.RowBytes():][:p.dst.RowBytes()], lines)
	}
}
