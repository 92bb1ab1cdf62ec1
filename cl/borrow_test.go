package cl_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"weak"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// useBorrowed has dev read a borrowed slice and a part of it, and then closes
// them, or the device with them open.
func useBorrowed(t *testing.T, dev *cl.Device, closeDevice bool) weak.Pointer[uint32] {
	const n = 5000
	values := ramp[uint32](n)
	whole := must(cl.Borrow(dev, values))(t)
	part := must(whole.Slice(1024, 3))(t)
	wantValues(t, download(t, dev.Queue(), whole), ramp[uint32](n)...)
	wantValues(t, download(t, dev.Queue(), part), values[1024:1027]...)
	if closeDevice {
		check(t, dev.Close())
	}
	check(t, part.Close())
	check(t, whole.Close())
	return weak.Make(&values[0])
}

func TestBorrowedMemoryStaysUnlessItsBuffersAreReleased(t *testing.T) {
	for _, closeDevice := range []bool{false, true} {
		lent := useBorrowed(t, ownDevice(t), closeDevice)
		eventually(t, "the slice is let go", func() bool { return lent.Value() == nil })

		t.Run("the driver takes no callback", func(t *testing.T) {
			dev := ownDevice(t)
			failNext(t, "clSetMemObjectDestructorCallback", 1, driver.InvalidOperation)
			lent := useBorrowed(t, dev, closeDevice)
			eventually(t, "the slice is let go", func() bool { return lent.Value() == nil })
		})
		t.Run("a release fails", func(t *testing.T) {
			dev := ownDevice(t)
			failNext(t, "clReleaseMemObject", 1, driver.OutOfResources)
			lent := useBorrowed(t, dev, closeDevice)
			runtime.GC()
			runtime.GC()
			if lent.Value() == nil {
				t.Errorf("with the device closed first (%t), Go took back memory that the driver still has", closeDevice)
			}
		})
	}
}

func TestBorrowedMemoryStaysUntilTheDriverCallsBack(t *testing.T) {
	dev := ownDevice(t)
	var late []func() uintptr
	restore := driver.Wrap(func(c driver.Call) (uintptr, driver.Status) {
		if c.Name != "clReleaseMemObject" {
			return c.Make(), driver.Success
		}
		late = append(late, c.Make) // a driver may report success, and delete the buffer later
		return 0, driver.Success
	})
	lent := useBorrowed(t, dev, false)
	restore()
	runtime.GC()
	runtime.GC()
	if lent.Value() == nil {
		t.Error("Go took back memory that the driver still has")
	}
	for _, release := range late {
		release()
	}
	eventually(t, "the slice is let go", func() bool { return lent.Value() == nil })
}

func TestAnInputIsLentOnceAtATime(t *testing.T) {
	dev, values := ownDevice(t), ramp[uint32](100)
	first := must(cl.BorrowInput(dev, values[:60]))(t)
	overlapping, beside := must(cl.BorrowInput(dev, values[50:]))(t), must(cl.BorrowInput(dev, values[60:]))(t)
	wantValues(t, download(t, dev.Queue(), overlapping), values[50:]...)
	check(t, first.Close())
	again := must(cl.BorrowInput(dev, values[:60]))(t)
	own := must(cl.Borrow(dev, values))(t) // only to compare addresses with
	if overlapping.Overlaps(own) || !beside.Overlaps(own) || !again.Overlaps(own) {
		t.Errorf("lent in place: overlapping %t, beside %t, after Close %t", overlapping.Overlaps(own), beside.Overlaps(own), again.Overlaps(own))
	}
}

// Only a driver that locks borrowed pages, as NVIDIA's does, can fail this.
func TestTransfersAfterBorrowedBuffersWereNotReleased(t *testing.T) {
	const buffers = 50
	t.Run("borrow", func(t *testing.T) {
		dev := ownDevice(t)
		failNext(t, "clReleaseMemObject", 2*buffers, driver.OutOfResources)
		for range buffers {
			useBorrowed(t, dev, false)
		}
	})
	debug.FreeOSMemory()
	q := cltest.Device(t).Queue()
	var kept [][]uint32 // so that they spread over the heap
	for i := range uint32(400) {
		values := slices.Repeat([]uint32{i + 1}, 1000)
		b := must(cl.Upload(t.Context(), q, values))(t)
		got := download(t, q, b)
		check(t, b.Close())
		if kept = append(kept, values, got); !slices.Equal(got, values) {
			t.Fatalf("transfer %d lost its data", i)
		}
	}
	runtime.KeepAlive(kept)
}
