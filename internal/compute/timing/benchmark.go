package timing

import (
	"context"
	"time"

	"github.com/clkit-go/clkit/cl"
)

// The benchmarks' rule. bench/timing.py times the peers by it: change both or neither.
const (
	Batches     = 7
	batchTime   = 20 * time.Millisecond // long enough to hide one synchronisation
	maxCalls    = 200                   // in a batch
	slowCall    = 50 * time.Millisecond
	slowBatches = 3
)

// CallsIn returns how many calls that take so long each make a batch of the given length.
func CallsIn(batch, each time.Duration) int { return min(int(batch/each)+1, maxCalls) }

// Measure returns the time of one call by the benchmarks' rule: the median of
// several results of [Batch].
func Measure(ctx context.Context, q *cl.Queue, call func() error) (time.Duration, error) {
	times, err := MeasureInTurn(ctx, q, call)
	if err != nil {
		return 0, err
	}
	return times[0], nil
}

// MeasureInTurn is [Measure] for rivals. Their batches alternate, so that a
// change in the machine's speed falls on all of them.
func MeasureInTurn(ctx context.Context, q *cl.Queue, rivals ...func() error) ([]time.Duration, error) {
	calls, count := make([]int, len(rivals)), Batches
	for i, call := range rivals {
		first, err := Batch(ctx, q, 1, call)
		if err != nil {
			return nil, err
		}
		if calls[i] = CallsIn(batchTime, first); first > slowCall && len(rivals) == 1 {
			count = slowBatches
		}
	}
	times := make([][]time.Duration, len(rivals))
	for range count {
		for i, call := range rivals {
			t, err := Batch(ctx, q, calls[i], call)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], t)
		}
	}
	medians := make([]time.Duration, len(rivals))
	for i := range times {
		medians[i] = Summarise(times[i]...).Median
	}
	return medians, nil
}
