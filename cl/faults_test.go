package cl_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// steps runs each function in turn, up to the first error.
func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func sameValues(got []float32, want ...float32) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("%w: got %v, want %v", faulttest.ErrWrong, got, want)
	}
	return nil
}

// useBuffers sends 1, 2, 3, 4 through every kind of command on a buffer.
func useBuffers(ctx context.Context, q *cl.Queue, program *cl.Program) error {
	dev, borrowed := q.Device(), make([]float32, 4)
	var (
		whole, part, other, host *cl.Buffer[float32]
		second                   *cl.Queue
		pinned                   *cl.Pinned[float32]
		copied                   *cl.Event
	)
	pool := cl.NewPool(dev)
	defer func() {
		for _, made := range []interface{ Close() error }{whole, part, other, host, pinned, second, pool} {
			_ = made.Close() // some are nil
		}
	}()
	return steps(
		func() (err error) { whole, err = cl.Upload(ctx, q, []float32{1, 2, 3, 4, 5}); return err },
		func() (err error) { part, err = whole.Slice(0, 4); return err },
		func() (err error) { other, err = cl.Get[float32](ctx, pool, q, 4); return err },
		func() (err error) { host, err = cl.Borrow(dev, borrowed); return err },
		func() (err error) { pinned, err = cl.NewPinned[float32](ctx, dev, 4); return err },
		func() (err error) { second, err = dev.NewQueue(); return err },
		func() error { return errorOf(other.Fill(q, 0)) },
		func() error { return errorOf(program.Launch(q, "scale", cl.Range1D(4), part, float32(2))) },
		func() (err error) { copied, err = cl.Copy(q, other, part); return err },
		func() error { return second.WaitFor(copied) },
		func() error { return errorOf(other.DownloadPinned(second, 0, pinned, 4)) },
		func() error { return errorOf(host.WritePinned(second, 0, pinned, 4)) },
		func() error { return errorOf(second.Marker()) },
		func() error { return host.Sync(ctx, second) },
		func() error { return errorOf(copied.Times(ctx)) },
		func() error { return sameValues(borrowed, 2, 4, 6, 8) },
	)
}

// useImages does the same with an image.
func useImages(ctx context.Context, q *cl.Queue) error {
	var (
		image   *cl.Image[float32]
		buffer  *cl.Buffer[float32]
		sampler *cl.Sampler
	)
	defer func() { _, _, _ = image.Close(), buffer.Close(), sampler.Close() }()
	dev, out := q.Device(), make([]float32, 4)
	return steps(
		func() (err error) { sampler, err = cl.NewSampler(dev, cl.Sampling{}); return err },
		func() (err error) { image, err = cl.NewImage[float32](ctx, dev, 1, 1, 4); return err },
		func() (err error) { buffer, err = cl.Alloc[float32](ctx, dev, 4); return err },
		func() error { return image.Write(ctx, q, []float32{1, 2, 3, 4}) },
		func() error { return errorOfCopy(image.CopyTo(q, buffer)) },
		func() error { return errorOfCopy(image.CopyFrom(q, buffer)) },
		func() error { return image.Download(ctx, q, out) },
		func() error { return sameValues(out, 1, 2, 3, 4) },
	)
}

// useMemory runs both on a new queue, since a failed command spoils its own.
func useMemory(ctx context.Context, dev *cl.Device, program *cl.Program) error {
	q, err := dev.NewQueue()
	if err != nil {
		return err
	}
	defer q.Close()
	if err := useBuffers(ctx, q, program); err != nil || !dev.Info().Images {
		return err
	}
	return useImages(ctx, q)
}

// opened returns the scenario that opens a device, builds a program and calls use.
func opened(t *testing.T, use func(*cl.Device, *cl.Program) error) faulttest.Scenario {
	index := fmt.Sprint(cltest.Device(t).Info().Index)
	return func() error {
		dev, err := cl.Open(index)
		if err != nil {
			return err
		}
		defer dev.Close()
		program, err := dev.Build(t.Context(), scaleSource)
		if err != nil {
			return err
		}
		return use(dev, program)
	}
}

func hasScale(_ *cl.Device, program *cl.Program) error {
	kernel, err := program.Kernel("scale")
	if err == nil && kernel.String() != "scale(__global float* values, float by)" {
		return fmt.Errorf("%w: the kernel is %v", faulttest.ErrWrong, kernel)
	}
	return err
}

