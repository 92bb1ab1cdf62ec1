package cltest

import (
	"context"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// guardBytes is the size of each guard band: a multiple of any device's alignment.
const guardBytes = 4096

// guardSerial gives each buffer's bands their own values. A kernel that copies
// from past the end of one buffer to past the end of another is then caught too.
var guardSerial atomic.Uint32

// Guarded returns a buffer of n poisoned elements between two guard bands. When
// the test ends the buffer is closed, and the test fails if a band has changed.
// The bands read as NaN, so that a stray read of floats shows in the result.
//
// Within [Oclgrind] there are no bands, which would hide stray accesses from it.
func Guarded[T cl.Element](t testing.TB, q *cl.Queue, n int) *cl.Buffer[T] {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("guarded buffer: %v", err)
		}
	}
	ctx := context.Background() // the test's own has ended by the time of a cleanup
	band := newBand[T]()
	if underOclgrind() {
		band = nil
	}
	whole, err := cl.Alloc[T](ctx, q.Device(), n+2*len(band))
	must(err)
	t.Cleanup(func() { must(whole.Close()) })
	_, err = whole.Fill(q, dtype.Poison[T]())
	must(err)
	must(whole.WriteAt(ctx, q, 0, band))
	must(whole.WriteAt(ctx, q, len(band)+n, band))
	inner, err := whole.Slice(len(band), n)
	must(err)

	t.Cleanup(func() {
		t.Helper()
		must(inner.Close())
		_ = q.Finish(ctx) // the test may have closed its queue, which also waits
		for _, start := range []int{0, len(band) + n} {
			got := make([]T, len(band))
			must(whole.DownloadAt(ctx, whole.Device().Queue(), start, got))
			for i := range got {
				if bytesOf(got[i:i+1]) != bytesOf(band[i:i+1]) {
					t.Errorf("guard band: index %d of a buffer of %d elements was overwritten with %v", start+i-len(band), n, got[i])
					break
				}
			}
		}
	})
	return inner
}

// newBand returns words that are NaN as float32, and in pairs as float64.
func newBand[T cl.Element]() []T {
	words := make([]uint64, guardBytes/8)
	serial := guardSerial.Add(1)
	word := uint64(0x7FF9_0000 | (0x21+serial/181%181)<<8 | (0x21 + serial%181))
	for i := range words {
		words[i] = word<<32 | word
	}
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(&words[0])), guardBytes/unsafe.Sizeof(element))
}

// bytesOf allows NaNs to be compared.
func bytesOf[T cl.Element](values []T) string {
	return unsafe.String((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}
