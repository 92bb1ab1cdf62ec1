package faulttest_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
	"github.com/clkit-go/clkit/terrain"
)

// settled waits for the queues that are being closed in the background. Those of
// the device itself stay.
func settled(t *testing.T, faults *faulttest.Driver, queues int) {
	t.Helper()
	if !faulttest.Eventually(func() bool { return faults.Held()["CommandQueue"] == queues }) {
		t.Fatalf("the handles are %v, want %d queues", faults.Held(), queues)
	}
}

// The tests share a device, and with it the programs.
func TestLibrary(t *testing.T) {
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	queues := faults.Held()["CommandQueue"]
	each := func(name string, test func(*testing.T, *faulttest.Driver, func(context.Context) error)) {
		t.Run(name, func(t *testing.T) {
			eachJob(t, dev, func(t *testing.T, run func(context.Context) error) {
				settled(t, faults, queues)
				test(t, faults, run)
			})
		})
	}
	whole := func(t *testing.T, run func(context.Context) error) faulttest.Scenario {
		return func() error {
			defer settled(t, faults, queues)
			return run(t.Context())
		}
	}
	each("each call fails", func(t *testing.T, faults *faulttest.Driver, run func(context.Context) error) {
		faults.FailEachCall(t, driver.OutOfResources, whole(t, run))
	})
	each("each command fails", func(t *testing.T, faults *faulttest.Driver, run func(context.Context) error) {
		faults.FailEachCommand(t, whole(t, run))
	})
	each("cancelled at each command", cancelAtEachCommand)
	each("cancelled while a kernel runs", cancelWhileStalled)
	t.Run("cancelled in a long loop", func(t *testing.T) {
		const endless = 1 << 40
		cancelWhileStalled(t, faults, func(ctx context.Context) error { return errorOf(job{run: heat(endless)}.once(ctx, dev)) })
	})
	t.Run("ApplyInto outlasts its pass", func(t *testing.T) { applyIntoOutlastsItsPass(t, faults, dev) })
	each("under a budget", func(t *testing.T, _ *faulttest.Driver, run func(context.Context) error) {
		crowdATightBudget(t, dev, run)
	})
}

func isCommand(function string) bool {
	// A mapping has to be ended, whatever has become of the context.
	return strings.HasPrefix(function, "clEnqueue") && function != "clEnqueueUnmapMemObject"
}

func cancelAtEachCommand(t *testing.T, faults *faulttest.Driver, run func(context.Context) error) {
	before := faults.Held()
	for turn := 1; ; turn++ {
		ctx, cancel := context.WithCancel(t.Context())
		var commands []string
		faults.Refuse(func(function string) driver.Status {
			if isCommand(function) {
				if commands = append(commands, function); len(commands) == turn {
					cancel()
				}
			}
			return driver.Success
		})
		err := run(ctx)
		faults.WantHeld(t, "after the call", before)
		faults.Refuse(nil)
		cancel()
		switch {
		case len(commands) > turn:
			t.Errorf("cancelled at %s, it went on with %v", commands[turn-1], commands[turn:])
		case err == nil && turn > 1:
			return // the last command was seen through
		case !errors.Is(err, context.Canceled):
			t.Fatalf("cancelled at command %d, it gave %v", turn, err)
		}
	}
}

// cancelWhileStalled hangs if the call waits for the kernel.
func cancelWhileStalled(t *testing.T, faults *faulttest.Driver, run func(context.Context) error) {
	before := faults.Held()
	asked, resume := faults.Stall()
	defer resume()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-asked; cancel() }()
	if err := run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if faults.Held()["MemObject"] == before["MemObject"] {
		t.Error("the running kernel's memory was freed")
	}
	resume()
	faults.WantHeld(t, "once the kernel has ended", before)
}

func applyIntoOutlastsItsPass(t *testing.T, faults *faulttest.Driver, dev *cl.Device) {
	if info := dev.Info(); info.Kind != cl.CPU || !info.UnifiedMemory {
		t.Skip("this device does not work on the caller's memory")
	}
	p, err := parse(severalPasses, 40, 30)
	check(t, err)
	runner, err := p.On(dev)
	check(t, err)
	defer runner.Close()
	asked, resume := faults.Stall()
	ctx, cancel := context.WithCancel(t.Context())
	var resumed atomic.Bool
	go func() {
		<-asked
		cancel()
		time.Sleep(20 * time.Millisecond) // a call that does not wait has its chance to return
		resumed.Store(true)
		resume()
	}()
	err = runner.ApplyInto(ctx, noise(40, 30, 3), noise(40, 30, 1))
	if ended, left := resumed.Load(), faults.Unfinished(); !errors.Is(err, context.Canceled) || !ended || left != 0 {
		t.Errorf("got %v, with the kernel ended: %v, and %d commands unfinished", err, ended, left)
	}
}

// crowdATightBudget finds about the least budget in which the job runs alone, and
// gives a few times that to many at once.
func crowdATightBudget(t *testing.T, dev *cl.Device, run func(context.Context) error) {
	defer func() { check(t, dev.SetBudget(0)) }()
	const goroutines = 12
	limit := int64(4096)
	for ; ; limit += limit / 2 {
		check(t, dev.SetBudget(limit))
		if err := run(t.Context()); err == nil {
			break
		} else if !errors.Is(err, cl.ErrOutOfMemory) {
			t.Fatal(err)
		}
	}
	if strings.Contains(t.Name(), "pipeline") {
		limit *= goroutines // each has a runner, which keeps its pictures and tables
	}
	check(t, dev.SetBudget(limit))
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for range 3 {
				if err := run(t.Context()); err != nil {
					t.Error(err)
				}
				if live := dev.Stats().LiveBytes; live > limit {
					t.Errorf("%d bytes are live, past the budget of %d", live, limit)
				}
			}
		})
	}
	all.Wait()
}

// countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// The Go forms have no commands to count. Each must look at its context all along
// its way, and look only a few times more once that has ended.
func TestGoFormsStopWhenCancelled(t *testing.T) {
	const side = 1025
	heights, img := make([]float32, side*side), noise(side, side/2, 1)
	forms := map[string]func(context.Context) error{"terrain": func(ctx context.Context) error {
		land, err := terrain.New(10)
		check(t, err)
		return land.GenerateOnHost(ctx, heights)
	}}
	for _, chain := range []string{"gauss:2", "median:5", "resize:700:700", "rotate:10", "normalize", "equalize"} {
		p, err := parse(chain, side, side)
		check(t, err)
		forms[chain] = func(ctx context.Context) error { return errorOf(p.OnHost().Apply(ctx, img)) }
	}
	for name, run := range forms {
		const plenty = 1 << 40
		ctx := &countdown{Context: t.Context()}
		ctx.left.Store(plenty)
		check(t, run(ctx))
		looks := plenty - ctx.left.Load()
		if looks < 8 {
			t.Errorf("%s looked at its context %d times", name, looks)
		}
		for _, left := range []int64{0, 1, looks / 2} {
			ctx.left.Store(left)
			err := run(ctx)
			if late := -ctx.left.Load(); !errors.Is(err, context.Canceled) || late > int64(8+4*runtime.GOMAXPROCS(0)) {
				t.Errorf("%s, cancelled after %d of %d looks: got %v, after %d more", name, left, looks, err, late)
			}
		}
	}
}
