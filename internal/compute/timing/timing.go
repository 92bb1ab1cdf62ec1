// Package timing times work on a device or on the host. A caller warms up first,
// with the call whose result it checks.
package timing

import (
	"context"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/clock"
)

// Batch makes calls back to back, from an empty queue to an empty queue, and returns
// the time of one by the host's clock. It is never 0. q is nil for work on the host.
func Batch(ctx context.Context, q *cl.Queue, calls int, call func() error) (time.Duration, error) {
	finish := ctx.Err
	if q != nil {
		finish = func() error { return q.Finish(ctx) }
	}
	if err := finish(); err != nil {
		return 0, err
	}
	begun := clock.Now()
	for range calls {
		if err := call(); err != nil {
			return 0, err
		}
	}
	err := finish()
	return max(clock.Since(begun)/time.Duration(calls), 1), err
}

// Repeat sums up the times that run returns. It goes on until they are enough, by
// their number and the time spent. Both count the earlier times too.
func Repeat(run func() (time.Duration, error), enough func(runs int, spent time.Duration) bool, earlier ...time.Duration) (Summary, error) {
	times, begun := slices.Clone(earlier), clock.Now()
	for _, t := range earlier {
		begun = begun.Add(-t)
	}
	for len(times) == 0 || !enough(len(times), clock.Since(begun)) {
		t, err := run()
		if err != nil {
			return Summary{}, err
		}
		times = append(times, t)
	}
	return Summarise(times...), nil
}

// Summary describes the times of repeated runs.
type Summary struct {
	Runs         int
	Median, Best time.Duration // of two in the middle, the median is the lesser, which was less disturbed
	Spread       float64       // twice the median distance from the median, as a share of it
}

// Summarise uses medians throughout, so that one interrupted run changes nothing.
func Summarise(times ...time.Duration) Summary {
	sorted := slices.Sorted(slices.Values(times))
	median := sorted[(len(times)-1)/2]
	var distances []time.Duration
	for _, t := range times {
		distances = append(distances, (t - median).Abs())
	}
	slices.Sort(distances)
	return Summary{len(times), median, sorted[0], 2 * float64(distances[len(times)/2]) / float64(median)}
}
