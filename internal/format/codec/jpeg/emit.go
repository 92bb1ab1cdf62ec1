package jpeg

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A codebook gives the code of each symbol, with room below it for the symbol's value.
type codebook [256]code

func newCodebook(spec *huffmanSpec) (book codebook) {
	for symbol, c := range spec.codes() {
		book[symbol] = code{c.bits << (symbol & 15), c.length + uint32(symbol&15)}
	}
	return book
}

// valueCodes has the bits of each value, times 16, plus their number. It is indexed by the value's
// low 12 bits, which are all that a coefficient or the difference of two means has.
var valueCodes = func() (codes [1 << 12]uint16) {
	for size := 1; size < 12; size++ {
		for v := 1 << (size - 1); v < 1<<size; v++ {
			codes[v], codes[len(codes)-v] = uint16(v<<4|size), uint16((1<<size-1-v)<<4|size)
		}
	}
	return codes
}()

// token returns the bits of a value, after a run of fewer than 16 zeros.
func (book *codebook) token(run int, value int32) code {
	coded := uint32(valueCodes[value&int32(len(valueCodes)-1)])
	c := book[uint8(run<<4)+uint8(coded&15)]
	return code{c.bits | coded>>4, c.length}
}

// A tail is the end of a string of bits. It is small enough to live in registers.
type tail struct {
	recent uint64 // the last bits, at the low end
	length uint   // of the string
}

// put adds a code to the string in data. It stores a whole word each time, from
// the unfinished byte on, which costs less than to test whether one is full.
func (t tail) put(data *[bufferSize + 8]byte, c code) tail {
	at, pending := t.length>>3%bufferSize, t.length&7+uint(c.length)
	t.recent = t.recent<<(c.length&63) | uint64(c.bits)
	binary.BigEndian.PutUint64(data[at:at+8], t.recent<<(-pending&63))
	return tail{t.recent, t.length + uint(c.length)}
}

// A bitWriter gathers coded blocks, and adds them to coded a piece at a time.
type bitWriter struct {
	tail
	coded []byte
	data  [bufferSize + 8]byte
}

// putBlock codes a block, given the mean of its component's last one.
func (w *bitWriter) putBlock(q *quantized, nonzero uint64, lastMean int32, dc, ac *codebook) {
	if w.length > 8*(bufferSize-maxBlockBytes) {
		w.flush()
	}
	t, last := w.put(&w.data, dc.token(0, q.at(0)-lastMean)), 0
	for set := nonzero &^ 1; set != 0; set &= set - 1 {
		k := bits.TrailingZeros64(set)
		run := k - last - 1
		for ; run >= 16; run -= 16 {
			t = t.put(&w.data, ac[symbolSixteenZeros])
		}
		t, last = t.put(&w.data, ac.token(run, q.at(k))), k
	}
	if last < 63 {
		t = t.put(&w.data, ac[symbolEndOfBlock])
	}
	w.tail = t
}

// flush moves the whole bytes to coded, with a zero after each 0xff, lest it be taken for a marker.
func (w *bitWriter) flush() {
	w.coded = slices.Grow(w.coded, bufferSize)
	for piece := range bytes.SplitAfterSeq(w.data[:w.length/8], []byte{0xff}) {
		if w.coded = append(w.coded, piece...); len(piece) > 0 && piece[len(piece)-1] == 0xff {
			w.coded = append(w.coded, 0)
		}
	}
	w.length %= 8
}

// finish rounds the last byte off with ones, and adds a marker.
func (w *bitWriter) finish(marker byte) {
	if missing := uint32(-w.length & 7); missing > 0 {
		w.tail = w.put(&w.data, code{1<<missing - 1, missing})
	}
	w.flush()
	w.coded = append(w.coded, 0xff, marker)
}
