package codec

import (
	"bufio"
	"bytes"
	"context"
)

// maxPadding keeps an endless stream of zeros from being read for ever.
const maxPadding = 16 << 20

// SkipPadding returns the first offset, from this one on, at which a picture could
// begin. Cameras pad their frames with zeros or with JPEG's fill byte, and PNM has
// white space and comments.
func (s *Source) SkipPadding(offset uint64) uint64 {
	if !s.Has(offset, 1) {
		return offset
	}
	r := bufio.NewReader(s.Section(context.Background(), offset, maxPadding))
	for comment := false; ; offset++ {
		next, _ := r.Peek(2)
		switch {
		case len(next) < 2:
			return offset
		case comment || next[0] == '#':
			comment = next[0] != '\n' && next[0] != '\r'
		case bytes.IndexByte([]byte("\x00 \t\n\v\f\r\xff"), next[0]) < 0, next[0] == 0xff && next[1] == 0xd8:
			return offset
		}
		_, _ = r.Discard(1) // it is in the buffer
	}
}
