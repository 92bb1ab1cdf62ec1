// Package inflate decompresses deflate streams (RFC 1951).
//
// Inflating is the one part of reading a PNG file that cannot be shared among
// cores, so this decoder is built for speed. Nearly all of a stream goes through
// one loop, in fast.go, which has whole words of input and room to spare in the
// output, and which knows only the codes that one look in a table resolves. All
// else (long codes, the ends of blocks and of the input, every error) is left
// to the plain code in this file, a symbol at a time.
package inflate

import (
	"errors"
	"fmt"
	"io"
)

// ErrCorrupt is wrapped by the error for a stream that breaks deflate's rules.
var ErrCorrupt = errors.New("invalid deflate data")

func corrupt(cause string) error { return fmt.Errorf("%w: %s", ErrCorrupt, cause) }

const (
	historyBytes = 32 << 10 // as far back as a match can reach
	// Both buffers are a power of two long, plus a margin. A mask or a narrow
	// index then proves to the compiler that a word lies inside them.
	inputBytes  = 1 << 16
	outputBytes = 1 << 18
	margin      = 16
	// outputLimit leaves room for the most that one turn of the fast loop writes.
	outputLimit = outputBytes - 512
)

// The places in a stream at which decoding can pause.
type place int

const (
	beforeBlock place = iota
	inStoredBlock
	inCodedBlock
)

// A Reader inflates one stream after another. It is large, and meant to be reused.
type Reader struct {
	source    io.Reader
	sourceErr error // why the source has no more
	err       error // why the stream has no more

	bits     uint64 // the stream's next bits, the first of them lowest
	bitCount uint   // how many of those have been taken from input

	inputAt, inputEnd   int // input[inputAt:inputEnd] is still to be decoded
	outputAt, outputEnd int // output[outputAt:outputEnd] is still to be read

	place       place
	lastBlock   bool
	fixedCodes  bool // whether the tables hold the fixed codes
	storedBytes int  // left in a stored block

	symbols, distances code
	symbolTable        [1 << symbolTableBits]uint32
	distanceTable      [1 << distanceTableBits]distanceEntry

	input  [inputBytes + margin]byte
	output [outputBytes + margin]byte
}

// Reset starts on the stream in source. The Reader reads past the stream's end: see [Reader.Rest].
func (r *Reader) Reset(source io.Reader) {
	r.source, r.sourceErr, r.err = source, nil, nil
	r.bits, r.bitCount = 0, 0
	r.inputAt, r.inputEnd, r.outputAt, r.outputEnd = 0, 0, 0, 0
	r.place, r.lastBlock = beforeBlock, false
}

// Read implements [io.Reader]. A stream that stops short gives [io.ErrUnexpectedEOF].
func (r *Reader) Read(p []byte) (int, error) {
	for r.outputAt == r.outputEnd {
		if r.err != nil {
			return 0, r.err
		}
		if r.outputEnd >= outputLimit {
			r.outputEnd = copy(r.output[:], r.output[r.outputEnd-historyBytes:r.outputEnd])
			r.outputAt = r.outputEnd
		}
		for r.err == nil && r.outputEnd < outputLimit {
			r.err = r.advance()
		}
	}
	n := copy(p, r.output[r.outputAt:r.outputEnd])
	r.outputAt += n
	return n, nil
}

// Rest fills p with the bytes that follow the stream, once Read has returned [io.EOF].
func (r *Reader) Rest(p []byte) error {
	r.drop(r.bitCount % 8)
	for i := range p {
		value, err := r.take(8)
		if err != nil {
			return err
		}
		p[i] = byte(value)
	}
	return nil
}

// advance decodes a little more of the stream, at least.
func (r *Reader) advance() error {
	switch {
	case r.place == inCodedBlock:
		r.decodeFast()
		if r.outputEnd >= outputLimit {
			return nil
		}
		return r.decodeSymbol()
	case r.place == inStoredBlock:
		return r.copyStored()
	case r.lastBlock:
		return io.EOF
	default:
		return r.readBlockHeader()
	}
}

// decodeSymbol decodes any one literal, match or end of a block.
func (r *Reader) decodeSymbol() error {
	symbol, err := r.takeSymbol(&r.symbols)
	switch {
	case err != nil:
		return err
	case symbol < endOfBlock:
		r.output[r.outputEnd] = byte(symbol)
		r.outputEnd++
		return nil
	case symbol == endOfBlock:
		r.place = beforeBlock
		return nil
	case symbol >= symbolCount:
		return corrupt("a length has a reserved code")
	}
	length, err := r.takeInSpan(lengthSpan(symbol))
	if err != nil {
		return err
	}
	return r.decodeMatch(length)
}

func (r *Reader) decodeMatch(length int) error {
	symbol, err := r.takeSymbol(&r.distances)
	if err != nil {
		return err
	}
	if symbol >= distanceCount {
		return corrupt("a distance has a reserved code")
	}
	distance, err := r.takeInSpan(distanceSpan(symbol))
	if err != nil {
		return err
	}
	if distance > r.outputEnd {
		return corrupt("a match reaches back before the start")
	}
	// Where the match overlaps itself, each copy doubles what the next can take.
	for from, end := r.outputEnd-distance, r.outputEnd+length; r.outputEnd < end; {
		r.outputEnd += copy(r.output[r.outputEnd:end], r.output[from:r.outputEnd])
	}
	return nil
}

func (r *Reader) copyStored() error {
	switch {
	case r.storedBytes == 0:
		r.place = beforeBlock
	case r.bitCount > 0:
		r.output[r.outputEnd] = byte(r.bits)
		r.drop(8)
		r.outputEnd++
		r.storedBytes--
	case r.inputAt < r.inputEnd || r.readInput():
		r.bits = 0 // it may have looked ahead at the bytes that are passed over here
		n := copy(r.output[r.outputEnd:outputLimit], r.input[r.inputAt:min(r.inputEnd, r.inputAt+r.storedBytes)])
		r.inputAt += n
		r.outputEnd += n
		r.storedBytes -= n
	default:
		return r.sourceErr
	}
	return nil
}
