package cl

import (
	"cmp"
	"context"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Span returns one event for the queue's commands from first to last. It ends as a
// [Queue.Marker] would, and its times run from the start of first to the end of last.
func (q *Queue) Span(first, last *Event) (*Event, error) {
	const op = "marker"
	if err := q.enter(op); err != nil {
		return nil, err
	}
	defer q.leave()
	if first == nil || last == nil || first.queue != q || last.queue != q {
		return nil, badArgument("span", "an event is nil, or belongs to another queue")
	}
	return q.submit(&Event{op: op, first: first, last: last}, driver.Command.Marker)
}

func (e *Event) spanTimes(ctx context.Context) (Times, error) {
	times, firstErr := e.first.Times(ctx)
	last, lastErr := e.last.Times(ctx)
	times.End = last.End
	return times, cmp.Or(firstErr, lastErr)
}
