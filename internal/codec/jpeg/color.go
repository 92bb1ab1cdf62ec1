package jpeg

// A converter fills a row of pixels from a line of each component. It may be given
// fewer than four lines, and leaves them as they are.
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

// JFIF's matrix is applied to all three colours at once, in lanes of a word. Green
// takes from both chroma planes, so it has 16 bits of fraction below it until they
// are summed. A lane's high byte is 1 for a level from 0 to 255, 0 below and 2 above.
const (
	redLane, blueLane, greenLane = 0, 16, 48
	eachColor                    = 1<<redLane | 1<<blueLane | 1<<greenLane
)

// colorTerms holds what each level of Y, Cb and Cr adds to the lanes.
var colorTerms = func() (terms [3][256]int64) {
	const half = 1 << 15
	for level := range int64(256) {
		chroma := level - 128
		terms[0][level] = (256 + level) * eachColor
		terms[1][level] = (116130*chroma+half)>>16<<blueLane + (half-22554*chroma)<<(greenLane-16)
		terms[2][level] = (91881*chroma+half)>>16<<redLane - 46802*chroma<<(greenLane-16)
	}
	return terms
}()

func fromYCbCr(dst []byte, lines samples) {
	luma, terms := lines[0], &colorTerms
	cb, cr := lines[1][:len(luma)], lines[2][:len(luma)]
	for x, y := range luma {
		rgb := terms[0][y] + terms[1][cb[x]] + terms[2][cr[x]]
		if within := rgb >> 8 & eachColor; within != eachColor {
			rgb = rgb&(within*0xff) | rgb>>9&eachColor*0xff
		}
		pixel := (*[3]byte)(dst[3*x : 3*x+3 : len(dst)])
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

// darken flips bits of each colour, and multiplies it by the light that black lets through.
func darken(dst, black []byte, flip byte) {
	for x, light := range black {
		pixel := dst[3*x : 3*x+3]
		for c, level := range pixel {
			pixel[c] = byte((uint32(level^flip)*uint32(light) + 127) / 255)
		}
	}
}
