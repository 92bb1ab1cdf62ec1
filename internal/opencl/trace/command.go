package trace

import "time"

// A Device stands for an open device, and so for one clock. Its address tells it
// from another of the same name.
type Device struct{ Name string }

// A Command is one entry in a device's queue.
type Command struct {
	Device        *Device
	Queue         int // from 1
	Name          string
	Kernel        bool
	Bytes         int   // moved or filled
	Global, Group []int // of a kernel; no Group if the driver chose it

	recording *Recording
	enqueued  time.Duration // on the host's clock, just before the driver was called
	ended     bool
	times     [4]int64 // queued, submitted, start and end, on the device's clock
	err       error
}

// Enqueue records a command that is about to be given to the driver. It returns
// nil if the command is not kept.
func Enqueue(c Command) (kept *Command) {
	r := current.Load()
	if r == nil {
		return nil
	}
	r.update(func(now time.Duration) {
		if len(r.commands) == r.limit {
			r.dropped.commands++
			return
		}
		c.recording, c.enqueued = r, now
		kept, r.commands = &c, append(r.commands, &c)
	})
	return kept
}

// End records the driver's four times for the command, in nanoseconds, or why
// there are none. It does nothing for nil.
func (c *Command) End(times [4]int64, err error) {
	if c != nil {
		c.recording.update(func(time.Duration) { c.ended, c.times, c.err = true, times, err })
	}
}

// timed is false too for a driver that answers with zeros.
func (c *Command) timed() bool {
	return c.ended && c.err == nil && c.times[0] != 0 && c.times[3] >= c.times[2]
}

// alignmentWindow is how long two clocks are trusted not to drift apart.
const alignmentWindow = 250 * time.Millisecond

// A window is a stretch of time on one device.
type window struct {
	device *Device
	number time.Duration
}

func (c *Command) window() window { return window{c.Device, c.enqueued / alignmentWindow} }

// clockOffsets returns what to add to a device's times to get the host's.
//
// OpenCL 1.2 cannot read both clocks at once. But a driver stamps a command as
// queued shortly after the host has read its own clock, so each command gives a
// lower bound. The greatest bound in a window is short by the quickest enqueue.
func clockOffsets(commands []*Command) map[window]time.Duration {
	offsets := map[window]time.Duration{}
	for _, c := range commands {
		if !c.timed() {
			continue
		}
		bound := c.enqueued - time.Duration(c.times[0])
		if best, ok := offsets[c.window()]; !ok || bound > best {
			offsets[c.window()] = bound
		}
	}
	return offsets
}
