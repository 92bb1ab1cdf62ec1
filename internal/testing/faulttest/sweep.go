package faulttest

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// A Scenario uses the library, checks its results, and closes all that it has made.
type Scenario func() error

// ErrWrong is a scenario's error for a wrong result, which no fault excuses.
var ErrWrong = errors.New("wrong result")

// FailEachCall runs the scenario once for each OpenCL call that it makes, which
// then fails with status.
func (d *Driver) FailEachCall(t *testing.T, status driver.Status, run Scenario) {
	t.Helper()
	d.inTurn(t, run, d.Refuse, status, func(function string, err error) bool {
		// A call may do without an answer, or get it on a second try.
		return err == nil || names(err, function+": "+status.String()) && !errors.Is(err, cl.ErrDeviceLost)
	})
}

// FailEachCommand runs the scenario once for each command that it queues, which
// then fails on a device that survives. The scenario must wait for all of them.
func (d *Driver) FailEachCommand(t *testing.T, run Scenario) {
	t.Helper()
	status := driver.OutOfResources
	d.inTurn(t, run, d.Doom, status, func(function string, err error) bool {
		if err == nil {
			return function == "clEnqueueUnmapMemObject" // of pinned memory that is being freed
		}
		return names(err, "failed on the device: "+status.String()) && !errors.Is(err, cl.ErrDeviceLost)
	})
}

// KillAtEachCall runs the scenario, which opens a device of its own, once for
// each OpenCL call that it makes. That call and all later ones fail with status.
func (d *Driver) KillAtEachCall(t *testing.T, status driver.Status, run Scenario) {
	t.Helper()
	arm := func(trip func(string) driver.Status) {
		d.Kill(driver.Success)
		if d.Refuse(nil); trip != nil {
			d.Refuse(func(function string) driver.Status {
				d.dead = trip(function)
				return d.dead
			})
		}
	}
	d.inTurn(t, run, arm, status, func(function string, err error) bool {
		failure, ok := errors.AsType[*cl.DriverError](err)
		neverOpened := ok && strings.HasPrefix(failure.Op, "open ")
		return err == nil || neverOpened || errors.Is(err, cl.ErrDeviceLost) && !errors.Is(err, cl.ErrOutOfMemory)
	})
}

// inTurn has arm install a verdict that is status for the n-th question alone, for
// every n. After each turn no more handles are held than before.
func (d *Driver) inTurn(t *testing.T, run Scenario, arm func(func(string) driver.Status), status driver.Status, isFair func(function string, err error) bool) {
	t.Helper()
	if err := run(); err != nil { // what it compiles stays
		t.Fatal(err)
	}
	before, failures := d.Held(), 0
	for turn := 1; ; turn++ {
		var asked int
		var broken string
		arm(func(function string) driver.Status {
			if asked++; asked != turn {
				return driver.Success
			}
			broken = function
			return status
		})
		err := run()
		arm(nil)
		if broken == "" { // past the last call: the library has come through
			if err != nil || failures == 0 {
				t.Fatalf("after %d turns, of which %d failed: %v", turn-1, failures, err)
			}
			t.Logf("%d turns, of which %d failed", turn-1, failures)
			return
		}
		if errors.Is(err, ErrWrong) || !isFair(broken, err) {
			t.Errorf("turn %d, with %s broken: got %v", turn, broken, err)
		}
		if err != nil {
			failures++
		}
		d.WantHeld(t, fmt.Sprintf("turn %d, with %s broken", turn, broken), before)
	}
}

// names reports whether err says what was being done, and then gives the cause.
func names(err error, cause string) bool {
	if err == nil {
		return false
	}
	_, rest, _ := strings.Cut(err.Error(), "cl: ")
	return strings.Index(rest, ": "+cause) > 0
}

// WantHeld ends the test unless the handles come to be those given. Some are
// released in the background.
func (d *Driver) WantHeld(t testing.TB, when string, want map[string]int) {
	t.Helper()
	if !Eventually(func() bool { return maps.Equal(d.Held(), want) }) {
		t.Fatalf("%s: the handles are %v, want %v", when, d.Held(), want)
	}
}

// Eventually reports whether something happens before all hope is lost.
func Eventually(happened func() bool) bool {
	for start := time.Now(); !happened(); time.Sleep(min(time.Since(start), 10*time.Millisecond)) {
		if time.Since(start) > time.Minute {
			return false
		}
		runtime.Gosched()
	}
	return true
}
