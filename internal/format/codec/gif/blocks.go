package gif

import (
	"bufio"
	"context"
	"io"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
)

// A cursor reads a file from front to back. Once the file has ended, it gives zeros.
type cursor struct {
	r      *bufio.Reader
	offset uint64
	ended  bool
	buffer [3 * 256]byte
}

func newCursor(ctx context.Context, source *codec.Source, offset uint64) *cursor {
	return &cursor{r: bufio.NewReader(source.Section(ctx, offset, math.MaxInt64-offset)), offset: offset}
}

// next returns n bytes, which are good until the next call.
func (c *cursor) next(n int) []byte {
	if _, err := io.ReadFull(c.r, c.buffer[:n]); err != nil {
		c.ended = true
		clear(c.buffer[:n])
	}
	c.offset += uint64(n)
	return c.buffer[:n]
}

// block returns one of a series of blocks that each begin with their length. An empty one is the last.
func (c *cursor) block() []byte { return c.next(int(c.next(1)[0])) }

// skipBlocks passes over a series, and returns the length of its data.
func (c *cursor) skipBlocks() (total uint64) {
	for block := c.block(); len(block) > 0; block = c.block() {
		total += uint64(len(block))
	}
	return total
}

// colorTable reads the table that flags announce, if they announce one.
func (c *cursor) colorTable(flags byte) []byte {
	if flags&0x80 == 0 {
		return nil
	}
	return append([]byte(nil), c.next(3*(2<<(flags&7)))...)
}

// A series reads the data of a series of blocks as one stream.
type series struct {
	cursor *cursor
	left   []byte
}

// ReadByte is what the LZW decoder calls.
func (s *series) ReadByte() (byte, error) {
	if len(s.left) == 0 {
		if s.left = s.cursor.block(); len(s.left) == 0 || s.cursor.ended {
			return 0, io.EOF
		}
	}
	b := s.left[0]
	s.left = s.left[1:]
	return b, nil
}

func (s *series) Read(p []byte) (n int, err error) {
	for n = range p {
		if p[n], err = s.ReadByte(); err != nil {
			return n, err
		}
	}
	return len(p), nil
}
