package cl_test

import (
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// untimedDevice leaves events out, on any driver. negate enqueues a kernel.
func untimedDevice(t *testing.T) (dev *cl.Device, negate func(*cl.Queue, *cl.Buffer[float32])) {
	t.Helper()
	dev = ownDevice(t)
	dev.PassForNVIDIA()
	program := must(dev.Build(t.Context(), scaleSource))(t)
	negate = func(q *cl.Queue, b *cl.Buffer[float32]) {
		check(t, program.Enqueue(q, "scale", cl.Range1D(b.Len()), b, float32(-1)))
	}
	negate(dev.Queue(), upload[float32](t, dev.Queue(), 1, 2, 3)) // a first launch has an event
	check(t, dev.Queue().Finish(t.Context()))
	return dev, negate
}

func TestLaunchesWithoutEventsRunAndAreRetired(t *testing.T) {
	dev, negate := untimedDevice(t)
	q := dev.Queue()
	b := upload[float32](t, q, 1, 2, 3)
	released := countCalls(t, "clReleaseEvent")
	for range 1001 {
		negate(q, b)
	}
	eventually(t, "the queue empties with nobody waiting", func() bool { return q.Pending() == 0 })
	if n := released.Load(); n == 0 || n > 100 {
		t.Errorf("1001 launches had %d events", n)
	}
	negate(q, b)
	negate(q, b)
	wantValues(t, download(t, q, b), -1, -2, -3)
}

func TestABuffersNextOwnerWaitsForLaunchesWithoutEvents(t *testing.T) {
	dev, negate := untimedDevice(t)
	q, other, ctx := dev.Queue(), newQueue(t, dev), t.Context()
	b := must(cl.Get[float32](ctx, dev.Pool(), q, 3))(t)
	occupy(t, q, must(cl.Alloc[uint32](ctx, dev, 3))(t), 1)
	negate(q, b)
	check(t, b.Close())
	b = must(cl.Get[float32](ctx, dev.Pool(), other, 3))(t)
	must(b.Fill(other, 5))(t)
	check(t, q.Finish(ctx))
	wantValues(t, download(t, other, b), 5, 5, 5)
}

func TestALaunchWithoutAnEventFailsItsQueue(t *testing.T) {
	faults := faulttest.Install(t)
	dev, negate := untimedDevice(t)
	for name, fault := range map[string]func(){
		"the kernel fails": func() {
			faults.Doom(func(function string) driver.Status {
				return map[string]driver.Status{"clEnqueueNDRangeKernel": driver.InvalidOperation}[function]
			})
		},
		"no marker can follow it": func() {
			faults.Doom(nil)
			faults.Refuse(func(function string) driver.Status {
				return map[string]driver.Status{"clEnqueueMarkerWithWaitList": driver.InvalidOperation}[function]
			})
		},
	} {
		q := newQueue(t, dev)
		b := upload[float32](t, q, 1, 2, 3)
		fault()
		negate(q, b)
		t.Log(name)
		wantError(t, q.Finish(t.Context()), nil, "launch scale", "CL_INVALID_OPERATION")
		faults.Doom(nil)
		faults.Refuse(nil)
	}
}
