package codec

import (
	"bufio"
	"bytes"
	"context"
	"slices"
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

// SkipToTIFF returns the offset of a TIFF header that lies at most a few bytes on, or else
// this offset. Pillow pads a stack, and tifffile ends one with values to which no field points.
func (s *Source) SkipToTIFF(offset uint64) uint64 {
	const slack = 64
	for at := offset; at <= offset+slack && s.Has(at, 4); at++ {
		if head, _ := s.Bytes(at, 4); slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(head)) {
			return at
		}
	}
	return offset
}
