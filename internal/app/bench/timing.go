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
	times, err := measureInTurn(ctx, q, call)
	if err != nil {
		return 0, err
	}
	return times[0], nil
}

// measureInTurn is measure for rivals. Their batches alternate, so that a
// change in the machine's speed falls on all of them.
func measureInTurn(ctx context.Context, q *cl.Queue, rivals ...func() error) ([]time.Duration, error) {
	finish := ctx.Err
	if q != nil {
		finish = func() error { return q.Finish(ctx) }
	}
	batch := func(call func() error, calls int) (time.Duration, error) {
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

	calls, count := make([]int, len(rivals)), batches
	for i, call := range rivals {
		first, err := batch(call, 1)
		if err != nil {
			return nil, err
		}
		if calls[i] = min(int(batchTime/first)+1, maxCalls); first > slowCall && len(rivals) == 1 {
			count = slowBatches
		}
	}
	times := make([][]time.Duration, len(rivals))
	for range count {
		for i, call := range rivals {
			t, err := batch(call, calls[i])
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], t)
		}
	}
	medians := make([]time.Duration, len(rivals))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians, nil
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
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
