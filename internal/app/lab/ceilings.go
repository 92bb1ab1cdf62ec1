package lab

import (
	"fmt"
	"slices"
	"time"

	"github.com/clkit-go/clkit/cl"
)

// Ceilings are the most that a device was seen to do.
type Ceilings struct {
	Bandwidth  float64 `json:"gb_per_second"`    // GB/s, read and written together, of the fastest copy
	Arithmetic float64 `json:"gflop_per_second"` // GFLOP/s of float32 multiplications and additions in registers
	CopyBytes  int     `json:"copy_bytes"`       // the size of that copy's two arrays together

	cramped bool // the device allowed none that are sure to be larger than its caches
	// These measure each ceiling again, beside a variant. They are nil at the tiny scale.
	copying, computing probe
}

// A probe does a fixed piece of work several times, and returns the rate of each in
// billions a second. Its buffers are freed with the device.
type probe func(s *Session) []float64

// probeOf returns the probe of a command that does so much work. Its runs are queued back to
// back, and each lasts from the end of the one before, so that no wait for the device is missed.
func probeOf(amount int, command func(q *cl.Queue) (*cl.Event, error)) probe {
	return func(s *Session) (rates []float64) {
		events := make([]*cl.Event, Pick(s, 1, 6, 6, 6))
		if s.deviceClock().stopped {
			for range events {
				rates = append(rates, float64(amount)/float64(s.timeAlone(command)))
			}
			return rates
		}
		for i := range events {
			events[i] = Must(command(s.Queue))
		}
		Must(events[len(events)-1].Times(s.Ctx)) // so that the host sleeps until the end
		since := Must(events[0].Times(s.Ctx)).Start
		for _, event := range events {
			t := Must(event.Times(s.Ctx))
			rates, since = append(rates, float64(amount)/float64(max(t.End-min(since, t.Start), 1))), t.End
		}
		return rates
	}
}

// ceilings returns the device's ceilings, which the first call measures.
func (s *Session) ceilings() *Ceilings {
	if s.runner.ceilings != nil {
		return s.runner.ceilings
	}
	// An array must be far larger than any cache, and leave the problems their room.
	wanted := Pick(s, 1<<14, 1<<24, 1<<25, 1<<27)
	if s.Scale == Quick && s.isFastGPU() {
		wanted = 1 << 26
	}
	n := s.Fit(wanted, 8)
	for int64(8*n) > max(s.Info.GlobalMemory/8, leastBuffer) {
		n /= 2
	}
	c := &Ceilings{CopyBytes: 8 * n, cramped: n < wanted && 8*n <= largeCache}
	c.computing, c.Arithmetic = s.fastest(s.arithmeticProbes())
	c.copying, c.Bandwidth = s.fastest(s.copyProbes(n))
	if s.Scale == Tiny {
		c.copying, c.computing = nil, nil
	}
	s.runner.ceilings = c
	return c
}

// fastest judges each probe at its best: a ceiling must not sink because something else
// used the device meanwhile. They take turns, so that a busy spell falls on all.
func (s *Session) fastest(probes []probe) (best probe, most float64) {
	for range Pick(s, 1, 3, 5, 5) {
		for _, p := range probes {
			if rate := slices.Max(p(s)); rate > most {
				best, most = p, rate
			}
		}
	}
	return best, most
}

// filled returns a buffer whose pages have all been touched.
func (s *Session) filled(n int) *cl.Buffer[float32] {
	b := Must(cl.Alloc[float32](s.Ctx, s.Device, n))
	Must(b.Fill(s.Queue, 1))
	return b
}

// timeAlone returns the time of one command, which is never 0.
func (s *Session) timeAlone(command func(q *cl.Queue) (*cl.Event, error)) time.Duration {
	return max(s.onEitherClock(func() (*cl.Event, error) { return command(s.Queue) }, true), 1)
}

// probeTime is the least that a probe's run should take, so that its start and end do not count.
// It should not take much more: on a busy machine, only short work ever runs undisturbed.
const probeTime = time.Millisecond

// copyProbes returns a kernel's copy and the driver's. Each run copies the next piece
// of the arrays, which has been out of use for the longest.
func (s *Session) copyProbes(n int) []probe {
	const stripVectors, mostPieces = 1 << 10, 8
	program := s.instruments()
	byKernel := func(q *cl.Queue, dst, src *cl.Buffer[float32]) (*cl.Event, error) {
		if s.Info.Kind == cl.CPU {
			return program.Launch(q, "copy_strips", cl.Range1D(src.Len()/16/stripVectors).Group(1), dst, src, stripVectors)
		}
		return program.Launch(q, "copy_vectors", cl.Range1D(src.Len()/4).Group(s.GroupFor(program, "copy_vectors")), dst, src)
	}
	dst, src := s.filled(n), s.filled(n)
	whole := func() time.Duration {
		return s.timeAlone(func(q *cl.Queue) (*cl.Event, error) { return byKernel(q, dst, src) })
	}
	length := n
	if s.Scale != Tiny {
		for took := min(whole(), whole()); took >= 2*probeTime && length > max(n/mostPieces, 16*stripVectors); took /= 2 {
			length /= 2
		}
	}
	var pieces [][2]*cl.Buffer[float32]
	for first := 0; first < n; first += length {
		pieces = append(pieces, [2]*cl.Buffer[float32]{Must(dst.Slice(first, length)), Must(src.Slice(first, length))})
	}
	turn := 0
	inTurn := func(move func(q *cl.Queue, dst, src *cl.Buffer[float32]) (*cl.Event, error)) probe {
		return probeOf(8*length, func(q *cl.Queue) (*cl.Event, error) {
			turn = (turn + 1) % len(pieces)
			return move(q, pieces[turn][0], pieces[turn][1])
		})
	}
	return []probe{inTurn(byKernel), inTurn(cl.Copy[float32])}
}

func (s *Session) arithmeticProbes() (probes []probe) {
	switch {
	case s.Scale == Tiny:
		return []probe{s.arithmeticProbe("float", 1, 1, 1)}
	case s.Info.Kind != cl.CPU:
		group := s.GroupFor(s.instruments(), "arithmetic_float")
		return []probe{s.arithmeticProbe("float", 1, s.Fit(64*s.Info.ComputeUnits, 4*group), group)}
	}
	// Twelve vectors of the width of the CPU's registers fit them; wider ones may not.
	for _, lanes := range []int{4, 8, 16} {
		probes = append(probes, s.arithmeticProbe(fmt.Sprint("float", lanes), lanes, 16*s.Info.ComputeUnits, 1))
	}
	return probes
}

func (s *Session) arithmeticProbe(vector string, lanes, groups, group int) probe {
	const flopsPerRound = 96
	program, data, rounds := s.instruments(), s.filled(groups*group*lanes), 16
	run := func(q *cl.Queue) (*cl.Event, error) {
		// The chains settle at 2, far from overflow and from slow subnormal numbers.
		return program.Launch(q, "arithmetic_"+vector, cl.Range1D(groups*group).Group(group), data, float32(0.5), float32(1), rounds)
	}
	for s.Scale != Tiny && rounds < 1<<20 && min(s.timeAlone(run), s.timeAlone(run), s.timeAlone(run)) < probeTime {
		rounds *= 2
	}
	return probeOf(data.Len()*rounds*flopsPerRound, run)
}
