// Package budget shares a limited amount of memory among goroutines.
//
// A [Ledger] counts what callers hold, and makes those who ask for more wait in
// line. Whoever waits while holding a part can deadlock with another who does the
// same, so work that needs several buffers waits once, for a reservation, and
// never again within it.
package budget

import (
	"context"
	"math"
	"slices"
	"sync"
)

// Ledger counts bytes against a limit. The zero Ledger has no limit.
type Ledger struct {
	mu      sync.Mutex
	limit   int64
	taken   int64 // by claims and reservations
	lasting int64 // the part of taken that is not worth waiting for
	line    []*waiter
	ended   error
}

type waiter struct {
	bytes   int64
	verdict chan error // has room for the one answer
}

// SetLimit changes the limit; 0 means none. What is already taken stays so.
func (l *Ledger) SetLimit(bytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = bytes
	l.serve()
}

// Limit returns the limit, or 0 if there is none.
func (l *Ledger) Limit() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.limit
}

// Ceiling returns the most that may exist: the limit, or what was taken before
// that was lowered.
func (l *Ledger) Ceiling() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limit == 0 {
		return math.MaxInt64
	}
	return max(l.limit, l.taken)
}

// Waiting returns the length of the line.
func (l *Ledger) Waiting() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.line)
}

// End sends away with err those who wait, and all who come later.
func (l *Ledger) End(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = err
	l.serve()
}

func (l *Ledger) fits(bytes int64) bool { return l.limit == 0 || bytes <= l.limit-l.taken }

// refusal returns why no wait for so many bytes could succeed, or nil.
func (l *Ledger) refusal(bytes int64) error {
	if l.ended == nil && l.limit > 0 && bytes > l.limit-l.lasting {
		return &TooLarge{Asked: bytes, Limit: l.limit, Lasting: l.lasting}
	}
	return l.ended
}

// serve answers all the waiters that it can. None overtakes another, or a stream
// of small requests would starve a large one.
func (l *Ledger) serve() {
	blocked := false
	l.line = slices.DeleteFunc(l.line, func(w *waiter) bool {
		err := l.refusal(w.bytes)
		if err == nil {
			if blocked = blocked || !l.fits(w.bytes); blocked {
				return false
			}
			l.taken += w.bytes
		}
		w.verdict <- err
		return true
	})
}

// await takes bytes when their turn comes. It is called with l.mu held, and lets
// go of that while it waits.
func (l *Ledger) await(ctx context.Context, bytes int64) error {
	if err := l.refusal(bytes); err != nil || bytes == 0 {
		return err
	}
	if len(l.line) == 0 && l.fits(bytes) {
		l.taken += bytes
		return nil
	}
	w := &waiter{bytes: bytes, verdict: make(chan error, 1)}
	l.line = append(l.line, w)
	l.mu.Unlock()
	select {
	case err := <-w.verdict:
		l.mu.Lock()
		return err
	case <-ctx.Done():
		l.mu.Lock()
	}
	if i := slices.Index(l.line, w); i >= 0 {
		l.line = slices.Delete(l.line, i, i+1)
	} else if <-w.verdict == nil {
		l.taken -= bytes
	}
	l.serve()
	return ctx.Err()
}

// Claim is bytes that have been taken. The zero Claim is none.
type Claim struct {
	ledger  *Ledger
	from    *reservation
	bytes   int64
	lasting bool
}

// Take claims bytes: from the reservation in ctx if there is one, and otherwise
// when their turn comes.
func (l *Ledger) Take(ctx context.Context, bytes int64) (Claim, error) {
	c := Claim{ledger: l, bytes: bytes, lasting: ctx.Value(lastingKey{}) != nil}
	r := l.reservationIn(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	var err error
	if r != nil && !r.ended.Load() {
		c.from, err = r, l.draw(r, c)
	} else {
		err = l.await(ctx, bytes)
	}
	if err != nil {
		return Claim{}, err
	}
	if c.lasting {
		c.from = nil
		l.lasting += bytes
		l.serve()
	}
	return c, nil
}

// Release gives the bytes back. It is called once.
func (c Claim) Release() {
	l := c.ledger
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.from != nil && !c.from.ended.Load() {
		c.from.used -= c.bytes
		return
	}
	if l.taken -= c.bytes; c.lasting {
		l.lasting -= c.bytes
	}
	l.serve()
}

type lastingKey struct{}

// Lasting marks what is claimed under the returned context as kept for later
// calls. Nobody waits for such memory, which might never come back.
func Lasting(ctx context.Context) context.Context {
	return context.WithValue(ctx, lastingKey{}, true)
}
