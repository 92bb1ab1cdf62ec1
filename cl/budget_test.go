package cl_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

const page = 4096 // a pool does not round this up

func budgeted(t *testing.T, pages int64) *cl.Device {
	dev := ownDevice(t)
	check(t, dev.SetBudget(pages*page))
	t.Cleanup(func() {
		if peak := dev.Stats().PeakBytes; peak > pages*page {
			t.Errorf("%d bytes were live, past the budget of %d", peak, pages*page)
		}
	})
	return dev
}

type allocation struct {
	buffer *cl.Buffer[byte]
	err    error
}

// joinLine returns once an allocation of so many pages waits.
func joinLine(ctx context.Context, t *testing.T, dev *cl.Device, pages int) <-chan allocation {
	t.Helper()
	before, result := dev.Stats().Waiting, make(chan allocation, 1)
	go func() {
		b, err := cl.Alloc[byte](ctx, dev, pages*page)
		result <- allocation{b, err}
	}()
	eventually(t, "the allocation waits", func() bool { return dev.Stats().Waiting > before })
	return result
}

func TestBudgetServesInOrder(t *testing.T) {
	dev, ctx := budgeted(t, 4), t.Context()
	held := must(cl.Alloc[byte](ctx, dev, 3*page))(t)
	large := joinLine(ctx, t, dev, 4)
	small := joinLine(ctx, t, dev, 1) // would fit now
	check(t, held.Close())
	first := <-large
	check(t, first.err)
	if dev.Stats().Waiting != 1 {
		t.Error("the second did not wait for the first")
	}
	check(t, first.buffer.Close())
	check(t, (<-small).err)
}

func TestLeavingTheLine(t *testing.T) {
	dev := budgeted(t, 4)
	must(cl.Alloc[byte](t.Context(), dev, 3*page))(t)
	ctx, cancel := context.WithCancel(t.Context())
	large, small := joinLine(ctx, t, dev, 4), joinLine(t.Context(), t, dev, 1)
	cancel()
	wantError(t, (<-large).err, context.Canceled, "allocate")
	check(t, (<-small).err)

	tooLarge, closed := joinLine(t.Context(), t, dev, 4), joinLine(t.Context(), t, dev, 1)
	check(t, dev.SetBudget(2*page))
	wantError(t, (<-tooLarge).err, cl.ErrOutOfMemory, "budget is 8192")
	check(t, dev.Close())
	wantError(t, (<-closed).err, cl.ErrClosed)
}

func TestMoreThanTheBudgetFailsAtOnce(t *testing.T) {
	dev, ctx := budgeted(t, 4), t.Context()
	const n = 4*page + 1
	for _, err := range []error{
		errorOf(cl.Alloc[byte](ctx, dev, n)), errorOf(cl.NewPinned[byte](ctx, dev, n)), errorOf(cl.Get[byte](ctx, dev.Pool(), dev.Queue(), n)),
		dev.Reserve(ctx, n, func(context.Context) error { return nil }),
	} {
		wantError(t, err, cl.ErrOutOfMemory, "budget is 16384")
	}
	check(t, must(cl.Borrow(dev, make([]byte, n)))(t).Close())
	for _, err := range []error{dev.SetBudget(-1), dev.Reserve(ctx, -1, nil), dev.Reserve(ctx, 1, nil)} {
		wantError(t, err, cl.ErrArgument)
	}
}

func TestIdleAndClosedMemoryMakesRoom(t *testing.T) {
	faults := faulttest.Install(t)
	dev, ctx := budgeted(t, 4), t.Context()
	q, program := dev.Queue(), must(dev.Build(ctx, scaleSource))(t)
	check(t, must(cl.Get[byte](ctx, dev.Pool(), q, 3*page))(t).Close())
	busy := must(cl.Alloc[float32](ctx, dev, page))(t)

	// A closed buffer counts for as long as a kernel uses it.
	asked, resume := faults.Stall()
	defer resume()
	must(program.Launch(q, "scale", cl.Range1D(3), busy, float32(2)))(t)
	check(t, busy.Close())
	impatient, cancel := context.WithCancel(ctx)
	go func() { <-asked; cancel() }()
	wantError(t, errorOf(cl.Alloc[byte](impatient, dev, page)), context.Canceled)
	resume()
	must(cl.Alloc[byte](ctx, dev, 4*page))(t)
}

func TestReservationsNeverWaitInside(t *testing.T) {
	dev := budgeted(t, 4)
	var kept *cl.Buffer[byte]
	var waiter <-chan allocation
	check(t, dev.Reserve(t.Context(), 2*page, func(ctx context.Context) error {
		must(cl.Alloc[byte](t.Context(), dev, page))(t) // another's, for good
		waiter = joinLine(t.Context(), t, dev, 2)
		kept = must(cl.Alloc[byte](ctx, dev, page))(t)
		return dev.Reserve(ctx, 4*page, func(ctx context.Context) error {
			wantError(t, errorOf(cl.Alloc[byte](ctx, dev, 3*page)), cl.ErrOutOfMemory, "8192 were reserved")
			return closeIfMade(cl.Alloc[byte](ctx, dev, 2*page)) // one of them spare
		})
	}))
	check(t, (<-waiter).err)
	last := joinLine(t.Context(), t, dev, 1) // kept still counts
	check(t, kept.Close())
	check(t, (<-last).err)
}

func TestManyGoroutinesKeepToTheBudget(t *testing.T) {
	dev := budgeted(t, 16)
	copyThrough := func(ctx context.Context, q *cl.Queue, values []byte) error {
		src, err := cl.Upload(ctx, q, values)
		if err != nil {
			return err
		}
		defer src.Close()
		dst, err := cl.Get[byte](ctx, dev.Pool(), q, len(values))
		if err != nil {
			return err
		}
		defer dst.Close()
		out := make([]byte, len(values))
		err = errors.Join(errorOf(cl.Copy(q, dst, src)), dst.Download(ctx, q, out), errorOf(dst.Fill(q, 0)))
		wantValues(t, out, values...)
		return err
	}
	var workers sync.WaitGroup
	for worker := range 64 {
		q, random := newQueue(t, dev), rand.New(rand.NewPCG(uint64(worker), 0))
		workers.Go(func() {
			for range 6 {
				values := ramp[byte](page * (1 + random.IntN(8)))
				if err := dev.Reserve(t.Context(), 2*int64(len(values)), func(ctx context.Context) error { return copyThrough(ctx, q, values) }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	workers.Wait()
	must(cl.Alloc[byte](t.Context(), dev, 16*page))(t) // all has come back
}
