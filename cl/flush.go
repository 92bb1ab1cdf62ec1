package cl

// Without a flush, a driver may keep a command until somebody blocks. But a flush can cost a
// third of a launch. So in a burst of commands only the first is flushed at once, and the
// others together: a moment later, or as soon as anything waits for one.

import (
	"slices"
	"sync/atomic"
	"time"
)

const flushInterval = time.Millisecond

type flushes struct {
	recent atomic.Bool // a timer is running since the last one
	owed   atomic.Bool
}

// flushSoon is called after each command, which still has its turn on these roots. A flush is
// a part of enqueuing, so on a root with windows it cannot wait.
func (q *Queue) flushSoon(roots []*block) error {
	if !flushesSlowly(q.dev.info) || slices.ContainsFunc(roots, func(root *block) bool { return root.sliced }) {
		return q.dev.api.Flush(q.handle)
	}
	if q.flushes.owed.Store(true); q.flushes.recent.Swap(true) {
		return nil
	}
	time.AfterFunc(flushInterval, func() {
		q.flushes.recent.Store(false)
		q.flushOwed()
	})
	q.flushes.owed.Store(false)
	return q.dev.api.Flush(q.handle)
}

// flushOwed flushes the commands that flushSoon has not. If that fails, they stay owed.
func (q *Queue) flushOwed() {
	if !q.flushes.owed.Load() {
		return
	}
	q.mu.Lock() // a queue with a pending command is not freed meanwhile
	defer q.mu.Unlock()
	if q.flushes.owed.Swap(false) && len(q.pending) > 0 {
		if err := q.dev.api.Flush(q.handle); err != nil {
			q.flushes.owed.Store(true)
			_ = q.dev.failed("flush", err) // a loss is noted
		}
	}
}
