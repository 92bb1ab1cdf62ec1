package lab

import (
	"fmt"
	"math"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/plot"
)

// Ceilings are the most that a device was seen to do.
type Ceilings struct {
	Bandwidth  float64 `json:"gb_per_second"`    // GB/s, read and written together, of the fastest copy
	Arithmetic float64 `json:"gflop_per_second"` // GFLOP/s of float32 multiplications and additions in registers
	CopyBytes  int     `json:"copy_bytes"`       // the size of that copy's two arrays together

	cramped bool // the device allowed none that are sure to be larger than its caches
}

// Ceilings returns the device's ceilings, which the first call measures.
func (s *Session) Ceilings() Ceilings {
	if s.runner.ceilings == nil {
		// An array must be far larger than any cache.
		wanted := Pick(s, 1<<14, 1<<24, 1<<25, 1<<27)
		if s.Scale == Quick && s.Info.Kind == cl.GPU {
			wanted = 1 << 26
		}
		n := s.Fit(wanted, 8)
		s.runner.ceilings = &Ceilings{Arithmetic: s.arithmeticCeiling(), Bandwidth: s.copyCeiling(n), CopyBytes: 8 * n, cramped: n < wanted && 8*n <= largeCache}
	}
	return *s.runner.ceilings
}

// filled returns a buffer whose pages have all been touched.
func (s *Session) filled(n int) *cl.Buffer[float32] {
	b := Must(cl.Alloc[float32](s.Ctx, s.Device, n))
	s.Defer(b)
	Must(b.Fill(s.Queue, 1))
	return b
}

// rate returns billions a second for a command at its best: a ceiling must not
// sink because something else used the device meanwhile.
func (s *Session) rate(amount int, command func() (*cl.Event, error)) float64 {
	run := func() time.Duration { return s.onEitherClock(command, true) }
	run()
	return float64(amount) / float64(s.sample(run).Best)
}

func (s *Session) copyCeiling(n int) float64 {
	const stripVectors = 1 << 10
	dst, src := s.filled(n), s.filled(n)
	defer dst.Close()
	defer src.Close()
	program := s.instruments()
	kernel := func() (*cl.Event, error) {
		if s.Info.Kind == cl.CPU {
			return program.Launch(s.Queue, "copy_strips", cl.Range1D(n/16/stripVectors).Group(1), dst, src, stripVectors)
		}
		return program.Launch(s.Queue, "copy_vectors", cl.Range1D(n/4).Group(s.GroupFor(program, "copy_vectors")), dst, src)
	}
	return max(s.rate(8*n, kernel), s.rate(8*n, func() (*cl.Event, error) { return cl.Copy(s.Queue, dst, src) }))
}

func (s *Session) arithmeticCeiling() float64 {
	switch {
	case s.Scale == Tiny:
		return s.arithmeticRate("float", 1, 1, 1)
	case s.Info.Kind != cl.CPU:
		group := s.GroupFor(s.instruments(), "arithmetic_float")
		return s.arithmeticRate("float", 1, s.Fit(64*s.Info.ComputeUnits, 4*group), group)
	}
	// Twelve vectors of the width of the CPU's registers fit them; wider ones may not.
	best := 0.0
	for _, lanes := range []int{4, 8, 16} {
		best = max(best, s.arithmeticRate(fmt.Sprint("float", lanes), lanes, 16*s.Info.ComputeUnits, 1))
	}
	return best
}

// arithmeticRate lengthens the kernel until its start and end no longer count.
func (s *Session) arithmeticRate(vector string, lanes, groups, group int) float64 {
	const flopsPerRound, longEnough = 96, 3 * time.Millisecond
	data := s.filled(groups * group * lanes)
	defer data.Close()
	rounds := 16
	run := func() (*cl.Event, error) {
		// The chains settle at 2, far from overflow and from slow subnormal numbers.
		return s.instruments().Launch(s.Queue, "arithmetic_"+vector, cl.Range1D(groups*group).Group(group), data, float32(0.5), float32(1), rounds)
	}
	took := func() time.Duration { return s.onEitherClock(run, true) }
	for s.Scale != Tiny && rounds < 1<<20 && min(took(), took()) < longEnough {
		rounds *= 2
	}
	return s.rate(data.Len()*rounds*flopsPerRound, run)
}

// largeCache is about the most that a device's last cache holds, in bytes.
const largeCache = 64 << 20

// recordShare compares a row with whichever ceiling it is nearer to, and explains
// a row that is clearly above it.
func (p *Problem) recordShare(row *Row) {
	s := p.s
	bandwidth, arithmetic := row.Get(Bandwidth), row.Get(Arithmetic)
	if math.IsNaN(bandwidth) && math.IsNaN(arithmetic) {
		return
	}
	ceilings, share, footprint := s.Ceilings(), 0.0, 0
	for _, one := range []float64{bandwidth / ceilings.Bandwidth, arithmetic / ceilings.Arithmetic} {
		if one > share {
			share = one
		}
	}
	row.Set(Share, 100*share)
	if ceilings.cramped && bandwidth > 0 {
		s.Note("The device's memory allowed only arrays of %s for the ceiling of bandwidth. That may be a cache's speed, and the shares too low.",
			plot.Format(float64(ceilings.CopyBytes/2), "B"))
	}
	p.each(func(a array) { footprint += a.size() })
	switch {
	case share <= 1+leastEffect:
	case arithmetic > ceilings.Arithmetic:
		s.Note("“%s” is above the ceiling for arithmetic, which was measured with plain float32 multiplications and additions.", row.Variant)
	case footprint <= min(largeCache, ceilings.CopyBytes/2):
		s.Note("Shares above 100 %% are the cache's doing: small arrays can stay there from one run to the next, whereas the ceiling is for two arrays of %s.",
			plot.Format(float64(ceilings.CopyBytes/2), "B"))
	default:
		s.Note("Shares above 100 %% are possible because the ceiling is a copy's speed: a kernel that mostly reads, " +
			"or finds some of the bytes counted in a cache or in local memory, can beat it.")
	}
}
