package cl_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

func TestWhichFailuresLoseTheDevice(t *testing.T) {
	faults := faulttest.Install(t)
	for _, c := range []struct {
		status   driver.Status
		lasts    bool // every later call fails too
		want     error
		survives bool
	}{
		{driver.OutOfResources, false, cl.ErrOutOfMemory, true},
		{driver.AllocationFailure, false, cl.ErrOutOfMemory, true},
		{driver.OutOfHostMemory, true, cl.ErrOutOfMemory, true},
		{driver.OutOfResources, true, cl.ErrDeviceLost, false},
		{driver.AllocationFailure, true, cl.ErrDeviceLost, false},
		{driver.InvalidQueue, false, cl.ErrDeviceLost, false},
		{driver.IllegalAccess, false, cl.ErrDeviceLost, false},
	} {
		dev := ownDevice(t)
		faults.Refuse(func(function string) driver.Status {
			if function == "clCreateBuffer" || c.lasts {
				return c.status
			}
			return driver.Success
		})
		_, err := cl.Alloc[byte](t.Context(), dev, 1)
		faults.Refuse(nil)
		wantError(t, err, c.want, "allocate", c.status.String())
		if errors.Is(err, cl.ErrOutOfMemory) != c.survives || (dev.Err() == nil) != c.survives {
			t.Errorf("%+v: got %v, and then %v", c, err, dev.Err())
		}
	}
}

func TestLostDeviceRefusesEverythingAndOpensAgain(t *testing.T) {
	faults := faulttest.Install(t)
	x := newThings(t)
	faults.Kill(driver.OutOfResources)
	wantError(t, errorOf(x.buffer.Fill(x.q, 1)), cl.ErrDeviceLost, "fill")
	faults.Kill(driver.Success)
	faults.Refuse(func(function string) driver.Status {
		if strings.HasPrefix(function, "clEnqueue") || strings.HasPrefix(function, "clCreate") {
			t.Errorf("%s was called", function)
		}
		return driver.Success
	})
	for name, call := range x.calls(t.Context(), x.image != nil) {
		if err := call(); !errors.Is(err, cl.ErrDeviceLost) || !strings.Contains(err.Error(), "clEnqueueFillBuffer") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	faults.Refuse(nil)
	check(t, x.dev.Close())
	faults.WantHeld(t, "after Close", map[string]int{})

	dev := ownDevice(t)
	runScale(t, dev, must(dev.Build(t.Context(), scaleSource))(t))
}

func TestLossWakesWaitersAndCloseDoesNotHang(t *testing.T) {
	for _, wait := range []string{"block", "poll"} {
		t.Setenv("CLKIT_WAIT", wait)
		faults := faulttest.Install(t)
		dev := budgeted(t, 1)
		q, program := dev.Queue(), must(dev.Build(t.Context(), scaleSource))(t)
		b := must(cl.Upload(t.Context(), q, make([]float32, 3)))(t)
		_, resume := faults.Stall()
		event := must(program.Launch(q, "scale", cl.Range1D(3), b, float32(2)))(t)
		inLine, waited := joinLine(t.Context(), t, dev, 1), make(chan error)
		go func() { waited <- event.Wait(t.Context()) }()

		faults.Refuse(func(function string) driver.Status {
			if function == "clCreateCommandQueue" {
				return driver.InvalidContext
			}
			return driver.Success
		})
		wantError(t, errorOf(dev.NewQueue()), cl.ErrDeviceLost)
		wantError(t, (<-inLine).err, cl.ErrDeviceLost, "allocate")
		wantError(t, <-waited, cl.ErrDeviceLost, "launch scale")
		check(t, dev.Close())
		if faults.Held()["MemObject"] != 1 {
			t.Error("the memory of a kernel that may be running was freed")
		}
		resume()
		faults.WantHeld(t, "once the driver answers", map[string]int{})
	}
}

func TestFailureCrossesToAQueueThatWaited(t *testing.T) {
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	b, second := must(cl.Alloc[float32](t.Context(), dev, 3))(t), newQueue(t, dev)
	faults.Doom(func(string) driver.Status { return driver.OutOfResources })
	filled := must(b.Fill(dev.Queue(), 1))(t)
	faults.Doom(nil)
	err := second.WaitFor(filled)
	if err == nil {
		err = b.Download(t.Context(), second, make([]float32, 3))
	}
	wantError(t, err, nil, "fill: failed on the device")
}

// A kernel's bad address kills a context on a GPU, and the process on a CPU. The
// driver logs the fault, and may disturb the card's other users, so it is asked for by name.
func TestRealFaultLosesTheDevice(t *testing.T) {
	if info := cltest.Device(t).Info(); os.Getenv("CLKIT_TEST_FAULT") != "1" || info.Kind != cl.GPU || info.UnifiedMemory {
		t.Skip("this needs CLKIT_TEST_FAULT=1 and a discrete GPU")
	}
	t.Logf("%s", inChild(t, func() {
		dev := ownDevice(t)
		b := must(cl.Alloc[float32](t.Context(), dev, 1))(t)
		program := must(dev.Build(t.Context(), `__kernel void stray(__global float *a, long at) { a[at] = 1; }`))(t)
		err := steps(
			func() error { return errorOf(program.Launch(dev.Queue(), "stray", cl.Range1D(1), b, 1<<42)) },
			func() error { return b.Download(context.Background(), dev.Queue(), []float32{0}) },
		)
		wantError(t, err, cl.ErrDeviceLost)
		check(t, dev.Close())
		again := opened(t, func(dev *cl.Device, program *cl.Program) error { return useMemory(t.Context(), dev, program) })()
		fmt.Printf("the fault gave: %v\nopening the device again gave: %v\n", err, again)
	}))
}
