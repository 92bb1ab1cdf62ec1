package jpeg

// The transforms of eight points follow Loeffler, Ligtenberg and Moschytz (1989),
// in integers with 13 bits of fraction. They only add, and multiply by constants,
// so one 64-bit word can carry two transforms, as low + high<<32.
type pair = int64

const (
	both         pair = 1<<32 | 1
	fractionBits      = 13
	// keptBits of the fraction are kept between the pass down and the pass across.
	keptBits = 2
)

// rotate is the plane rotation that links frequencies 2 and 6. It is its own transpose.
func rotate(a, b pair) (pair, pair) {
	shared := (a + b) * 4433
	return shared + a*6270, shared - b*15137
}

// mixOdd links the odd frequencies to the differences of mirrored samples, both
// ways, since its matrix is symmetric. It takes 9 products in place of 16.
func mixOdd(a, b, c, d pair) (pair, pair, pair, pair) {
	shared := (a + b + c + d) * 9633
	ac, bd := shared-(a+c)*3196, shared-(b+d)*16069
	ad, bc := (a+d)*-7373, (b+c)*-20995
	return a*12299 + ad + ac, b*25172 + bc + bd, c*16819 + bc + ac, d*2446 + ad + bd
}

// betweenPasses is added to the results of a first pass. It rounds them, and
// keeps the low lane from being negative, when it would borrow from the high.
const betweenPasses = both<<(fractionBits-keptBits-1) + 1<<31

// transpose takes two results of a first pass, drops most of their fraction, and
// returns their low lanes as a pair and their high lanes as another.
func transpose(a, b pair) (lows, highs pair) {
	const drop = fractionBits - keptBits
	return pair(uint32(a)>>drop) + pair(uint32(b)>>drop)<<32 - both<<(31-drop), a>>(32+drop) + b>>(32+drop)<<32
}
