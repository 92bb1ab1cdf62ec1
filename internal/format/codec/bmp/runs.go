package bmp

import (
	"bufio"
	"context"
	"io"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// Run-length data is pairs of a count and a value. After a count of 0, the value
// is one of these, or else the number of pixels that follow as they are.
const (
	endOfRow = iota
	endOfPicture
	skip
)

// leastRunBytes returns the fewest bytes that are believed to hold so many pixels.
// Two bytes give at most 255, but pixels may be skipped, and those cost nothing.
func leastRunBytes(pixels uint64) uint64 {
	const skipped = 1 << 22
	return (max(pixels, skipped) - skipped) / 128
}

// decodeRuns gives skipped pixels the palette's first colour.
func (f *file) decodeRuns(ctx context.Context, dst *imageops.Image) error {
	f.paint(dst.Pix, dst.Channels, 0, 0)
	for filled := dst.Channels; filled < len(dst.Pix); filled *= 2 {
		copy(dst.Pix[filled:], dst.Pix[:filled])
	}
	r := bufio.NewReader(f.source.Section(ctx, f.dataAt, math.MaxInt64-f.dataAt))
	var buffer [256]byte
	complete := true
	read := func(n int) []byte {
		_, err := io.ReadFull(r, buffer[:n])
		complete = complete && err == nil
		return buffer[:n]
	}
	perByte := 8 / int(f.Bits)
	for x, y := 0, 0; ; {
		pair := read(2)
		count, value := int(pair[0]), int(pair[1])
		indices, period := pair[1:], perByte
		switch {
		case !complete:
			return codec.ErrTruncated
		case count > 0:
		case value == endOfRow:
			x, y = 0, y+1
		case value == endOfPicture:
			return nil
		case value == skip:
			step := read(2)
			x, y = x+int(step[0]), y+int(step[1])
		default:
			count, period = value, value
			indices = read((count + 2*perByte - 1) / (2 * perByte) * 2) // padded to 16 bits
		}
		if count == 0 {
			continue
		}
		// Some programs encode a row's padding too, so a run may pass the width, but not that.
		if y >= dst.Height || x+count > f.stride()*perByte {
			return codec.Corrupt("a run of BMP pixels lies outside the picture")
		}
		row := f.row(dst, y)
		for i := range min(count, dst.Width-x) {
			f.paint(row, dst.Channels, x+i, f.indexAt(indices, i%period))
		}
		x += count
	}
}
