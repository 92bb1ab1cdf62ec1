package cl

// Most of what a launch costs on NVIDIA's driver is its event. So a launch that nobody can ask
// about gets none from the driver. Queues are in order, and the end of any later command
// proves that it has ended too.

import (
	"slices"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// Enqueue is [Program.Launch] without the event, which on NVIDIA's driver takes over half
// of a launch's time. If the kernel fails on the device, the queue's later commands and
// [Queue.Finish] report it.
func (p *Program) Enqueue(q *Queue, name string, r Range, args ...any) error {
	_, err := p.launch(q, name, r, args, true)
	return err
}

// mayGoUnseen reports whether the next command can do without a driver's event. One in each
// sweep has one, so that the others can be retired. It is called with q.order held.
func (q *Queue) mayGoUnseen(e *Event) bool {
	return e.untimed && e.cleanUp == nil && q.submitted%sweepEvery != 0 && failsForGood(q.dev.info) && !trace.On()
}

// witness returns e, or if the driver has no event for it, a later command for which it has.
// That may be a new marker.
func (e *Event) witness() *Event {
	if e.handle != 0 || e.ended.Load() {
		return e
	}
	q := e.queue
	q.order.Lock() // a queue with a pending command is not freed meanwhile
	defer q.order.Unlock()
	q.mu.Lock()
	later := e
	if i := slices.Index(q.pending, e); i >= 0 {
		later = firstSeen(q.pending[i:])
	}
	q.mu.Unlock()
	if later != nil {
		return later
	}
	marker := &Event{op: e.op, queue: q, private: true}
	err := q.enqueueInOrder(marker, driver.Command{API: q.dev.api, Queue: q.handle}, driver.Command.Marker)
	if err == nil {
		if err = q.dev.api.Flush(q.handle); err == nil {
			return marker
		}
	}
	// Without a marker there is only the blunt way, and no telling whether the commands succeeded.
	err = q.dev.failed(e.op, err)
	_ = q.dev.failed(e.op, q.dev.api.Finish(q.handle))
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failure == nil {
		q.failure = err
	}
	for len(q.pending) > 0 {
		q.retireOldest(driver.Success)
	}
	return e
}

// firstSeen returns the first command that has a driver's event, or nil.
func firstSeen(commands []*Event) *Event {
	for _, e := range commands {
		if e.handle != 0 {
			return e
		}
	}
	return nil
}

// witnessNewest sees to it that all the queue's commands can be found to have ended.
func (q *Queue) witnessNewest() {
	if newest := q.newest(); newest != nil {
		newest.witness()
	}
}
