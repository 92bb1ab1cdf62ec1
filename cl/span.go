package cl

import (
	"cmp"
	"context"
	"time"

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

// inPieces queues a fill or a copy of so many bytes. Drivers do these with kernels of their own,
// so a long one is cut into pieces that take a slow GPU under half a second each.
func (q *Queue) inPieces(size int, enqueue func(offset, size int) (*Event, error)) (*Event, error) {
	const bytesInMicrosecond = 4096
	most := bytesInMicrosecond * int(cmp.Or(q.dev.info.LaunchLimit, time.Second/2).Microseconds())
	first, err := enqueue(0, min(size, most))
	if err != nil || size <= most {
		return first, err
	}
	last := first
	for offset := most; offset < size; offset += most {
		if last, err = enqueue(offset, min(size-offset, most)); err != nil {
			return nil, err
		}
	}
	return q.Span(first, last)
}

func (e *Event) spanTimes(ctx context.Context) (Times, error) {
	times, firstErr := e.first.Times(ctx)
	last, lastErr := e.last.Times(ctx)
	times.End = last.End
	return times, cmp.Or(firstErr, lastErr)
}
