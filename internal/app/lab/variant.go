package lab

import (
	"fmt"
	"time"

	"github.com/clkit-go/clkit/cl"
)

// Size is a number of work-items along x, and along y unless that is 0.
type Size [2]int

// String returns a text such as "256" or "32 × 8".
func (s Size) String() string {
	if s[1] == 0 {
		return fmt.Sprint(s[0])
	}
	return fmt.Sprintf("%d × %d", s[0], s[1])
}

// Count returns the number of work-items.
func (s Size) Count() int { return s[0] * max(s[1], 1) }

// Args are a kernel's arguments, as [cl.Program.Launch] takes them, but with [Local].
type Args []any

// Variant is one way to solve a problem. It has a Kernel with either Args or
// Steps, or else Run, or else Timed. Steps and Run return their last event.
type Variant struct {
	Name string
	At   Parameter // the problem's by default
	Work *Work     // the problem's by default

	Kernel  string
	Program *cl.Program      // the lab's by default
	Options []cl.BuildOption // for the lab's program
	Items   Size             // rounded up to whole work-groups
	Group   Size             // the driver's choice by default
	Args    Args
	Steps   func(k *Kernel) (*cl.Event, error) // launches the kernel as often as it needs

	Run     func() (*cl.Event, error) // queues any commands on the session's queue
	Library []string                  // the library's files that Run runs, such as "kernels/map.cl"

	// Timed runs once, to the end, and returns its own measure of the time.
	Timed func() (time.Duration, error)
	// HostClock counts the host's work too: the time runs until the queue is empty.
	HostClock bool

	Check func() error // replaces the comparison of the outputs, whose Values it may read
	Racy  bool         // a race on purpose: a wrong result is its outcome, not a failure
	Rough bool         // OpenCL promises no accuracy: a wrong value skips it, and is no failure
	Lacks string       // if not empty, what the device would need to run it
}

// trial runs a variant once, to the end, and returns its time.
type trial func() time.Duration

// trial picks the clock for a variant. k is nil unless the variant has a kernel.
func (s *Session) trial(v Variant, k *Kernel) trial {
	run := v.Run
	switch {
	case v.Timed != nil:
		return func() time.Duration { return Must(v.Timed()) }
	case v.Steps != nil:
		run = func() (*cl.Event, error) { return v.Steps(k) }
	case k != nil:
		run = func() (*cl.Event, error) { return k.Launch(v.Args...) }
	}
	if v.HostClock {
		return func() time.Duration { return s.onHostClock(func() { Must(run()) }) }
	}
	return func() time.Duration { return s.onEitherClock(run, k != nil && v.Steps == nil) }
}
