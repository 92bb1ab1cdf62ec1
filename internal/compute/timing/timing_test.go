package timing

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestSummarise(t *testing.T) {
	if got, want := Summarise(900, 10, 11, 8, 9), (Summary{Runs: 5, Median: 10, Best: 8, Spread: 0.2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRepeatCountsEarlierRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run := func() (time.Duration, error) { time.Sleep(time.Second); return time.Second, nil }
		got, err := Repeat(run, func(_ int, spent time.Duration) bool { return spent >= 5*time.Second }, 4*time.Second)
		if err != nil || got.Runs != 2 || got.Median != time.Second {
			t.Errorf("got %+v and %v", got, err)
		}
	})
}

func TestTheBenchmarksRule(t *testing.T) {
	for each, want := range map[time.Duration]int{time.Microsecond: 1 + 7*200, 3 * time.Millisecond: 1 + 7*7, time.Second: 1 + 3} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			got, err := Measure(t.Context(), nil, func() error { calls++; time.Sleep(each); return nil })
			if err != nil || got != each || calls != want {
				t.Errorf("calls of %v: got %v and %v from %d, want %d", each, got, err, calls, want)
			}
		})
	}
}
