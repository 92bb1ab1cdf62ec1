// Package guard puts a buffer between two guard bands, which show whether a kernel
// has read or written outside it.
package guard

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// BandBytes is the usual size of a band: a multiple of any device's alignment, and
// more than a work-group of vectors reaches past the end.
const BandBytes = 64 << 10

// Buffer is a part of a larger buffer, with a band on each side.
type Buffer[T cl.Element] struct {
	Inner *cl.Buffer[T] // what a kernel is given

	whole  *cl.Buffer[T]
	band   []T
	starts [2]int // of the bands in whole
	serial int
}

// Alloc returns a buffer of n elements, whose bands are still to be written. Buffers
// that are used together need different serial numbers, or a copy from one's band
// to another's would go unseen. Under Oclgrind, bandBytes should be 0: bands would
// hide stray accesses from it.
func Alloc[T cl.Element](ctx context.Context, dev *cl.Device, n, bandBytes, serial int) (_ *Buffer[T], err error) {
	band := newBand[T](bandBytes, serial, dtype.SizeOf[T]() == 8)
	b := &Buffer[T]{band: band, starts: [2]int{0, len(band) + n}, serial: serial}
	if b.whole, err = cl.Alloc[T](ctx, dev, n+2*len(band)); err != nil {
		return nil, err
	}
	if b.Inner, err = b.whole.Slice(len(band), n); err != nil {
		return nil, errors.Join(err, b.whole.Close())
	}
	return b, nil
}

// newBand returns signalling NaNs, so that a stray read spoils the result and any
// arithmetic in place changes the band. No byte is 0 or 255, the likeliest to be written.
func newBand[T cl.Element](size, serial int, doubles bool) []T {
	word := uint64(0x7FA5_0000) // as float32
	if doubles {
		word = 0x7FF5_0000 // in pairs, as float64
	}
	word |= uint64((0xC3-serial/100%100)<<8 | (0x81 + serial%100))
	return dtype.Cast[T](slices.Repeat([]uint64{word<<32 | word}, size/8))
}

// HoldDoubles says that the kernel sees doubles in the buffer, whatever T is. Call it before WriteBands.
func (b *Buffer[T]) HoldDoubles() {
	b.band = newBand[T](len(b.band)*dtype.SizeOf[T](), b.serial, true)
}

// WriteBands fills the bands, or restores them after a stray write.
func (b *Buffer[T]) WriteBands(ctx context.Context, q *cl.Queue) error {
	for _, start := range b.starts {
		if err := b.whole.WriteAt(ctx, q, start, b.band); err != nil {
			return err
		}
	}
	return nil
}

// A Stray is an element of a band that has changed.
type Stray[T cl.Element] struct {
	Index int // from the start of Inner, and so negative in the first band
	Value T
}

// Strays returns every element of the bands that has changed, in order.
func (b *Buffer[T]) Strays(ctx context.Context, q *cl.Queue) (strays []Stray[T], _ error) {
	same := func(x, y []T) bool { return bytes.Equal(dtype.Bytes(x), dtype.Bytes(y)) }
	got := make([]T, len(b.band))
	for _, start := range b.starts {
		if err := b.whole.DownloadAt(ctx, q, start, got); err != nil {
			return nil, err
		}
		if same(got, b.band) {
			continue
		}
		for i, v := range got {
			if !same(got[i:i+1], b.band[i:i+1]) {
				strays = append(strays, Stray[T]{start + i - len(b.band), v})
			}
		}
	}
	return strays, nil
}

// Close frees the buffer and its bands.
func (b *Buffer[T]) Close() error { return errors.Join(b.Inner.Close(), b.whole.Close()) }
