package pipeline

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// period is a number of bytes that holds whole pixels of any format with alpha.
const period = 16

// isOpaque reports whether img has alpha, and it is 1 everywhere.
func isOpaque(ctx context.Context, img *imageops.Image) bool {
	if !img.HasAlpha() || dtype.ForImages[img.Depth].IsCounts() {
		return false
	}
	size := img.Depth.Size()
	one := bytes.Repeat([]byte{0xff}, size)
	if img.Depth == imageops.Float32 {
		one = dtype.Cast[byte]([]float32{1})
	}
	var mask, want [period]byte
	for end := img.Channels * size; end <= period; end += img.Channels * size {
		copy(mask[end-size:end], "\xff\xff\xff\xff")
		copy(want[end-size:end], one)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return nil == parallel.For(ctx, len(img.Pix), period<<14, func(from, to int) {
		if !matches(img.Pix[from:to], mask, want) {
			stop()
		}
	})
}

// matches reports whether each period of pix is want, in the bits of mask.
func matches(pix []byte, mask, want [period]byte) bool {
	word := binary.LittleEndian.Uint64
	wantLow, wantHigh := word(want[:]), word(want[8:])
	var low, high uint64 // the bits that differ anywhere
	for ; len(pix) >= period; pix = pix[period:] {
		low |= binary.LittleEndian.Uint64(pix) ^ wantLow
		high |= binary.LittleEndian.Uint64(pix[8:]) ^ wantHigh
	}
	for i, b := range pix {
		if b&mask[i] != want[i] {
			return false
		}
	}
	return low&word(mask[:])|high&word(mask[8:]) == 0
}
