package jpeg

import "bytes"

// zigzag gives the place, 8*row + column, of each coefficient in the order of the
// file, which goes to and fro along the diagonals from low frequencies to high.
var zigzag = func() (places [64]uint8) {
	k := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i++ {
			row, column := i, diagonal-i
			if diagonal%2 == 0 {
				row, column = column, row
			}
			places[k] = uint8(8*row + column)
			k++
		}
	}
	return places
}()

// standardSteps are the quantisers of T.81's Annex K for luma and chroma, by place.
var standardSteps = [2][64]int{{
	16, 11, 10, 16, 24, 40, 51, 61,
	12, 12, 14, 19, 26, 58, 60, 55,
	14, 13, 16, 24, 40, 57, 69, 56,
	14, 17, 22, 29, 51, 87, 80, 62,
	18, 22, 37, 56, 68, 109, 103, 77,
	24, 35, 55, 64, 81, 104, 113, 92,
	49, 64, 78, 87, 103, 121, 120, 101,
	72, 92, 95, 98, 112, 100, 103, 99,
}, {
	17, 18, 24, 47, 99, 99, 99, 99,
	18, 21, 26, 66, 99, 99, 99, 99,
	24, 26, 56, 99, 99, 99, 99, 99,
	47, 66, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
	99, 99, 99, 99, 99, 99, 99, 99,
}}

// standardHuffman holds the tables of Annex K, by class, for luma and chroma.
var standardHuffman = [2][2]huffmanSpec{
	classDC: {
		{[16]byte{0, 1, 5, 1, 1, 1, 1, 1, 1}, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
		{[16]byte{0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1}, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
	},
	classAC: {
		{[16]byte{0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125}, thenTheRest(
			0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51, 0x61, 0x07, 0x22, 0x71, 0x14,
			0x32, 0x81, 0x91, 0xa1, 0x08, 0x23, 0x42, 0xb1, 0xc1, 0x15, 0x52, 0xd1, 0xf0, 0x24, 0x33, 0x62, 0x72, 0x82)},
		{[16]byte{0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119}, thenTheRest(
			0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61, 0x71, 0x13, 0x22, 0x32,
			0x81, 0x08, 0x14, 0x42, 0x91, 0xa1, 0xb1, 0xc1, 0x09, 0x23, 0x33, 0x52, 0xf0, 0x15, 0x62, 0x72, 0xd1, 0x0a, 0x16,
			0x24, 0x34, 0xe1, 0x25, 0xf1)},
	},
}

// thenTheRest adds, in rising order, every other pair of a run and a size from 1 to 10.
// Those have the codes of 16 bits.
func thenTheRest(symbols ...byte) []byte {
	for i := range byte(16 * 10) {
		if symbol := i/10<<4 | (1 + i%10); bytes.IndexByte(symbols, symbol) < 0 {
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}
