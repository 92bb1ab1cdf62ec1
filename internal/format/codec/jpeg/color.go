package jpeg

import (
	"unsafe"

	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// A converter fills a row of pixels from a line of each component.
type converter func(dst []byte, lines samples)

// interleave makes each component a channel.
func interleave(dst []byte, lines samples) {
	channels := len(dst) / len(lines[0])
	if channels == 1 {
		copy(dst, lines[0])
		return
	}
	for c, line := range lines[:channels] {
		for x, sample := range line {
			dst[x*channels+c] = sample
		}
	}
}

// JFIF's matrix is applied to all three colours at once, in 16-bit lanes of a word.
// Green takes from both chroma planes, so its fraction has the lane below it.
const (
	redLane, blueLane, greenLane = 0, 16, 48
	eachColor                    = 1<<redLane | 1<<blueLane | 1<<greenLane
)

// colorTerms holds what each level of Y, Cb and Cr adds to the lanes.
type colorTerms [3][256]uint64

var jfifTerms = func() (terms colorTerms) {
	const half = 1 << 15
	for level := range int64(256) {
		chroma := level - 128
		terms[0][level] = uint64(level * eachColor)
		terms[1][level] = uint64((116130*chroma+half)>>16<<blueLane + (half-22554*chroma)<<(greenLane-16))
		terms[2][level] = uint64((91881*chroma+half)>>16<<redLane - 46802*chroma<<(greenLane-16))
	}
	return terms
}()

func fromYCbCr(dst []byte, lines samples) {
	// As an array for each pixel, dst needs no bounds check in the loop.
	pixels := unsafe.Slice((*[3]byte)(dst), len(dst)/3)
	done := colorsInVectors(pixels, lines[0], lines[1], lines[2])
	jfifTerms.apply(pixels[done:], lines[0][done:], lines[1][done:], lines[2][done:])
}

// apply is kept apart so that the terms' address stays in a register.
//
//go:noinline
func (terms *colorTerms) apply(pixels [][3]byte, luma, cb, cr []byte) {
	luma, cb, cr = luma[:len(pixels)], cb[:len(pixels)], cr[:len(pixels)]
	for x := range pixels {
		rgb := terms[0][luma[x]] + terms[1][cb[x]] + terms[2][cr[x]]
		if rgb&(0xff00*eachColor) != 0 {
			// With 256 added, a lane's high byte is 0 below the levels, 1 within and 2 above.
			rgb += 256 * eachColor
			rgb = rgb&(rgb>>8&eachColor*0xff) | rgb>>9&eachColor*0xff
		}
		pixel := &pixels[x]
		pixel[0], pixel[1], pixel[2] = byte(rgb>>redLane), byte(rgb>>greenLane), byte(rgb>>blueLane)
	}
}

// fromCMYK takes 255 for no ink, as Adobe's programs write it and others have followed.
func fromCMYK(dst []byte, lines samples) {
	interleave(dst, lines)
	darken(dst, lines[3], 0)
}

// fromYCCK is for files whose inks were inverted once more, and then coded as YCbCr.
func fromYCCK(dst []byte, lines samples) {
	fromYCbCr(dst, lines)
	darken(dst, lines[3], 0xff)
}

// throughPress stands for fromYCCK or fromCMYK in a file that has a profile.
func throughPress(press *profile.Press, ycck bool) converter {
	colors, flip := interleave, byte(0xff)
	if ycck {
		colors, flip = fromYCbCr, 0
	}
	return func(dst []byte, lines samples) {
		colors(dst, lines)
		for x, light := range lines[3] {
			pixel := dst[3*x : 3*x+3]
			inks := [4]byte{pixel[0] ^ flip, pixel[1] ^ flip, pixel[2] ^ flip, ^light}
			profile.Convert(press, pixel, inks[:])
		}
	}
}

// darken flips bits of each colour, and multiplies it by the light that black lets through.
func darken(dst, black []byte, flip byte) {
	for x, light := range black {
		pixel := dst[3*x : 3*x+3]
		for c, level := range pixel {
			pixel[c] = byte((uint32(level^flip)*uint32(light) + 127) / 255)
		}
	}
}
