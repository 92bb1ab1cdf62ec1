package png

import (
	"bytes"

	"github.com/klauspost/compress/flate"
)

// The levels of deflate.
const (
	// literalLevel is Huffman codes alone.
	literalLevel = flate.HuffmanOnly
	// trialLevel is the quickest search for repeats, to see whether there are any.
	trialLevel = 1
	// matchingLevel is for data that repeats itself.
	matchingLevel = 6
	// thoroughLevel is slow where it finds little, but on data that is almost all
	// repeats it leaps from one long match to the next.
	thoroughLevel = 8
	// bestLevel is for when time does not matter.
	bestLevel = flate.BestCompression
)

// A deflater keeps a compressor for each level, since they are costly to make.
type deflater struct {
	writers map[int]*flate.Writer
}

// appendDeflated appends deflate blocks that end on a byte boundary, refer to
// nothing before them, and do not end the stream.
func (d *deflater) appendDeflated(dst, data []byte, level int) []byte {
	if level == literalLevel {
		return appendLiterals(dst, data)
	}
	if d.writers == nil {
		d.writers = map[int]*flate.Writer{}
	}
	// Nothing here can fail: the levels are valid, and a Buffer takes everything.
	out, writer := bytes.NewBuffer(dst), d.writers[level]
	if writer == nil {
		writer, _ = flate.NewWriter(out, level)
		d.writers[level] = writer
	} else {
		writer.Reset(out)
	}
	_, _ = writer.Write(data)
	_ = writer.Flush()
	return out.Bytes()
}
