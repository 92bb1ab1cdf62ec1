package lab

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

// A ceiling's kernel does the same work every time. So when it runs in turn with a variant,
// it gives both the ceiling of that moment and a measure of what else the machine was doing.

// mostSlowdown is how much longer than at its best that kernel may take beside a variant.
const mostSlowdown = 1.6

// beside is the rates of a ceiling's kernel, measured in turn with a variant.
type beside struct {
	rates      []float64
	best       float64 // of the whole run so far, these included
	arithmetic bool    // or else bandwidth
}

// ceiling returns the rate that the variant is to be compared with.
func (b beside) ceiling() float64 {
	if len(b.rates) == 0 {
		return b.best
	}
	return slices.Max(b.rates)
}

// slowdown returns the kernel's mean time as a multiple of its best. A median would overlook
// another program that takes the device for some runs and leaves it for the others. The slowest
// run is left out, since one interruption spoils nothing.
func (b beside) slowdown() float64 {
	if len(b.rates) < 2 {
		return 1
	}
	sum := 0.0
	for _, rate := range slices.Sorted(slices.Values(b.rates))[1:] {
		sum += b.best / rate
	}
	return sum / float64(len(b.rates)-1)
}

// sampleBeside times a variant, whose last run took so long, and before, amid and after
// its runs the ceiling that its work is nearer to.
func (s *Session) sampleBeside(run trial, last time.Duration, work Work) (timing.Summary, beside) {
	c := s.ceilings()
	b := beside{arithmetic: float64(work.Flops)/c.Arithmetic > float64(work.Bytes)/c.Bandwidth}
	measure, best := c.copying, &c.Bandwidth
	if b.arithmetic {
		measure, best = c.computing, &c.Arithmetic
	}
	if measure == nil {
		b.best = *best
		return s.sample(run), b
	}
	var times []time.Duration
	for _, share := range []float64{0.5, 1} {
		b.rates = append(b.rates, measure(s)...)
		if last < s.budget() {
			run() // to bring back into the cache what the copy has put out
		}
		times = s.sampleUpTo(share, run, times)
	}
	b.rates = append(b.rates, measure(s)...)
	*best = max(*best, slices.Max(b.rates))
	b.best = *best
	return timing.Summarise(times...), b
}

// Noisy reports whether something else slowed the device down while the row was timed.
func (r *Row) Noisy() bool { return r.OK() && r.Slowdown > mostSlowdown }

// largeCache is about the most that a device's last cache holds, in bytes.
const largeCache = 64 << 20

// recordShare compares a row with its ceiling, and finds the reason if it is clearly above.
// A noisy row gets no share.
func (p *Problem) recordShare(row *Row, b beside, explained bool) {
	s, rate := p.s, row.Get(Bandwidth)
	if b.arithmetic {
		rate = row.Get(Arithmetic)
	}
	if math.IsNaN(rate) {
		return
	}
	if row.Noisy() {
		row.Set(Share, math.NaN())
		return
	}
	ceilings, share, footprint := s.ceilings(), rate/b.ceiling(), 0
	row.Set(Share, 100*share)
	copied := plot.Format(float64(ceilings.CopyBytes/2), "B")
	if ceilings.cramped && !b.arithmetic {
		s.Note("The device's memory allowed only arrays of %s for the ceiling of bandwidth. That may be a cache's speed, and the shares too low.", copied)
	}
	p.each(func(a array) { footprint += a.size() })
	switch {
	case share <= 1+leastEffect || explained:
	case b.arithmetic:
		row.whyAbove = fmt.Sprintf("“%s” is above the ceiling for arithmetic, which was measured with plain float32 multiplications and additions.", row.Variant)
	case footprint <= min(largeCache, ceilings.CopyBytes/2):
		row.whyAbove = "Shares above 100 % are possible because small arrays can stay in a cache from one run to the next, " +
			"whereas the ceiling is for two arrays of " + copied + "."
	default:
		row.whyAbove = "Shares above 100 % are possible because the ceiling is a copy's speed: a kernel that mostly reads, " +
			"or finds some of the bytes counted in a cache or in local memory, can beat it."
	}
}

// judgeNoise ends an experiment. It is worthless if over a third of its timed rows are
// noisy, and then no figure of it deserves an explanation.
func (s *Session) judgeNoise() {
	timed, noisy, worst := 0, 0, 0.0
	for _, row := range s.Rows() {
		if row.OK() && row.Slowdown > 0 {
			timed, worst = timed+1, max(worst, row.Slowdown)
		}
		if row.Noisy() {
			noisy++
		}
	}
	cause := fmt.Sprintf("Beside %d of the %d timed rows, a kernel with fixed work took up to %.1f times as long as at its best, so something else was using the machine.",
		noisy, timed, worst)
	if 3*noisy > timed {
		s.outcome.Worthless = "These times are worthless, and so is what is concluded from them. " + cause + " Run the lab again when it is idle."
		return
	}
	if noisy > 0 {
		s.Note("Do not trust the rows that are marked as noisy. %s", cause)
	}
	for _, row := range s.Rows() {
		if row.OK() && row.whyAbove != "" {
			s.Note("%s", row.whyAbove)
		}
	}
}
