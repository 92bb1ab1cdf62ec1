package jpeg

// A picture is decoded at ½, ¼ or ⅛ of its size by giving each block a smaller inverse
// DCT: n points, of the n lowest frequencies. That filters and resamples in one step.
// A component with fewer samples gets a larger transform, so that it has a sample for each
// pixel and needs no stretching: at ¼, the blocks of 4:2:0 become 2×2 in luma and 4×4 in chroma.
//
// Blocks of 8×8 go through inverseDCT. For all others [reducer.anySize] defines the
// arithmetic, and the other methods are short cuts to the same integers.

import (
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
	for x := range blocks {
		b, at := &blocks[x], dst[x*r.width:]
		switch {
		case r.width != r.height:
			r.anySize(at, stride, b)
		case r.width == 1:
			at[0] = levelOf(int(b.coefficients[0])*int(r.steps[0]), 3)
		case r.width == 2:
			r.twoByTwo(at, stride, b)
		case r.width == 4:
			r.fourByFour(at, stride, b)
		case r.width == 8:
			inverseDCT(at, stride, b, r.steps)
		default:
			r.anySize(at, stride, b)
		}
		b.nonzero = 0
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
func (r *reducer) twoByTwo(dst []byte, stride int, b *block) {
	at := func(k uint) int { return int(b.coefficients[k]) * int(r.steps[k]) & -int(b.nonzero>>k&1) }
	mean, across, down, diagonal := int(b.coefficients[0])*int(r.steps[0]), at(1), at(2), at(4)
	dst[0], dst[1] = levelOf(mean+down+across+diagonal, 3), levelOf(mean+down-across-diagonal, 3)
	dst[stride], dst[stride+1] = levelOf(mean-down+across-diagonal, 3), levelOf(mean-down-across+diagonal, 3)
}

func (r *reducer) fourByFour(dst []byte, stride int, b *block) {
	var f [32]int // rows of 8, as zigzag counts them
	f[0] = int(b.coefficients[0]) * int(r.steps[0])
	for set := b.nonzero & r.wanted; set != 0; set &= set - 1 {
		k := bits.TrailingZeros64(set) % 64
		f[zigzag[k]%32] = int(b.coefficients[k]) * int(r.steps[k])
	}
	for u := range 4 {
		s0, s1, s2, s3 := inverse4(f[u], f[8+u], f[16+u], f[24+u])
		f[u], f[8+u], f[16+u], f[24+u] = afterFirstPass(s0), afterFirstPass(s1), afterFirstPass(s2), afterFirstPass(s3)
	}
	for y := range 4 {
		s0, s1, s2, s3 := inverse4(f[8*y], f[8*y+1], f[8*y+2], f[8*y+3])
		line := dst[y*stride:][:4]
		line[0], line[1], line[2], line[3] = levelOf(s0, levelShift), levelOf(s1, levelShift), levelOf(s2, levelShift), levelOf(s3, levelShift)
	}
}

// inverse4 turns four frequencies into samples.
func inverse4(f0, f1, f2, f3 int) (s0, s1, s2, s3 int) {
	sum, difference := (f0+f2)<<fractionBits, (f0-f2)<<fractionBits
	outer, inner := 10703*f1+4433*f3, 4433*f1-10703*f3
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
