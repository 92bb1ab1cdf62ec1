package lab

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

// madeUp returns a session whose copy has a best of 10 GB/s, and now runs at the given rates in turn.
func madeUp(t *testing.T, log *strings.Builder, rates ...float64) *Session {
	s, turn := onPaper(), -1
	s.Ctx, s.Scale = t.Context(), Quick
	s.runner.ceilings = &Ceilings{Bandwidth: 10, Arithmetic: 100, CopyBytes: 1 << 30, copying: func(*Session) (got []float64) {
		log.WriteString("c")
		for range 3 {
			turn++
			got = append(got, rates[turn%len(rates)])
		}
		return got
	}}
	return s
}

// measureOnPaper adds the row of a variant that moves its bytes at the given rate.
func measureOnPaper(s *Session, log *strings.Builder, rate int) *Row {
	row := s.Add("kernel", Parameter{})
	(&Problem{s: s}).timeRow(row, Work{Bytes: 1000 * rate}, time.Microsecond, func() time.Duration {
		log.WriteString("k")
		return time.Microsecond
	})
	return row
}

func TestTheCeilingIsMeasuredBesideTheKernel(t *testing.T) {
	var log strings.Builder
	s := madeUp(t, &log, 8, 7.5, 7)
	if share := measureOnPaper(s, &log, 4).Get(Share); math.Abs(share-50) > 1e-9 {
		t.Errorf("4 GB/s beside a copy at 8 is %v %% of the ceiling", share)
	}
	if turns := string(slices.Compact([]byte(log.String()))); turns != "ckckc" {
		t.Errorf("the copy and the kernel ran in the order %s", log.String())
	}
}

func TestNoiseIsNotBlamedOnTheCache(t *testing.T) {
	for name, c := range map[string]struct {
		rates []float64
		noisy bool
	}{
		"quiet":                   {[]float64{10, 9, 8.5}, false},
		"one interruption":        {[]float64{10, 9, 9, 9, 0.1, 9, 9, 9, 9}, false},
		"busy throughout":         {[]float64{3, 3.1}, true},
		"shared in turns":         {[]float64{10, 10, 2}, true},
		"busy when the run began": {[]float64{40, 39}, false},
	} {
		var log strings.Builder
		s := madeUp(t, &log, c.rates...)
		row := measureOnPaper(s, &log, 21)
		s.judgeNoise()
		share, notes := row.Get(Share), strings.Join(s.outcome.Notes, " ")
		if row.Noisy() != c.noisy || math.IsNaN(share) != c.noisy || (s.outcome.Worthless != "") != c.noisy || strings.Contains(notes, "cache") != (share > 100) {
			t.Errorf("%s: the share is %v %%, the verdict %q and the notes %q", name, share, s.outcome.Worthless, notes)
		}
	}
}

func TestAFewNoisyRowsSpoilOnlyThemselves(t *testing.T) {
	s := onPaper()
	fast, slow, disturbed := timed(s, "fast", 1, 0), timed(s, "slow", 2, 0), timed(s, "disturbed", 2, 0)
	fast.Slowdown, slow.Slowdown, disturbed.Slowdown, fast.whyAbove = 1.1, 1.5, 3, "a cache"
	s.Expect(fast, slow, "of X")
	s.Expect(fast, disturbed, "of X")
	s.judgeNoise()
	requireLines(t, s.outcome.Conclusions, "2 times as fast", "within noise")
	requireLines(t, s.outcome.Notes, "Beside 1 of the 3 timed rows, a kernel with fixed work took up to 3.0 times", "a cache")

	s.outcome.Notes, slow.Slowdown = nil, 2
	s.judgeNoise()
	requireLines(t, append(s.outcome.Notes, s.outcome.Worthless), "worthless")
}
