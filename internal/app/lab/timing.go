package lab

import (
	_ "embed"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/timing"
)

//go:embed instruments.cl
var instrumentsSource string

// instruments builds the kernels that serve the measuring itself.
func (s *Session) instruments() *cl.Program {
	// Without -w, PoCL warns of every 16-lane vector on a CPU with narrower registers.
	options := []cl.BuildOption{cl.WithFileName("instruments.cl"), cl.WithFlags("-w")}
	if s.Info.Kind == cl.CPU {
		options = append(options, Define("FOR_CPU", 1))
	}
	return Must(s.Device.Build(s.Ctx, instrumentsSource, options...))
}

const (
	enoughSamples = 25
	fewSamples    = 5
	// Runs so slow that few samples would cost this many budgets get fewer still.
	overdraft = 6
)

// budget is the time for the runs of one variant.
func (s *Session) budget() time.Duration {
	return Pick(s, 0, 15*time.Millisecond, 80*time.Millisecond, 40*time.Millisecond)
}

// sample repeats a trial until it has enough times, or has used its budget.
func (s *Session) sample(run trial) timing.Summary {
	return timing.Summarise(s.sampleUpTo(1, run, nil)...)
}

// sampleUpTo adds to times until they are that share of what [Session.sample] takes.
func (s *Session) sampleUpTo(share float64, run trial, times []time.Duration) []time.Duration {
	budget := share * float64(s.budget())
	Must(timing.Repeat(func() (time.Duration, error) {
		s.Must(s.Ctx.Err())
		times = append(times, max(run(), 1)) // a clock may be too coarse to see the work
		return times[len(times)-1], nil
	}, func(count int, elapsed time.Duration) bool {
		runs, spent := float64(count)/share, float64(elapsed)
		return runs >= enoughSamples || spent >= overdraft*budget || spent >= budget && runs >= fewSamples
	}, times...))
	return times
}

// timeHost times a function. The first call pays for the page faults of fresh
// memory, so it counts only if it is too slow to repeat.
func (s *Session) timeHost(solve func()) timing.Summary {
	const shortest, tooSlow = 200 * time.Microsecond, 700 * time.Millisecond
	calls := 1
	each := func() time.Duration {
		return Must(timing.Batch(s.Ctx, nil, calls, func() error { solve(); return nil }))
	}
	first := each()
	if first > tooSlow || s.Scale == Tiny {
		return timing.Summarise(first)
	}
	// A call too short for the clock is timed in batches.
	for first < 10*shortest && each()*time.Duration(calls) < shortest {
		calls *= 4
	}
	return s.sample(each)
}

// onHostClock times work from an empty queue to an empty queue.
func (s *Session) onHostClock(work func()) time.Duration {
	return Must(timing.Batch(s.Ctx, s.Queue, 1, func() error { work(); return nil }))
}

// deviceClock times commands of which only the last one's event is known.
//
// A kernel that spins goes before them, and keeps the device busy while the host
// prepares and queues the first. They then start when it ends, but for the
// device's pause between any two commands. Markers would not do: on an idle
// device, the time after one includes all that the host does before a launch.
type deviceClock struct {
	program *cl.Program
	sink    *cl.Buffer[uint32] // freed with the device
	turns   int                // enough to spin for headStart
	pause   time.Duration
	stopped bool // the driver reports times that mean nothing, as older Mesa does
}

const headStart = 400 * time.Microsecond

func (s *Session) deviceClock() *deviceClock {
	if s.runner.clock != nil {
		return s.runner.clock
	}
	c := &deviceClock{program: s.instruments(), sink: Must(cl.Alloc[uint32](s.Ctx, s.Device, 1)), turns: 64}
	// The least of three, since one run may have been interrupted.
	spun := func() time.Duration { return Must(c.spin(s, c.turns).Duration(s.Ctx)) }
	for !c.stopped && min(spun(), spun(), spun()) < headStart {
		c.turns *= 2
		c.stopped = c.turns > 1<<22 // no device takes so many turns so quickly
	}
	var pauses []time.Duration
	for range 9 {
		first, second := c.spin(s, c.turns), c.spin(s, 0)
		pauses = append(pauses, max(Must(second.Times(s.Ctx)).Start-Must(first.Times(s.Ctx)).End, 1))
	}
	c.pause = timing.Summarise(pauses...).Median
	s.runner.clock = c
	return c
}

func (c *deviceClock) spin(s *Session, turns int) *cl.Event {
	return Must(c.program.Launch(s.Queue, "spin", cl.Range1D(1).Group(1), c.sink, turns))
}

// onEitherClock times commands by the device's clock, unless that is stopped. One
// that is known to be alone needs no help in finding its start.
func (s *Session) onEitherClock(run func() (*cl.Event, error), alone bool) time.Duration {
	switch {
	case s.deviceClock().stopped:
		s.Note("This driver does not time its commands, so times are by the host's clock, and include the delay of a launch.")
		return s.onHostClock(func() { Must(run()) })
	case alone:
		return Must(Must(run()).Duration(s.Ctx))
	}
	return s.onDeviceClock(run)
}

func (s *Session) onDeviceClock(run func() (*cl.Event, error)) time.Duration {
	c := s.deviceClock()
	before := c.spin(s, c.turns)
	last := Must(Must(run()).Times(s.Ctx))
	s.Must(s.Queue.Finish(s.Ctx))
	return last.End - min(Must(before.Times(s.Ctx)).End+c.pause, last.Start)
}
