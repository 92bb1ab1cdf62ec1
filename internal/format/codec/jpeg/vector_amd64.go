package jpeg

import "golang.org/x/sys/cpu"

// The transforms, the stretching of chroma and the conversion to RGB take most of the codec's
// time, and Go's compiler makes no vector code. So vector_amd64.s has them in AVX2 too, with
// the same bits. Each function here does what it can that way, and says what it has done.

var hasVectors = cpu.X86.HasAVX2

// vectorTables holds the constants of vector_amd64.s. The transforms of dct.go do not
// round, so each is a product with a matrix, whose entries fit 16 bits.
type vectorTables struct {
	inverseDown   [4][8]int16    // the first four samples' rows, with the even frequencies first
	inverseAcross [4][8][2]int16 // by pair of frequencies, then by sample
	forwardAcross [4][8][2]int16 // by pair of samples, then by frequency
	forwardDown   [8][8]int16    // by frequency, then by sample
	laneBits      [2][16]uint16  // each lane's bit in a set of coefficients; the mean has none
	// These are shuffles, in which -1 picks a zero.
	toZigzag [8][128]int8 // from each row of coefficients
	toRows   [8][128]int8 // from each eight coefficients, to rows that are interleaved in the order of inverseDown
	toPixels [2][32]int8  // from 8 reds and 8 greens, and from 8 blues
}

var vectorConstants = func() (t vectorTables) {
	for k := range 8 {
		var samples, frequencies [8]pair
		samples[k], frequencies[k] = 1, 1
		inverse8(&samples, 0)
		forward8(&frequencies)
		for i := range 8 {
			t.inverseAcross[k/2][i][k%2] = int16(samples[i])
			t.forwardAcross[k/2][i][k%2], t.forwardDown[i][k] = int16(frequencies[i]), int16(frequencies[i])
		}
		for i := range t.inverseDown {
			t.inverseDown[i][evenFirst(k)] = int16(samples[i])
		}
		for i := range t.toZigzag[k] {
			t.toZigzag[k][i], t.toRows[k][i] = -1, -1
		}
	}
	for k, place := range zigzag {
		row, column := int(place/8), int(place%8)
		spot := evenFirst(row)/2*16 + column*2 + evenFirst(row)%2
		for i := range 2 {
			t.toZigzag[row][2*k+i], t.toRows[k/8][2*spot+i] = int8(2*column+i), int8(k%8*2+i)
		}
	}
	for lane := range 16 {
		t.laneBits[0][lane], t.laneBits[1][lane] = 1<<lane&^1, 1<<lane
	}
	for i := range 24 {
		t.toPixels[0][i], t.toPixels[1][i] = int8(i%3*8+i/3), -1
		if i%3 == 2 {
			t.toPixels[0][i], t.toPixels[1][i] = -1, int8(i/3)
		}
	}
	return t
}()

// evenFirst returns the place of frequency k in the order 0 2 4 6 1 3 5 7.
func evenFirst(k int) int { return k%2*4 + k/2 }

// safeSum bounds the magnitudes of a block's coefficients together, so that the first pass
// of the inverse transform, which multiplies by 5.55 at most, stays within 16 bits.
const safeSum = 5800 //nolint:unused // vector_amd64.s reads it

// inverseInVectors is inverseDCT, for a block within safeSum.
func inverseInVectors(dst []byte, stride int, b *block, steps *quantizer) (done bool) {
	return hasVectors && inverseAVX2(&dst[:7*stride+8][0], stride, b, steps, &vectorConstants)
}

// forwardInVectors is forwardDCT and [quantized.nonzero].
func forwardInVectors(q *quantized, src []byte, stride int, c *coding) (nonzero uint64, done bool) {
	if !hasVectors {
		return 0, false
	}
	return forwardAVX2(q, &src[:7*stride+8][0], stride, &c.reciprocals, &vectorConstants), true
}

// doubleInVectors is double, for as many samples as it returns.
func doubleInVectors(dst, near, far []byte, roundLeft, roundRight uint64) (done int) {
	done = min(len(dst)/2, len(near)-2, len(far)-2) &^ 15
	if !hasVectors || done <= 0 {
		return 0
	}
	doubleAVX2(&dst[0], &near[0], &far[0], done, uint32(roundLeft), uint32(roundRight))
	return done
}

// colorsInVectors is [colorTerms.apply] with JFIF's terms, for as many pixels as it returns.
func colorsInVectors(pixels [][3]byte, luma, cb, cr []byte) (done int) {
	done = min(len(pixels), len(luma), len(cb), len(cr)) &^ 15
	if !hasVectors || done == 0 {
		return 0
	}
	colorsAVX2(&pixels[0], &luma[0], &cb[0], &cr[0], done, &vectorConstants)
	return done
}

//go:noescape
func inverseAVX2(dst *byte, stride int, b *block, steps *quantizer, t *vectorTables) (done bool)

//go:noescape
func forwardAVX2(q *quantized, src *byte, stride int, reciprocals *[65]uint32, t *vectorTables) (nonzero uint64)

//go:noescape
func doubleAVX2(dst, near, far *byte, count int, roundLeft, roundRight uint32)

//go:noescape
func colorsAVX2(pixels *[3]byte, luma, cb, cr *byte, count int, t *vectorTables)
