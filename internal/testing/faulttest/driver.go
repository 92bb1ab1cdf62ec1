// Package faulttest puts a misbehaving OpenCL driver in front of the real one.
// Its own tests run the library's packages against that.
package faulttest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// Driver follows the handles of the whole process, and makes calls and commands
// fail or stall. A test that uses one must not be parallel.
type Driver struct {
	mu      sync.Mutex
	held    map[object]int
	freed   map[object]bool // lately
	reached map[string]bool
	refuse  func(function string) driver.Status
	doom    func(function string) driver.Status
	dead    driver.Status
	doomed  map[uintptr]driver.Status // by event
	owed    map[uintptr]driver.Status // by queue: the doom of a command without an event, which the next event shows
	unseen  map[uintptr]bool          // events whose end nobody has learnt of
	stall   *stall
}

type object struct {
	kind   string // as in the name of the function that releases it
	handle uintptr
}

// stall holds up each queue from its next kernel on.
type stall struct {
	queues, events map[uintptr]bool
	noticed        func()
	over           chan struct{}
}

// Install sends every OpenCL call through a new Driver until the test ends.
func Install(t testing.TB) *Driver {
	cltest.Device(t) // is never closed, so opened later it would pass for a leak
	d := &Driver{
		held: map[object]int{}, freed: map[object]bool{},
		reached: map[string]bool{}, doomed: map[uintptr]driver.Status{}, owed: map[uintptr]driver.Status{}, unseen: map[uintptr]bool{},
	}
	t.Cleanup(driver.Wrap(d.call))
	return d
}

