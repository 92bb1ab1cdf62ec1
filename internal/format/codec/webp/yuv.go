package webp

import "image"

// WebP's planes are BT.601 in studio range: black is 16 and white 235. Go's
// image.YCbCr takes them for JPEG's full range, which dulls every picture. These
// are BT.601's factors times 2¹⁴, and its offsets times 2⁶ with the rounding in
// them, at the precision that gives libwebp's pixels exactly.
const (
	lumaGain                = 19077
	vToRed, redOffset       = 26149, -14234
	uToGreen, vToGreen      = 6419, 13320
	greenOffset             = 8708
	uToBlue, blueOffset     = 33050, -17685
	productShift, fractions = 8, 6
)

// convertRow writes row y as RGB or opaque RGBA. A chroma sample lies amid four
// pixels, so each pixel weighs its four nearest samples 9:3:3:1.
func convertRow(dst []byte, channels int, planes *image.YCbCr, y int) {
	width, height := planes.Rect.Dx(), planes.Rect.Dy()
	near, far := y/2*planes.CStride, farther(y, height)*planes.CStride
	nearU, farU, nearV, farV := planes.Cb[near:], planes.Cb[far:], planes.Cr[near:], planes.Cr[far:]
	for x, stored := range planes.Y[y*planes.YStride:][:width] {
		own, other := x/2, farther(x, width)
		u := blend(nearU[own], nearU[other], farU[own], farU[other])
		v := blend(nearV[own], nearV[other], farV[own], farV[other])
		luma := int(stored) * lumaGain >> productShift
		pixel := dst[x*channels:][:channels]
		pixel[channels-1] = 0xff
		pixel[0] = level(luma + v*vToRed>>productShift + redOffset)
		pixel[1] = level(luma - u*uToGreen>>productShift - v*vToGreen>>productShift + greenOffset)
		pixel[2] = level(luma + u*uToBlue>>productShift + blueOffset)
	}
}

// farther returns the second nearest chroma sample to pixel i of n, or at an edge the nearest.
func farther(i, n int) int { return min(max(i/2+i&1*2-1, 0), (n-1)/2) }

func blend(nearest, beside, above, across uint8) int {
	return (9*int(nearest) + 3*(int(beside)+int(above)) + int(across) + 8) >> 4
}

func level(fixed int) uint8 { return uint8(min(max(fixed>>fractions, 0), 0xff)) }
