package cl_test

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestWaits(t *testing.T) {
	for _, mode := range []string{"poll", "block"} {
		t.Run(mode, func(t *testing.T) {
			t.Setenv("CLKIT_WAIT", mode)
			t.Setenv("CLKIT_CACHE_DIR", t.TempDir()) // spares compiling for a binary
			dev := ownDevice(t)
			q, other := dev.Queue(), newQueue(t, dev)
			a, b := cltest.Guarded[uint32](t, q, 3), cltest.Guarded[uint32](t, q, 3)
			slow := occupy(t, q, a, 8) // has seen a wait end with its context
			check(t, other.WaitFor(slow))
			copied := must(cl.Copy(other, b, a))(t)

			var waiters sync.WaitGroup
			for _, event := range []*cl.Event{slow, slow, copied, copied} {
				waiters.Go(func() {
					if err := event.Wait(t.Context()); err != nil {
						t.Error(err)
					}
				})
			}
			waiters.Wait()
			wantValues(t, download(t, other, b)[:2], 8, 8)

			first, second := must(slow.Times(t.Context()))(t), must(copied.Times(t.Context()))(t)
			if first.Queued > first.Submitted || first.Queued > first.End || first.Start >= first.End || second.End < first.Start {
				t.Errorf("times out of order: %+v, then %+v", first, second)
			}
			if got := must(slow.Duration(t.Context()))(t); got != first.End-first.Start {
				t.Errorf("the duration is %v", got)
			}
		})
	}
}

func TestMarkerEndsAfterEarlierCommands(t *testing.T) {
	q := cltest.Device(t).Queue()
	b, out := cltest.Guarded[uint32](t, q, 3), make([]uint32, 2)
	slow := occupy(t, q, b, 4)
	must(b.DownloadAsync(q, 0, out))(t)
	marker := must(must(q.Marker())(t).Times(t.Context()))(t)
	wantValues(t, out, 4, 4)
	if kernel := must(slow.Times(t.Context()))(t); marker.End < kernel.End {
		t.Errorf("the marker's times are %+v, the kernel's %+v", marker, kernel)
	}
}

func TestIgnoredEventsAreFlushedAndReleased(t *testing.T) {
	dev := cltest.Device(t)
	q, program := newQueue(t, dev), testKernels(t, dev)
	b := upload[float32](t, q, 1, 2, 3)
	released := countCalls(t, "clReleaseEvent")
	const launches = 1001
	for range launches {
		must(program.Launch(q, "scale", cl.Range1D(3), b, float32(-1)))(t)
	}
	eventually(t, "the queue empties with nobody waiting", func() bool { return q.Pending() == 0 })
	if got := released.Load(); got < launches {
		t.Errorf("%d events were released", got)
	}
	wantValues(t, download(t, q, b), -1, -2, -3)
}

func TestWaitingForAnotherGoroutinesTransfer(t *testing.T) {
	dev := ownDevice(t)
	b, pinned := upload[int32](t, dev.Queue(), 1), must(cl.NewPinned[int32](t.Context(), dev, 1))(t)
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 2000 && err == nil; i++ {
			_, err = b.WritePinned(dev.Queue(), 0, pinned, 1)
		}
		done <- err
	}()
	for len(done) == 0 {
		check(t, pinned.Use(t.Context(), func([]int32) error { return nil }))
	}
	check(t, <-done)
}

// Whichever call fails, the error names it and the device goes on working.
func TestEachCallFailsInTurn(t *testing.T) {
	x := newThings(t)
	for name, call := range x.calls(t.Context(), x.image != nil) {
		for turn := int32(1); ; turn++ {
			check(t, x.q.Finish(t.Context()))
			var count atomic.Int32
			var broken atomic.Value
			restore := driver.Intercept(func(function string) driver.Status {
				if strings.HasPrefix(function, "clRelease") || count.Add(1) != turn {
					return driver.Success
				}
				broken.Store(function)
				return driver.InvalidOperation
			})
			err := call()
			restore()
			if broken.Load() == nil {
				check(t, err)
				break
			}
			if err != nil && !strings.Contains(err.Error(), broken.Load().(string)+": CL_INVALID_OPERATION") {
				t.Errorf("%s, with %s broken: %v", name, broken.Load(), err)
			}
		}
	}
	runScale(t, x.dev, x.program)
}

func TestFailedWaitStillOutlastsTheTransfer(t *testing.T) {
	t.Setenv("CLKIT_WAIT", "block")
	q := ownDevice(t).Queue()
	const n = 1 << 20
	b, out := upload(t, q, ramp[int32](n)...), make([]int32, n)
	failNext(t, "clWaitForEvents", 1, driver.OutOfResources)
	var err error
	for try := 0; err == nil && try < 20; try++ { // on a busy machine, a sweep may see the end before anything waits
		clear(out)
		err = b.Download(t.Context(), q, out)
	}
	wantError(t, err, nil, "download", "clWaitForEvents", "CL_OUT_OF_RESOURCES")
	if out[n-1] != n-1 {
		t.Error("the call returned while the driver was writing")
	}
	wantValues(t, download(t, q, b), ramp[int32](n)...)
}

func TestManyGoroutines(t *testing.T) {
	dev := cltest.Device(t)
	pool := cl.NewPool(dev)
	work := func(q *cl.Queue, by float32) error {
		ctx := t.Context()
		program, err := dev.Build(ctx, kernelSource, cl.WithFileName("kernels.cl"))
		if err != nil {
			return err
		}
		b, err := cl.Get[float32](ctx, pool, q, 3)
		if err != nil {
			return err
		}
		out := make([]float32, 3)
		err = errors.Join(
			errorOf(b.WriteAsync(q, 0, []float32{1, 2, 3})),
			errorOf(program.Launch(q, "scale", cl.Range1D(3), b, by)),
			b.Download(ctx, q, out),
			errorOf(b.Fill(q, -1)), // must not reach the next owner
			b.Close(),
		)
		wantValues(t, out, by, 2*by, 3*by)
		return err
	}
	var wg sync.WaitGroup
	for worker := range 16 {
		q := dev.Queue()
		if worker%2 == 1 {
			q = newQueue(t, dev)
		}
		wg.Go(func() {
			for round := range 40 {
				if err := work(q, float32(100*worker+round)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	check(t, pool.Close())
}
