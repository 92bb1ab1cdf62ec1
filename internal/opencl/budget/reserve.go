package budget

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// TooLarge is a request that would not fit even if all others had finished.
type TooLarge struct{ Asked, Limit, Lasting int64 }

func (e *TooLarge) Error() string {
	text := fmt.Sprintf("asked for %d bytes, and the budget is %d", e.Asked, e.Limit)
	if e.Lasting > 0 {
		text += fmt.Sprintf(", of which open runners keep %d", e.Lasting)
	}
	return text
}

// Shortfall is a claim past its reservation, when the budget has nothing to spare.
type Shortfall struct {
	Needed, Reserved int64

	lasting bool
	of      *reservation
}

func (e *Shortfall) Error() string {
	return fmt.Sprintf("%d bytes are needed at once, %d were reserved, and the budget has no more to spare", e.Needed, e.Reserved)
}

// reservation is guarded by its ledger's lock.
type reservation struct {
	size, used int64
	ended      atomic.Bool // also read without the lock
}

// reservationKey tells the reservations of different ledgers apart.
type reservationKey struct{ ledger *Ledger }

func (l *Ledger) reservationIn(ctx context.Context) *reservation {
	r, _ := ctx.Value(reservationKey{l}).(*reservation)
	return r
}

// Reserve waits for bytes, and returns a context whose claims draw on them until
// end is called. Claims that are still held then stay taken. Within another
// reservation it takes nothing, since it must not wait.
func (l *Ledger) Reserve(ctx context.Context, bytes int64) (within context.Context, end func(), err error) {
	outer := l.reservationIn(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit == 0 || outer != nil && !outer.ended.Load() {
		return ctx, func() {}, nil
	}
	if err := l.await(ctx, bytes); err != nil {
		return nil, nil, err
	}
	r := &reservation{size: bytes}
	return context.WithValue(ctx, reservationKey{l}, r), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		r.ended.Store(true)
		l.taken -= r.size - r.used
		l.serve()
	}, nil
}

// draw takes a claim from r, which grows if the budget has bytes to spare. An
// empty reservation has not had its turn, and so may not pass those who wait.
func (l *Ledger) draw(r *reservation, c Claim) error {
	needed := r.used + c.bytes
	if more := needed - r.size; more > 0 {
		if err := l.refusal(needed); err != nil {
			return err
		}
		if !l.fits(more) || r.size == 0 && len(l.line) > 0 {
			return &Shortfall{Needed: needed, Reserved: r.size, lasting: c.lasting, of: r}
		}
		l.taken, r.size = l.taken+more, needed
	}
	if c.lasting {
		r.size -= c.bytes
	} else {
		r.used = needed
	}
	return nil
}

// IsExceeded reports whether err is a [TooLarge] or a [Shortfall].
func IsExceeded(err error) bool {
	return errors.As(err, new(*TooLarge)) || errors.As(err, new(*Shortfall))
}

// Device is what has a budget.
type Device interface {
	Budget() int64
	Reserve(ctx context.Context, bytes int64, use func(context.Context) error) error
}

// Need is how much some work is known to hold at once. It is safe for many goroutines.
type Need struct{ learnt atomic.Int64 }

// Run calls work within a reservation of at least estimate bytes. If that falls
// short, work fails and lets go of all it has; Run then waits for the larger
// amount and calls it again. So work must allocate before it changes its inputs.
func (n *Need) Run(ctx context.Context, dev Device, estimate int64, work func(context.Context) error) error {
	for bytes := max(estimate, n.learnt.Load()); ; {
		err := dev.Reserve(ctx, bytes, work)
		short, fellShort := errors.AsType[*Shortfall](err)
		if !fellShort || !short.of.ended.Load() { // the caller's own cannot be renewed
			return err
		}
		bytes = max(bytes, short.Needed)
		if !short.lasting {
			n.learnt.Store(max(n.learnt.Load(), short.Needed))
		}
	}
}

// Whole is [Need.Run] for work whose need is not known, and that has a result.
func Whole[T any](ctx context.Context, dev Device, work func(context.Context) (T, error)) (T, error) {
	if dev.Budget() == 0 {
		return work(ctx)
	}
	var result T
	err := new(Need).Run(ctx, dev, 0, func(ctx context.Context) (err error) {
		result, err = work(ctx)
		return err
	})
	return result, err
}
