package codectest

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/imageops"
)

// BlackAndWhiteVP8 is the lossy WebP data that cwebp -q 100 makes of 32×16
// pixels, black on the left and white on the right.
const BlackAndWhiteVP8 = "\x50\x01\x00\x9d\x01\x2a\x20\x00\x10\x00\x00\x00\x00\x25\xa4\x00\x03\xd9\x40\x00\xfe\xff\xdf\x6f" +
	"\x11\xff\xfe\xf8\x32\x00\x00\x00"

// Chunk returns a RIFF chunk.
func Chunk(name string, data ...[]byte) []byte {
	joined := slices.Concat(data...)
	return slices.Concat(binary.LittleEndian.AppendUint32([]byte(name), uint32(len(joined))), joined, make([]byte, len(joined)%2))
}

// WebP returns a file of these chunks.
func WebP(chunks ...[]byte) []byte { return Chunk("RIFF", []byte("WEBP"), slices.Concat(chunks...)) }

// Canvas returns the chunk that opens an extended WebP file.
func Canvas(flags byte, width, height int) []byte {
	w, h := width-1, height-1
	return Chunk("VP8X", []byte{flags, 0, 0, 0, byte(w), byte(w >> 8), byte(w >> 16), byte(h), byte(h >> 8), byte(h >> 16)})
}

// Lossless returns a VP8L chunk of an 8-bit RGB or RGBA image, in which each sample is its own code.
func Lossless(img *imageops.Image) []byte {
	var data []byte
	written := 0
	put := func(value, count int) {
		for bit := range count {
			if written%8 == 0 {
				data = append(data, 0)
			}
			data[written/8] |= byte(value>>bit&1) << (written % 8)
			written++
		}
	}
	put(0x2f, 8)
	put(img.Width-1, 14)
	put(img.Height-1, 14)
	put(img.Channels-3, 4)                              // alpha, and version 0
	put(0, 3)                                           // no transform, no cache, one group of codes
	for _, symbols := range []int{280, 256, 256, 256} { // green has 24 more, for copies
		put((12-4)<<1, 5)   // 12 lengths describe the code for lengths,
		put(1<<(3*2), 3*11) // in which 0, the third,
		put(1, 3+1)         // and 8, the last, take a bit each
		for symbol := range symbols {
			put(1-symbol/256, 1)
		}
	}
	put(1, 4) // a code of one distance, never used
	for pixel := range slices.Chunk(img.Pix, img.Channels) {
		rgba := append(pixel, 0xff)
		for _, c := range []int{1, 0, 2, 3} {
			put(int(bits.Reverse8(rgba[c])), 8)
		}
	}
	return Chunk("VP8L", data)
}
