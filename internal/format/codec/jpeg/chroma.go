package jpeg

import "encoding/binary"

// Sums of samples are formed four at a time, in the 16-bit lanes of a word.
const (
	eachLane = 0x0001_0001_0001_0001
	lowBytes = 0xff * eachLane
)

// interpolated reports whether the component is stretched smoothly. Where it has
// half the samples, each lies between two pixels, so a pixel takes ¾ of the nearer
// and ¼ of the farther. Otherwise they are repeated. The choice is libjpeg's.
func (c *component) interpolated() bool {
	return c.stretchX == 1 && c.stretchY == 2 || c.stretchX == 2 && c.stretchY <= 2 && c.width > 2
}

// stretch returns a sample for each pixel of row y, in dst if need be. The lines
// begin with their spare sample. Halves round up and down by turns, which leaves
// the mean as it is.
func (c *component) stretch(dst, near, far []byte, y int) []byte {
	switch smooth := c.interpolated(); {
	case smooth && c.stretchX == 1:
		blendLines(dst, near[1:], far[1:], uint64(1+y%2)*eachLane)
	case smooth && c.stretchY == 1:
		double(dst, near, near, 4*eachLane, 8*eachLane)
	case smooth:
		double(dst, near, far, 8*eachLane, 7*eachLane)
	case c.stretchX == 1:
		return near[1:]
	default:
		for x, sample := range near[1:][:c.width] {
			for i := range c.stretchX {
				dst[x*c.stretchX+i] = sample
			}
		}
	}
	return dst
}

// weigh returns 3×near + far for the even and the odd ones of eight samples.
func weigh(near, far []byte) (even, odd uint64) {
	a, b := binary.LittleEndian.Uint64(near), binary.LittleEndian.Uint64(far)
	return 3*(a&lowBytes) + b&lowBytes, 3*(a>>8&lowBytes) + b>>8&lowBytes
}

func blendLines(dst, near, far []byte, rounding uint64) {
	for x := 0; x < len(dst); x += 8 {
		even, odd := weigh(near[x:x+8], far[x:x+8])
		binary.LittleEndian.PutUint64(dst[x:x+8], (even+rounding)>>2&lowBytes|(odd+rounding)<<6&^lowBytes)
	}
}

// double makes sixteen pixels from every eight samples of two lines.
func double(dst, near, far []byte, roundLeft, roundRight uint64) {
	done := doubleInVectors(dst, near, far, roundLeft, roundRight)
	dst, near, far = dst[2*done:], near[done:], far[done:]
	pixelPairs := func(before, here, after uint64) uint64 {
		return (3*here+before+roundLeft)>>4&lowBytes | (3*here+after+roundRight)<<4&^lowBytes
	}
	for ; len(dst) >= 16 && len(near) >= 16 && len(far) >= 16; dst, near, far = dst[16:], near[8:], far[8:] {
		before, even := weigh(near, far)
		odd, after := weigh(near[2:], far[2:])
		a, b := pixelPairs(before, even, odd), pixelPairs(even, odd, after)
		// The lanes of a and b take turns in the output.
		const evenLanes = 0x0000_ffff_0000_ffff
		first, second := a&evenLanes|b&evenLanes<<16, a>>16&evenLanes|b&^evenLanes
		binary.LittleEndian.PutUint32(dst, uint32(first))
		binary.LittleEndian.PutUint32(dst[4:], uint32(second))
		binary.LittleEndian.PutUint32(dst[8:], uint32(first>>32))
		binary.LittleEndian.PutUint32(dst[12:], uint32(second>>32))
	}
}