// cacheScale gives the test a cache of its own, which holds scaleSource's binary.
func cacheScale(t *testing.T) {
	t.Setenv("CLKIT_CACHE_DIR", t.TempDir())
	for range 2 {
		check(t, opened(t, hasScale)())
	}
}

func TestEveryFunctionFailsInTurn(t *testing.T) {
	info := cltest.Device(t).Info()
	check(t, cltest.Device(t).Queue().Finish(t.Context()))
	t.Setenv("CLKIT_WAIT", "block")
	cacheScale(t)
	severalDrivers := slices.ContainsFunc(must(cl.Devices())(t), func(other cl.Info) bool { return other.Platform != info.Platform })
	discovery := []string{"clGetPlatformIDs", "clGetPlatformInfo", "clGetDeviceIDs", "clGetDeviceInfo"}
	faults := faulttest.Install(t)
	t.Run("discovery", func(t *testing.T) {
		defer cl.ForgetDevices()
		if severalDrivers {
			t.Skip("with two drivers, one that fails is passed over and the call succeeds")
		}
		faults.FailEachCall(t, driver.InvalidOperation, func() error {
			cl.ForgetDevices()
			return errorOf(cl.Devices())
		})
	})
	t.Run("cached build", func(t *testing.T) { faults.FailEachCall(t, driver.InvalidOperation, opened(t, hasScale)) })
	t.Run("first build", func(t *testing.T) {
		t.Setenv("CLKIT_CACHE_DIR", os.DevNull) // no folder, so no cache
		faults.FailEachCall(t, driver.InvalidOperation, opened(t, hasScale))
	})
	t.Run("memory", func(t *testing.T) {
		dev := ownDevice(t)
		program := must(dev.Build(t.Context(), scaleSource))(t)
		for _, status := range []driver.Status{driver.InvalidOperation, driver.OutOfResources, driver.AllocationFailure} {
			faults.FailEachCall(t, status, func() error { return useMemory(t.Context(), dev, program) })
		}
	})
	t.Run("many slices", func(t *testing.T) {
		dev, before := ownDevice(t), faults.Held()
		whole := must(cl.Alloc[byte](t.Context(), dev, 2))(t)
		faults.Refuse(func(function string) driver.Status {
			if function == "clGetMemObjectInfo" {
				return driver.InvalidOperation
			}
			return driver.Success
		})
		defer faults.Refuse(nil)
		for range cl.MaxClosedSlices + 1 {
			check(t, must(whole.Slice(0, 1))(t).Close())
		}
		before["MemObject"] += 2 // the whole and the last slice
		faults.WantHeld(t, "with their reference counts unknown", before)
	})
	missed := slices.DeleteFunc(faults.Unreached(), func(name string) bool {
		return !info.Images && (strings.Contains(name, "Image") || strings.Contains(name, "Sampler")) ||
			info.Kind == cl.Emulator && (name == "clCreateProgramWithBinary" || strings.Contains(name, "Copy") && strings.Contains(name, "Image")) ||
			severalDrivers && slices.Contains(discovery, name)
	})
	if len(missed) > 0 {
		t.Errorf("no scenario calls %v", missed)
	}
}

func TestEveryCommandFailsOnTheDevice(t *testing.T) {
	for _, wait := range []string{"block", "poll"} {
		t.Run(wait, func(t *testing.T) {
			t.Setenv("CLKIT_WAIT", wait)
			faults := faulttest.Install(t)
			dev := ownDevice(t)
			program := must(dev.Build(t.Context(), scaleSource))(t)
			faults.FailEachCommand(t, func() error { return useMemory(t.Context(), dev, program) })
		})
	}
}

func TestDeviceDiesAtEveryCall(t *testing.T) {
	cacheScale(t)
	waits := []string{"poll"}
	if cltest.Full() {
		waits = append(waits, "block")
	}
	for _, wait := range waits {
		t.Setenv("CLKIT_WAIT", wait)
		faulttest.Install(t).KillAtEachCall(t, driver.OutOfResources, opened(t, func(dev *cl.Device, program *cl.Program) error {
			return useMemory(t.Context(), dev, program)
		}))
	}
}
