package png

import (
	"encoding/binary"
	"sync"
)

// A filter predicts each byte from the same byte of the pixels to the left, above
// and above left (the corner), which are 0 outside the picture. A file stores
// what is left when the prediction is subtracted.
type filter byte

const (
	filterNone    filter = iota
	filterSub            // left
	filterUp             // above
	filterAverage        // the mean of left and above
	filterPaeth          // the neighbour nearest to left + above − corner
)

// apply fills dst with what the filter leaves of row. above is as long as row.
func (f filter) apply(dst, row, above []byte, pixelBytes int) {
	left, rest := row[:len(row)-pixelBytes], row[pixelBytes:]
	switch f {
	case filterNone:
		copy(dst, row)
	case filterSub:
		copy(dst, row[:pixelBytes])
		subtractMean(dst[pixelBytes:], rest, left, left)
	case filterUp:
		subtractMean(dst, row, above, above)
	case filterAverage:
		for i := range pixelBytes {
			dst[i] = row[i] - above[i]/2
		}
		subtractMean(dst[pixelBytes:], rest, left, above[pixelBytes:])
	case filterPaeth:
		for i := range pixelBytes {
			dst[i] = row[i] - above[i]
		}
		subtractPaeth(dst[pixelBytes:], rest, left, above[pixelBytes:], above)
	}
}

// These work on the eight bytes of a word at once. With the top bit of each byte
// set aside, nothing carries into the next.
const topBits = 0x8080808080808080

func addBytes(a, b uint64) uint64      { return (a&^topBits + b&^topBits) ^ (a^b)&topBits }
func subtractBytes(a, b uint64) uint64 { return ((a | topBits) - b&^topBits) ^ (a^^b)&topBits }
func meanBytes(a, b uint64) uint64     { return a&b + (a^b)>>1&^topBits }

func wordAt(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8 : i+8]) }

// subtractMean sets dst to row less the mean of a and b.
func subtractMean(dst, row, a, b []byte) {
	n := len(row)
	dst, row, a, b = dst[:n:n], row[:n:n], a[:n:n], b[:n:n]
	i := 0
	for ; i < n-7; i += 8 {
		binary.LittleEndian.PutUint64(dst[i:i+8:i+8], subtractBytes(wordAt(row, i), meanBytes(wordAt(a, i), wordAt(b, i))))
	}
	for ; i < n; i++ {
		dst[i] = row[i] - mean(a[i], b[i])
	}
}

func subtractPaeth(dst, row, left, above, corner []byte) {
	table := paeth()
	dst, left, above, corner = dst[:len(row)], left[:len(row)], above[:len(row)], corner[:len(row)]
	for i := range row {
		dst[i] = row[i] - table.predict(left[i], above[i], corner[i])
	}
}

// A paethTable holds Paeth's prediction less the corner, which depends only on
// how far left and above are from the corner. One look in it replaces three
// absolute differences and two choices. Neighbours are alike in most pictures, so
// only its middle is read, and that stays in the nearest cache.
type paethTable [511 * paethStride]byte

// paethStride is no power of two, so that the rows' middles fall in different sets of the cache.
const paethStride = 590

func (t *paethTable) predict(left, above, corner byte) byte {
	return corner + t[int(above)*paethStride+(255-int(corner))*(paethStride+1)+int(left)]
}

var paeth = sync.OnceValue(func() *paethTable {
	abs := func(v int) int { return max(v, -v) }
	table := new(paethTable)
	for above := -255; above <= 255; above++ {
		row := table[(above+255)*paethStride:][:511]
		for i := range row {
			left := i - 255
			switch toLeft, toAbove, toCorner := abs(above), abs(left), abs(left+above); {
			case toLeft <= min(toAbove, toCorner):
				row[i] = byte(left)
			case toAbove <= toCorner:
				row[i] = byte(above)
			}
		}
	}
	return table
})
