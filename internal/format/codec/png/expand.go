package png

import (
	"encoding/binary"

	"github.com/clkit-go/clkit/imageops"
)

// expander returns a function that turns stored pixels, which lie at the start
// of row, into the image's pixels, which fill it. Pixels only grow, so it works
// from the right and overwrites nothing that it has yet to read.
func (f *file) expander() func(row []byte) {
	expand := func([]byte) {}
	switch {
	case f.colorType == typePalette || f.bits < 8 || f.bits == 8 && f.colorType == typeGrey && f.transparency != nil:
		colors := f.colors()
		expand = func(row []byte) { lookUp(row, colors, f.bits, f.Shape.Channels) }
	case f.transparency != nil:
		key := f.transparency
		if f.bits == 8 {
			key = []byte{key[1], key[3], key[5]}
		}
		expand = func(row []byte) { addAlpha(row, key, f.bits/8) }
	}
	if f.Shape.Depth == imageops.Uint8 {
		return expand
	}
	return func(row []byte) {
		expand(row)
		swapBigEndian(row)
	}
}

// colors returns the pixel for each value of a file's only sample.
func (f *file) colors() *[256][4]byte {
	colors := new([256][4]byte)
	top := 1<<f.bits - 1
	for i := range top + 1 {
		if f.colorType == typeGrey {
			colors[i] = [4]byte{byte(i * 255 / top), 255}
			if f.transparency != nil && int(f.transparency[1])&top == i {
				colors[i][1] = 0
			}
			continue
		}
		colors[i][3] = 255 // an index past the palette is opaque black, as in libpng
		if 3*i < len(f.palette) {
			copy(colors[i][:3], f.palette[3*i:])
			if i < len(f.transparency) {
				colors[i][3] = f.transparency[i]
			}
		}
	}
	return colors
}

// lookUp expands samples of up to 8 bits to their colours.
func lookUp(row []byte, colors *[256][4]byte, bits, channels int) {
	width := len(row) / channels
	if bits < 8 {
		mask := byte(1<<bits - 1)
		for x := width - 1; x >= 0; x-- {
			at := uint(x * bits)
			row[x] = row[at/8] >> ((8 - uint(bits) - at) % 8) & mask
		}
	}
	switch channels {
	case 1:
		for x, index := range row {
			row[x] = colors[index][0]
		}
	case 2:
		for x := width - 1; x >= 0; x-- {
			*(*[2]byte)(row[2*x : 2*x+2]) = [2]byte(colors[row[x]][:])
		}
	case 3:
		for x := width - 1; x >= 0; x-- {
			*(*[3]byte)(row[3*x : 3*x+3]) = [3]byte(colors[row[x]][:])
		}
	default:
		for x := width - 1; x >= 0; x-- {
			*(*[4]byte)(row[4*x : 4*x+4]) = colors[row[x]]
		}
	}
}

// addAlpha gives each pixel one more sample: 0 if its colour is the key, and otherwise opaque.
func addAlpha(row, key []byte, sampleBytes int) {
	from, to := len(key), len(key)+sampleBytes
	for x := len(row)/to - 1; x >= 0; x-- {
		stored, pixel := row[x*from:][:from], row[x*to:][:to]
		alpha := byte(0xff)
		if string(stored) == string(key) {
			alpha = 0
		}
		copy(pixel, stored)
		pixel[from], pixel[to-1] = alpha, alpha
	}
}

// swapBigEndian turns big-endian 16-bit samples into the machine's order, or back.
func swapBigEndian(samples []byte) {
	const low = 0x00ff00ff00ff00ff
	for ; len(samples) > 8; samples = samples[8:] {
		word := binary.LittleEndian.Uint64(samples)
		if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
			binary.LittleEndian.PutUint64(samples, word&low<<8|word>>8&low)
		}
	}
	for ; len(samples) >= 2; samples = samples[2:] {
		binary.NativeEndian.PutUint16(samples, binary.BigEndian.Uint16(samples))
	}
}
