// Package pixel holds the integer arithmetic that brings stored pixels into the
// form of an image. It imports nothing, so imageops and the codecs can share it.
package pixel

// Narrow returns the 8-bit level nearest to the 16-bit level v.
func Narrow(v uint16) uint8 { return uint8((uint32(v) + 0x80) / 0x101) }

// Unpremultiply divides the colours of each pixel by its last channel, alpha,
// and rounds to nearest. Pixels whose alpha is 0 stay as they are.
func Unpremultiply[T uint8 | uint16](samples []T, channels int) {
	top := uint32(^T(0))
	for ; len(samples) >= channels; samples = samples[channels:] {
		alpha := uint32(samples[channels-1])
		if alpha == top || alpha == 0 {
			continue
		}
		for c, v := range samples[:channels-1] {
			samples[c] = T(min((uint32(v)*top+alpha/2)/alpha, top))
		}
	}
}
