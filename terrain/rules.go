package terrain

import "math"

// This file and rules.cl hold the same arithmetic, which must never change: a
// seed's map is promised to the bit. Go may fuse a product with a sum unless
// the product is converted first, hence float32(…) around every one.

// A topology says what lies beyond the corners. rules.cl has the same numbers.
type topology int

const (
	bounded topology = iota // nothing: the map has a rim
	wrapped                 // the map again
	endless                 // more land
)

// rules are the parameters, in the form that the arithmetic uses.
type rules struct {
	key          uint64
	topology     topology
	triangleEdge bool
	hasCorners   bool
	corners      [4]float32
	step         float32 // what one unit of a draw is worth at level 0
	decay        float32 // 2^−H, from each level's step to the next one's
	diagonal     float32 // √2^H, from a midpoint's step to a centre's
}

// Draws are whole numbers from −drawLimit to drawLimit − 1.
const drawLimit = 1 << 23

func newRules(c config) rules {
	hurst := 1 - c.roughness
	r := rules{
		key:          spread(c.seed),
		triangleEdge: c.algorithm == TriangleEdge,
		step:         float32(c.amplitude) / drawLimit,
		decay:        float32(1 / powerOfTwo(hurst)),
		diagonal:     float32(math.Sqrt(powerOfTwo(hurst))),
	}
	if c.wrap {
		r.topology = wrapped
	} else if c.tile != nil {
		r.topology = endless
	}
	if r.hasCorners = c.corners != nil; r.hasCorners {
		for i, corner := range c.corners {
			r.corners[i] = settle(float32(corner))
		}
	}
	return r
}

// spread is a step of SplitMix64. It gives neighbouring seeds unrelated keys.
func spread(seed uint64) uint64 {
	z := seed + 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// powerOfTwo returns 2^x for x from 0 to 1, as the product of the roots of 2
// that x's bits select. Square roots are the same everywhere; math.Pow is not.
func powerOfTwo(x float64) float64 {
	power, root := 1.0, 2.0
	for bit := 1.0; bit > 0x1p-48; bit = float64(bit / 2) {
		if x >= bit {
			x, power = x-bit, float64(power*root)
		}
		root = math.Sqrt(root)
	}
	return power
}

// level holds the rules for the points that are new at one level. Their
// coordinates count that level's spacings, modulo 2³².
type level struct {
	firstKey, secondKey  uint32
	wrapMask, rimMask    uint32
	hasRim, triangleEdge bool
	edgeStep, centreStep float32
}

func (r *rules) level(number int) *level {
	l := &level{
		firstKey:     uint32(r.key) + uint32(number)*0x9e3779b9,
		secondKey:    uint32(r.key>>32) + uint32(number)*0x85ebca6b,
		wrapMask:     math.MaxUint32,
		rimMask:      1<<number - 1,
		hasRim:       r.topology == bounded,
		triangleEdge: r.triangleEdge,
		edgeStep:     r.step,
	}
	if r.topology == wrapped {
		l.wrapMask = l.rimMask
	}
	for range number {
		l.edgeStep = float32(l.edgeStep * r.decay)
	}
	l.centreStep = float32(l.edgeStep * r.diagonal)
	return l
}

// draw hashes a position. The first two factors send no two points of a map to
// one number, and the other two are those of the lowbias32 mixer.
func (l *level) draw(x, y uint32) float32 {
	x, y = x&l.wrapMask, y&l.wrapMask
	h := x*0xc13fa9a9 + y*0x91e10da5 + l.firstKey
	h = (h^h>>16^l.secondKey)*0x7feb352d + y
	h = (h ^ h>>15) * 0x846ca68b
	return float32(int32(h) >> 8)
}

// settle rounds a height to a multiple of 2⁻⁸⁸, and changes none above 2⁻³⁸.
// No mean of such heights is denormal, which some devices would flush to zero.
func settle(height float32) float32 { return float32(height+0x1p-64) - 0x1p-64 }

func displace(mean, draw, step float32) float32 { return settle(mean + float32(draw*step)) }

func meanOfFour(a, b, c, d float32) float32 { return float32(((a + b) + (c + d)) * 0.25) }

// edgeMean is the mean for an edge with the ends a and b, which lies between
// the centres before and after it, on the row or column numbered line.
func (l *level) edgeMean(a, b, before, after float32, line uint32) float32 {
	ends := float32((a + b) * 0.5)
	switch {
	case l.triangleEdge:
		return ends
	case !l.hasRim || line&l.rimMask != 0:
		return meanOfFour(a, b, before, after)
	case line != 0:
		after = before
	}
	// Unlike a third of the sum, this is exact when all three are equal.
	return ends + float32((after-ends)*0x1.555556p-2)
}
