package lab

import (
	"cmp"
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

// Args are a kernel's arguments, as [cl.Program.Launch] takes them.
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
	Lacks string       // if not empty, what the device would need to run it
}

// Kernel is a variant's kernel, or the student's in its place, with the shape of
// its launches.
type Kernel struct {
	s       *Session
	program *cl.Program
	name    string
	items   Size
	shape   launchShape
}

// launchShape says how to cover a problem with work-groups.
type launchShape struct {
	group     Size
	perItem   Size // how many of the problem's items a work-item takes; 0 counts as 1
	maxGroups int  // along x; 0 is no limit
}

// groups returns how many work-groups cover the items along each dimension.
func (l launchShape) groups(items Size) (count Size) {
	for i := range count {
		reach := max(l.group[i], 1) * max(l.perItem[i], 1)
		count[i] = (items[i] + reach - 1) / reach
	}
	count[0] = min(count[0], cmp.Or(l.maxGroups, count[0]))
	return count
}

func (l launchShape) cover(items Size) cl.Range {
	count := l.groups(items)
	x, y := max(l.group[0], 1), max(l.group[1], 1)
	r, sides := cl.Range1D(count[0]*x), []int{x}
	if items[1] != 0 {
		r, sides = cl.Range2D(count[0]*x, count[1]*y), []int{x, y}
	}
	if l.group == (Size{}) {
		return r
	}
	return r.Group(sides...)
}

// Groups returns the number of work-groups that [Kernel.Launch] starts.
func (k *Kernel) Groups() int { return k.shape.groups(k.items).Count() }

// Launch queues the kernel over the variant's items.
func (k *Kernel) Launch(args ...any) (*cl.Event, error) { return k.LaunchOver(k.items, args...) }

// LaunchOver queues the kernel over other items.
func (k *Kernel) LaunchOver(items Size, args ...any) (*cl.Event, error) {
	event, err := k.program.Launch(k.s.Queue, k.name, k.shape.cover(items), args...)
	if err != nil {
		// Some drivers run more than they admit to, so the limits only explain a refusal.
		return nil, cmp.Or(k.pastLimits(), err)
	}
	return event, nil
}

func (k *Kernel) pastLimits() error {
	info, err := k.program.Kernel(k.name)
	device, group := k.s.Info, k.shape.group
	switch {
	case err != nil:
		return err
	case group.Count() > info.MaxGroupSize:
		return lacks("its work-group has %d work-items, and the device allows this kernel %d", group.Count(), info.MaxGroupSize)
	case group[0] > device.MaxGroupShape[0] || group[1] > device.MaxGroupShape[1]:
		return lacks("its work-group is %v, and the device allows at most %v", group, Size(device.MaxGroupShape[:2]))
	case info.LocalMemory > device.LocalMemory:
		return lacks("it needs %d bytes of local memory, and the device has %d", info.LocalMemory, device.LocalMemory)
	}
	return nil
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
