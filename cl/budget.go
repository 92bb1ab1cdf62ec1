package cl

// A budget is kept in two steps. The ledger counts what callers hold, and makes
// them wait for each other. Memory that nobody holds may still exist, idle in a
// pool or in use by queued commands; makeRoom sees that freed before more is
// allocated, which depends on no caller.

import (
	"context"
	"fmt"
	"time"

	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// roomInterval is how often an allocation looks whether closed memory has been freed.
const roomInterval = 500 * time.Microsecond

// SetBudget limits the device's buffers, images and pinned memory, idle ones
// included, to so many bytes; 0 removes the limit. Borrowed slices do not count.
//
// An allocation that does not fit frees idle memory, and then waits its turn,
// first come, first served, until others close theirs or its context ends. One that
// is larger than the whole budget fails at once with [ErrOutOfMemory].
//
// A goroutine that waits while it holds memory can wait for ever, on itself or on
// another that does the same. Put work that needs several buffers in [Device.Reserve].
func (d *Device) SetBudget(bytes int64) error {
	const op = "set budget"
	if err := d.enter(op); err != nil {
		return err
	}
	defer d.gate.leave()
	if bytes < 0 {
		return badArgument(op, "the budget %d is negative", bytes)
	}
	d.ledger.SetLimit(bytes)
	d.trimPoolsBy(d.excess(0))
	return nil
}

// Budget returns what [Device.SetBudget] has set, or 0.
func (d *Device) Budget() int64 {
	if d == nil {
		return 0
	}
	return d.ledger.Limit()
}

// Reserve waits its turn for so many bytes of the budget, and calls use.
// Allocations under the context that use is given, also those of other packages,
// draw on those bytes and never wait for another caller. Past them they take what
// the budget has to spare, or fail with [ErrOutOfMemory]. Memory that is still
// open when use returns stays valid, and counts until it is closed.
//
// Without a budget, or within another reservation, Reserve only calls use.
func (d *Device) Reserve(ctx context.Context, bytes int64, use func(ctx context.Context) error) error {
	const op = "reserve memory"
	if err := d.begin(ctx, op); err != nil {
		return err
	}
	d.gate.leave() // the ledger itself knows when the device is closed
	if bytes < 0 {
		return badArgument(op, "the size %d is negative", bytes)
	}
	if use == nil {
		return badArgument(op, "the function is nil")
	}
	within, end, err := d.ledger.Reserve(ctx, bytes)
	if err != nil {
		return budgetError(op, err)
	}
	defer end()
	return use(within)
}

// newLease claims size bytes of the budget, and then obtains a block of that size.
func (d *Device) newLease(ctx context.Context, op string, size int, obtain func() (*block, error)) (*lease, error) {
	claim, err := d.ledger.Take(ctx, int64(size))
	if err != nil {
		return nil, budgetError(op, err)
	}
	b, err := obtain()
	if err != nil {
		claim.Release()
		return nil, err
	}
	return &lease{block: b, claim: claim}, nil
}

func budgetError(op string, err error) error {
	if budget.IsExceeded(err) {
		return fmt.Errorf("cl: %s: %w: %w", op, ErrOutOfMemory, err)
	}
	return fmt.Errorf("cl: %s: %w", op, err)
}

// excess returns by how much size more bytes would pass the budget.
func (d *Device) excess(size int) int64 {
	ceiling := d.ledger.Ceiling()
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stats.LiveBytes + int64(size) - ceiling
}

// makeRoom returns when size bytes, which the caller has claimed, can be allocated
// within the budget. No other allocation begins until done is called.
func (d *Device) makeRoom(ctx context.Context, op string, size int) (done func(), err error) {
	if d.Budget() == 0 {
		return func() {}, nil
	}
	select {
	case d.allocating <- struct{}{}:
		done = func() { <-d.allocating }
	case <-ctx.Done():
		return nil, failed(op, ctx.Err())
	}
	for d.excess(size) > 0 {
		for _, q := range d.openQueues() {
			q.sweep()
		}
		if d.trimPoolsBy(d.excess(size)); d.excess(size) <= 0 {
			break
		}
		select {
		case <-time.After(roomInterval):
			continue
		case <-ctx.Done():
			err = ctx.Err()
		case <-d.loss.found:
			err = d.loss.err
		}
		done()
		return nil, failed(op, err)
	}
	return done, nil
}
