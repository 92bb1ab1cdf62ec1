package cltest

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/guard"
)

var guardSerial atomic.Int32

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
	bandBytes := 4096           // less than usual, since a test may hold thousands of buffers
	if underOclgrind() {
		bandBytes = 0
	}
	b, err := guard.Alloc[T](ctx, q.Device(), n, bandBytes, int(guardSerial.Add(1)))
	must(err)
	t.Cleanup(func() { must(b.Close()) })
	_, err = b.Inner.Fill(q, dtype.Poison[T]())
	must(err)
	must(b.WriteBands(ctx, q))

	t.Cleanup(func() {
		t.Helper()
		_ = q.Finish(ctx) // the test may have closed its queue, which also waits
		strays, err := b.Strays(ctx, q.Device().Queue())
		must(err)
		for i, stray := range strays {
			if i == 0 || strays[i-1].Index < 0 && stray.Index >= 0 { // the first of each band
				t.Errorf("guard band: index %d of a buffer of %d elements was overwritten with %v", stray.Index, n, stray.Value)
			}
		}
	})
	return b.Inner
}
