package jpeg

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
)

const (
	bufferSize = 8 << 10
	// maxBlockBytes is more than 64 tokens of 31 bits take, with a window after them.
	maxBlockBytes = 288
)

// A bitReader holds the coded data up to the next marker, a piece at a time and
// without the zero that follows each 0xff in the file. With those gone, and with
// a whole block always in the buffer, reading bits takes no test at all. Reading
// past the end gives stale bits, which check finds out afterwards.
type bitReader struct {
	position uint // in data, in bits, as are the next two
	refillAt uint
	end      uint
	stopped  bool  // at a marker or at the end of the file
	marker   byte  // 0 at the end of the file
	fault    error // what is wrong with the bits read so far
	input    *bufio.Reader
	data     [bufferSize + 8]byte
}

// window returns the bits from a position on, the first at the top. 57 of them are valid.
func (r *bitReader) window(position uint) uint64 {
	at := position >> 3 % bufferSize
	return binary.BigEndian.Uint64(r.data[at:at+8]) << (position & 7)
}

// take reads a number of up to 16 bits.
func (r *bitReader) take(n uint) uint {
	bits := r.window(r.position) >> 48 >> (16 - n)
	r.position += n
	return uint(bits)
}

// token reads one token.
func (r *bitReader) token(table *huffmanTable) token {
	t := table.lookup(r.window(r.position))
	if t.length() == 0 {
		t = r.search(table, r.position)
	}
	r.position += t.length()
	return t
}

var errBadCode = codec.Corrupt("the JPEG data has a code that its Huffman table lacks")

// search decodes a long token. For a bad one, it notes the fault and ends the block.
func (r *bitReader) search(table *huffmanTable, position uint) token {
	t, ok := table.search(r.window(position))
	if !ok {
		r.fail(errBadCode, position+16)
		return newToken(symbolEndOfBlock, 16, 0)
	}
	return t
}

// fail notes a fault in the bits before a position, unless the data has run out by then.
func (r *bitReader) fail(err error, position uint) {
	if r.fault == nil && position <= r.end {
		r.fault = err
	}
}

// beginBlock makes sure that the buffer holds the next block.
func (r *bitReader) beginBlock() {
	if r.position >= r.refillAt {
		r.refill()
	}
}

func (r *bitReader) refill() {
	done := (max(r.position, 1) - 1) &^ 7 // finish looks back at the last byte read
	data := append(r.data[:0:bufferSize], r.data[done/8:r.end/8]...)
	for !r.stopped && len(data) < bufferSize {
		data = r.unstuff(data)
	}
	r.position, r.end = r.position-done, 8*uint(len(data))
	r.refillAt = r.end - 8*maxBlockBytes
	if r.stopped {
		r.refillAt = math.MaxUint
	}
}

// unstuff adds input to data, as far as the next 0xff and as far as there is room.
func (r *bitReader) unstuff(data []byte) []byte {
	raw, err := r.input.Peek(min(max(r.input.Buffered(), 1), cap(data)-len(data)))
	n := bytes.IndexByte(raw, 0xff)
	if n < 0 {
		r.stopped = err != nil
		data = append(data, raw...)
		_, _ = r.input.Discard(len(raw))
		return data
	}
	data = append(data, raw[:n+1]...)
	_, _ = r.input.Discard(n + 1)
	if r.marker, _, err = markerAfter(r.input); r.marker != 0 || err != nil {
		r.stopped = true
		return data[:len(data)-1]
	}
	return data
}

// check returns what was wrong with the bits read so far.
func (r *bitReader) check() error {
	switch {
	case r.fault != nil || r.position <= r.end:
		return r.fault
	case r.marker == 0:
		return codec.ErrTruncated
	default:
		return codec.Corrupt("the JPEG data is truncated or damaged: it ends before its last block")
	}
}

// finish follows the last block before a marker. It returns that marker, or 0 at
// the end of the file, and gets ready for the data after it.
//
// Cameras leave spare bytes here, but so does a decoder that damage has put out of
// step, or that has read on into the zeros of a half-written file. The bits that
// round the last byte off tell them apart: an encoder writes ones, or rarely zeros.
func (r *bitReader) finish() (marker byte, err error) {
	last, rounding := r.data[(r.position-1)/8%bufferSize], byte(1)<<(-r.position&7)-1
	hasSpare := r.end-r.position >= 8
	for !r.stopped {
		r.position = r.end
		r.refill()
	}
	ones, zeros := last&rounding == rounding && last != 0, last&rounding == 0 && r.marker != 0
	switch {
	case hasSpare && !ones && r.marker == 0:
		return 0, codec.ErrTruncated
	case hasSpare && !ones && !zeros:
		return 0, codec.Corrupt("the JPEG data is damaged: it goes on past its last block")
	}
	marker = r.marker
	r.position, r.refillAt, r.end, r.stopped, r.marker = 0, 0, 0, false, 0
	return marker, nil
}
