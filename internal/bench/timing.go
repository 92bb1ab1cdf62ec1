package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
)

// bench/timing.py times the peers by the same rule: change both or neither.
const (
	batchTime   = 20 * time.Millisecond // long enough to hide one synchronisation
	maxCalls    = 200                   // in a batch
	batches     = 7
	slowCall    = 50 * time.Millisecond
	slowBatches = 3
)

// measure returns the time of one call: the median over batches of calls made
// back to back between two synchronisations with q, which is nil for the host.
// The caller has warmed up already, with the call whose result it checked.
func measure(ctx context.Context, q *cl.Queue, call func() error) (time.Duration, error) {
	finish := ctx.Err
	if q != nil {
		finish = func() error { return q.Finish(ctx) }
	}
	batch := func(calls int) (time.Duration, error) {
		if err := finish(); err != nil {
			return 0, err
		}
		begun := time.Now()
		for range calls {
			if err := call(); err != nil {
				return 0, err
			}
		}
		err := finish()
		return max(time.Since(begun)/time.Duration(calls), 1), err
	}

	first, err := batch(1)
	if err != nil {
		return 0, err
	}
	calls, count := min(int(batchTime/first)+1, maxCalls), batches
	var times []time.Duration
	if first > slowCall {
		times, count = append(times, first), slowBatches
	}
	for len(times) < count {
		t, err := batch(calls)
		if err != nil {
			return 0, err
		}
		times = append(times, t)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// Milliseconds formats a time, with three digits or more.
func Milliseconds(seconds float64) string {
	switch ms := seconds * 1000; {
	case ms < 0.1:
		return fmt.Sprintf("%.4f ms", ms)
	case ms < 10:
		return fmt.Sprintf("%.3f ms", ms)
	default:
		return fmt.Sprintf("%.1f ms", ms)
	}
}
