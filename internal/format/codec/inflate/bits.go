package inflate

import (
	"errors"
	"io"
)

// readInput replaces the used-up input, and reports whether there was more.
func (r *Reader) readInput() bool {
	r.inputAt, r.inputEnd = 0, 0
	for r.inputEnd == 0 && r.sourceErr == nil {
		r.inputEnd, r.sourceErr = r.source.Read(r.input[:inputBytes])
	}
	if errors.Is(r.sourceErr, io.EOF) {
		r.sourceErr = io.ErrUnexpectedEOF // reported only if more bits are needed
	}
	return r.inputEnd > 0
}

// fill brings bitCount up to n, and reports whether the source had that many.
func (r *Reader) fill(n uint) bool {
	for r.bitCount < n {
		if r.inputAt == r.inputEnd && !r.readInput() {
			return false
		}
		r.bits |= uint64(r.input[r.inputAt]) << r.bitCount
		r.inputAt++
		r.bitCount += 8
	}
	return true
}

func (r *Reader) drop(n uint) {
	r.bits >>= n
	r.bitCount -= n
}

// take returns the number in the next n bits.
func (r *Reader) take(n uint) (int, error) {
	if !r.fill(n) {
		return 0, r.sourceErr
	}
	value := int(r.bits & (1<<n - 1))
	r.drop(n)
	return value, nil
}

// takeInSpan returns the length or distance that the next bits pick from a span.
func (r *Reader) takeInSpan(s span) (int, error) {
	extra, err := r.take(s.extraBits)
	return s.base + extra, err
}

// takeSymbol returns the symbol whose code comes next.
func (r *Reader) takeSymbol(c *code) (int, error) {
	whole := r.fill(maxCodeBits)
	symbol, length := c.find(r.bits)
	switch {
	case length <= r.bitCount && length <= maxCodeBits:
		r.drop(length)
		return symbol, nil
	case whole:
		return 0, corrupt("a code stands for no symbol")
	default:
		return 0, r.sourceErr
	}
}
