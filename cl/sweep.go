package cl

// This file finds out which commands have ended, and lets go of what they held.

import (
	"cmp"
	"time"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

const (
	// Ended commands are swept up after this many launches, or this much time,
	// so that those which nobody waits for do not pile up.
	sweepEvery    = 64
	sweepInterval = 50 * time.Millisecond
)

// scheduleSweep is called with q.mu held.
func (q *Queue) scheduleSweep() {
	if q.sweepDue || len(q.pending) == 0 {
		return
	}
	q.sweepDue = true
	time.AfterFunc(sweepInterval, func() {
		q.witnessNewest()
		q.mu.Lock()
		defer q.mu.Unlock()
		q.sweepDue = false
		q.sweepLocked()
		q.scheduleSweep()
	})
}

// sweep retires the commands that have ended.
func (q *Queue) sweep() {
	q.witnessNewest()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sweepLocked()
}

func (q *Queue) sweepLocked() {
	for next := firstSeen(q.pending); next != nil; next = firstSeen(q.pending) {
		status, err := q.dev.api.EventStatus(next.handle)
		if err != nil || status > 0 {
			_ = q.dev.failed(next.op, err) // a loss is noted; the next sweep tries again
			return
		}
		q.retireUpTo(next, status)
	}
}

// retireUpTo retires a command, and with the same status those before it, which have no driver's event.
func (q *Queue) retireUpTo(last *Event, status driver.Status) {
	for !last.ended.Load() {
		q.retireOldest(status)
	}
}

// retireThrough retires last and the commands before it, all of which the caller
// knows to have ended. waitErr is what went wrong in finding that out.
func (q *Queue) retireThrough(last *Event, waitErr error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !last.ended.Load() {
		oldest := firstSeen(q.pending)
		status, err := q.dev.api.EventStatus(oldest.handle)
		if err == nil && status > 0 && waitErr == nil {
			err = q.dev.api.Wait(oldest.handle) // its status lags behind
		}
		if err == nil && oldest == last {
			err = waitErr
		}
		oldest.err = q.dev.failed(oldest.op, err)
		q.retireUpTo(oldest, status)
	}
}

// retireOldest copies out all that an Event can be asked, and lets go of the
// driver's event and of what the command used. From then on the Event is plain
// Go memory, which is why it needs no Close.
func (q *Queue) retireOldest(status driver.Status) {
	e := q.pending[0]
	q.pending[0] = nil
	q.pending = q.pending[1:]
	if status < 0 && q.failure == nil {
		q.failure = q.explain(e, &driver.Error{Status: status})
	}
	for _, earlier := range e.awaited { // a driver need not pass a failure on
		q.failure = cmp.Or(q.failure, earlier.failure())
	}
	if q.failure != nil {
		e.err = q.failure
	} else if !e.private || e.traced != nil {
		if e.times, e.timesErr = q.dev.api.EventTimes(e.handle); e.timesErr != nil {
			e.timesErr = q.dev.failed("time "+e.op, e.timesErr)
		}
		for i, count := range e.times {
			e.times[i] = nanoseconds(q.dev.info, count)
		}
	}
	e.traced.End(e.times, cmp.Or(e.err, e.timesErr))
	e.release()
	for _, b := range e.blocks {
		b.release()
	}
	if e.cleanUp != nil {
		e.cleanUp()
	}
	e.blocks, e.alone, e.cleanUp, e.program, e.awaited = nil, nil, nil, nil, nil
	e.ended.Store(true)
}