func (d *Driver) locked(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

// Refuse asks verdict before each call, which fails unless that is Success.
// Verdicts are asked for one at a time. nil ends that.
func (d *Driver) Refuse(verdict func(function string) driver.Status) {
	d.locked(func() { d.refuse = verdict })
}

// Doom is Refuse for commands once they are queued, which then end with that status.
func (d *Driver) Doom(verdict func(function string) driver.Status) {
	d.locked(func() { d.doom = verdict })
}

// Kill makes every call fail with status, as on a dead context. Success ends that.
func (d *Driver) Kill(status driver.Status) { d.locked(func() { d.dead = status }) }

// Stall makes the kernels launched from now on seem to run until resume is called,
// and so hold up their queues. asked is closed once somebody waits for one.
func (d *Driver) Stall() (asked <-chan struct{}, resume func()) {
	noticed := make(chan struct{})
	s := &stall{map[uintptr]bool{}, map[uintptr]bool{}, sync.OnceFunc(func() { close(noticed) }), make(chan struct{})}
	d.locked(func() { d.stall = s })
	return noticed, sync.OnceFunc(func() {
		d.locked(func() { d.stall = nil })
		close(s.over)
	})
}

// Held returns how many handles of each kind have been made and not released
// since Install. One that is released too often counts under another name.
func (d *Driver) Held() map[string]int {
	counts := map[string]int{}
	d.locked(func() {
		for o, n := range d.held {
			if n > 0 {
				counts[o.kind] += n
			} else {
				counts[o.kind+" that was not held"] -= n
			}
		}
	})
	return counts
}

// Unfinished returns how many commands may still be running, for all that their
// owners have been told. An event's handle says less: it may outlive its command.
func (d *Driver) Unfinished() (n int) {
	d.locked(func() { n = len(d.unseen) })
	return n
}

// Unreached returns the functions that have never been refused.
func (d *Driver) Unreached() []string {
	var reached map[string]bool
	d.locked(func() { reached = maps.Clone(d.reached) })
	return slices.DeleteFunc(driver.Functions(), func(name string) bool { return reached[name] })
}

func (d *Driver) call(c driver.Call) (result uintptr, status driver.Status) {
	var dead bool
	d.locked(func() { status, dead = d.admit(c) })
	isWait := c.Name == "clWaitForEvents" || c.Name == "clFinish"
	// The real device is alive, so it must finish what a dead one would never touch.
	if status == driver.Success || dead && (isWait || strings.HasPrefix(c.Name, "clRelease")) {
		result = c.Make()
	}
	var held <-chan struct{}
	d.locked(func() {
		if status == driver.Success {
			d.note(c, result)
			status = d.amend(c)
		}
		if isWait {
			held = d.holdUp(c)
		}
	})
	if held != nil {
		<-held
	}
	if status == driver.Success {
		d.locked(func() { d.noteEnd(c) })
	}
	return result, status
}

// admit decides whether a call fails. A release counts even then: nobody can do more.
func (d *Driver) admit(c driver.Call) (status driver.Status, dead bool) {
	if kind, releases := strings.CutPrefix(c.Name, "clRelease"); releases {
		d.count(kind, c.Args[0], -1)
	}
	if d.dead == driver.Success && d.refuse != nil {
		if status = d.refuse(c.Name); status != driver.Success {
			d.reached[c.Name] = true
			return status, d.dead != driver.Success
		}
	}
	return d.dead, d.dead != driver.Success
}

func (d *Driver) count(kind string, handle uintptr, change int) {
	o := object{kind, handle}
	if change < 0 && d.held[o] == 0 && !d.freed[o] {
		return // an earlier test's, which is released in the background
	}
	if d.held[o] += change; d.held[o] != 0 {
		return
	}
	delete(d.held, o)
	delete(d.unseen, handle)
	if len(d.freed) == 512 { // or this would pass for a leak
		clear(d.freed)
	}
	d.freed[o] = true
}

// note records the handle that a call has made.
func (d *Driver) note(c driver.Call, result uintptr) {
	kind, creates := strings.CutPrefix(c.Name, "clCreate")
	switch {
	case c.Name == "clRetainContext":
		d.count("Context", c.Args[0], 1)
	case strings.HasPrefix(c.Name, "clEnqueue"):
		d.noteCommand(c)
	case !creates || result == 0:
	case kind == "Buffer" || kind == "SubBuffer" || kind == "Image":
		d.count("MemObject", result, 1)
	case strings.HasPrefix(kind, "Program"):
		d.count("Program", result, 1)
	default:
		d.count(kind, result, 1)
	}
}

func (d *Driver) noteCommand(c driver.Call) {
	place := len(c.Args) - 1
	if c.Name == "clEnqueueMapBuffer" {
		place-- // its status comes last
	}
	queue, event := c.Args[0], uintptr(0)
	if c.Args[place] != 0 {
		if event = *at[uintptr](c.Args[place]); event == 0 {
			return // the driver has refused the command
		}
	}
	if d.doom != nil {
		d.owed[queue] = cmp.Or(d.owed[queue], d.doom(c.Name))
	}
	if s := d.stall; s != nil {
		s.queues[queue] = s.queues[queue] || c.Name == "clEnqueueNDRangeKernel"
		s.events[event] = s.queues[queue]
	}
	if event == 0 {
		return
	}
	d.count("Event", event, 1)
	d.unseen[event] = true
	delete(d.doomed, event) // an earlier event had that address
	if d.owed[queue] != driver.Success {
		d.doomed[event] = d.owed[queue]
	}
	delete(d.owed, queue)
}

// noteEnd records that a call has reported the end of a command.
func (d *Driver) noteEnd(c driver.Call) {
	switch {
	case c.Name == "clWaitForEvents":
		delete(d.unseen, *at[uintptr](c.Args[1]))
	case c.Name == "clGetEventInfo" && *at[driver.Status](c.Args[3]) <= driver.Success:
		delete(d.unseen, c.Args[0])
	}
}

// amend changes what the driver has said of a command that is doomed or stalled.
func (d *Driver) amend(c driver.Call) driver.Status {
	const running = 1
	switch c.Name {
	case "clWaitForEvents":
		if d.doomed[*at[uintptr](c.Args[1])] != driver.Success {
			return driver.EarlierCommandFailed
		}
	case "clGetEventInfo":
		event, status := c.Args[0], at[driver.Status](c.Args[3])
		if d.stall != nil && d.stall.events[event] {
			*status = running
			d.stall.noticed()
		} else if *status == driver.Success {
			*status = d.doomed[event]
		}
	}
	return driver.Success
}

// holdUp returns what a blocking call has still to wait for, if anything.
func (d *Driver) holdUp(c driver.Call) <-chan struct{} {
	s := d.stall
	if s == nil || c.Name == "clFinish" && !s.queues[c.Args[0]] || c.Name == "clWaitForEvents" && !s.events[*at[uintptr](c.Args[1])] {
		return nil
	}
	s.noticed()
	return s.over
}

// at returns what an argument points at. The caller keeps that alive and in place.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }
