package tiff

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// The code words of ITU-T T.6 that are not runs.
const (
	passWord       = "0001"
	horizontalWord = "001"
	endOfBlockWord = "000000000001000000000001"
)

// verticalWords are for a change that lies from 3 pixels left of the one above it to 3 right.
var verticalWords = [...]string{"0000010", "000010", "010", "1", "011", "000011", "0000011"}

// runWords gives, for 0 and for 1, the words for runs of 0 to 63, and then of 64, 128 and so on to 2560.
var runWords = sync.OnceValue(func() [2][]string {
	return [2][]string{strings.Fields(whiteWords + longWords), strings.Fields(blackWords + longWords)}
})

// A wordWriter joins code words, highest bit first.
type wordWriter struct {
	data []byte
	free int // the bits that the last byte has left
}

func (w *wordWriter) word(digits string) {
	for i := range len(digits) {
		if w.free == 0 {
			w.data, w.free = append(w.data, 0), 8
		}
		w.free--
		w.data[len(w.data)-1] |= digits[i] & 1 << w.free
	}
}

func (w *wordWriter) run(value byte, length int) {
	const longest = 2560
	words := runWords()[value]
	for length >= 64 {
		part := min(length, longest) / 64
		w.word(words[63+part])
		length -= 64 * part
	}
	w.word(words[length])
}

// encodeGroup4 codes a picture of zeros and ones as one strip.
func encodeGroup4(ctx context.Context, bits *imageops.Image) ([]byte, error) {
	var w wordWriter
	above := make([]byte, bits.Width)
	for y := 0; y < bits.Height && ctx.Err() == nil; y++ {
		row := codec.Row(bits, y)
		w.row(row, above)
		above = row
	}
	w.word(endOfBlockWord)
	return w.data, ctx.Err()
}

// row codes each change of colour by where it lies from the like change in the row
// above. The names are T.6's: a0 is the pixel reached, a1 and a2 are the next changes
// in this row, and b1 and b2 those above.
func (w *wordWriter) row(row, above []byte) {
	var value byte // of the run that a0 lies in
	for a0, a1 := -1, find(row, 0, 1); a0 < len(row); {
		b1 := 0
		if a0 >= 0 {
			b1 = find(above, a0, value)
		}
		b1 = find(above, b1, value^1)
		switch b2 := find(above, b1, value); {
		case b2 < a1:
			w.word(passWord)
			a0 = b2
			continue
		case max(a1-b1, b1-a1) <= 3:
			w.word(verticalWords[a1-b1+3])
			a0, value = a1, value^1
		default:
			a2 := find(row, a1, value)
			w.word(horizontalWord)
			w.run(value, a1-max(a0, 0))
			w.run(value^1, a2-a1)
			a0 = a2
		}
		a1 = find(row, a0, value^1)
	}
}

// find returns the first pixel from a place on that has the value, or the row's length.
func find(row []byte, from int, value byte) int {
	if i := bytes.IndexByte(row[from:], value); i >= 0 {
		return from + i
	}
	return len(row)
}
