package faulttest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
	"github.com/clkit-go/clkit/pipeline"
)

func newRunner(t *testing.T, dev *cl.Device, chain string, width, height int) *pipeline.Runner {
	p, err := parse(chain, width, height)
	check(t, err)
	runner, err := p.On(dev)
	check(t, err)
	t.Cleanup(func() { check(t, runner.Close()) })
	return runner
}

// collectMeanwhile keeps the garbage collector at work until the test ends.
func collectMeanwhile(t *testing.T) {
	var collector sync.WaitGroup
	collector.Go(func() {
		for t.Context().Err() == nil {
			runtime.GC()
			time.Sleep(2 * time.Millisecond)
		}
	})
	t.Cleanup(collector.Wait)
}

// The goroutines work in place and through copies, and some give up halfway.
func TestSixtyFourGoroutinesOnOnePipeline(t *testing.T) {
	const width, height = 200, 150
	rounds := 2
	if cltest.Full() {
		rounds = 20
	}
	var want [4]*imageops.Image
	dev := ownDevice(t)
	reference := newRunner(t, dev, severalPasses, width, height)
	for i := range want {
		var err error
		want[i], err = reference.Apply(t.Context(), noise(width, height, uint64(i)))
		check(t, err)
	}
	// An image between the passes has floats.
	for name, limit := range map[string]int64{"no budget": 0, "room for two": 16 * width * height, "room for bands": 3 * width * height} {
		t.Run(name, func(t *testing.T) {
			dev := ownDevice(t)
			check(t, dev.SetBudget(limit))
			runner := newRunner(t, dev, severalPasses, width, height)
			collectMeanwhile(t)
			var all sync.WaitGroup
			for worker := range 64 {
				all.Go(func() {
					for round := range rounds {
						ctx, cancel := context.WithCancel(schedule.With(t.Context(), schedule.Settings(fmt.Sprint("memory.shared=", worker%2))))
						givesUp, which := (worker+round)%7 == 0, (worker/2+round)%len(want)
						if givesUp {
							go cancel()
						}
						got, err := runner.Apply(ctx, noise(width, height, uint64(which)))
						cancel()
						if err == nil && !bytes.Equal(got.Pix, want[which].Pix) {
							err = faulttest.ErrWrong
						}
						if err != nil && (!givesUp || !errors.Is(err, context.Canceled)) {
							t.Error(err)
						}
					}
				})
			}
			all.Wait()
			if stats := dev.Stats(); limit > 0 && stats.PeakBytes > limit || stats.Waiting > 0 {
				t.Errorf("with a budget of %d: %+v", limit, stats)
			}
		})
	}
}

// What a runner keeps would never come back, so nobody may wait for it.
func TestRunnersDoNotWaitForWhatTheyKeep(t *testing.T) {
	const width, height = 400, 300
	dev, ctx := ownDevice(t), schedule.With(t.Context(), "memory.shared=0")
	img := noise(width, height, 1)
	check(t, dev.SetBudget(10*width*height))
	var first *imageops.Image
	for range 12 { // their pictures would fill the budget
		got, err := newRunner(t, dev, severalPasses, width, height).Apply(ctx, img)
		check(t, err)
		if first == nil {
			first = got
		} else if !bytes.Equal(got.Pix, first.Pix) {
			t.Error("the result has changed")
		}
	}
	if _, err := cl.Alloc[byte](ctx, dev, 10*width*height); !errors.Is(err, cl.ErrOutOfMemory) {
		t.Errorf("the whole budget: got %v", err)
	}
}

type footprint struct {
	heap, resident int64 // resident is 0 where the system does not say
	goroutines     int
	handles        map[string]int
}

func measure(t *testing.T, faults *faulttest.Driver) footprint {
	// The goroutine that waited for the last command may not have let go of it yet.
	if !faulttest.Eventually(func() bool { return faults.Held()["Event"] == 0 }) {
		t.Fatalf("events are still held: %v", faults.Held())
	}
	runtime.GC()
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	f := footprint{heap: int64(stats.HeapAlloc), goroutines: runtime.NumGoroutine(), handles: faults.Held()}
	if text, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(text), new(int64), &f.resident)
		f.resident *= int64(os.Getpagesize())
	}
	return f
}

// wantFlat does work once to warm up, and then so many times more.
func wantFlat(t *testing.T, faults *faulttest.Driver, times int, work func()) {
	t.Helper()
	work()
	before := measure(t, faults)
	for range times {
		work()
	}
	after := measure(t, faults)
	t.Logf("before: %+v\nafter: %+v", before, after)
	if after.heap > before.heap+256<<10 || after.resident > before.resident+8<<20 ||
		after.goroutines > before.goroutines+2 || !maps.Equal(after.handles, before.handles) {
		t.Error("something grew")
	}
}

// share returns n under cltest.Full, and otherwise a tenth.
func share(n int) int {
	if cltest.Full() {
		return n
	}
	return n / 10
}

func TestLaunchesLeaveNothingBehind(t *testing.T) {
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	q, ctx := dev.Queue(), t.Context()
	program, err := dev.Build(ctx, `__kernel void count(__global int *n) { *n += 1; }`)
	check(t, err)
	counter, err := cl.Upload(ctx, q, []int32{0})
	check(t, err)
	const batch = 1000
	batches, count := share(100), []int32{0}
	wantFlat(t, faults, batches, func() {
		for range batch {
			check(t, errorOf(program.Launch(q, "count", cl.Range1D(1), counter)))
		}
		check(t, counter.Download(ctx, q, count))
	})
	if want := (batches + 1) * batch; int(count[0]) != want {
		t.Errorf("%d launches ran, want %d", count[0], want)
	}
}

func TestImagesLeaveNothingBehind(t *testing.T) {
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	runner := newRunner(t, dev, "normalize", 0, 0)
	const batch = 50
	images := 0
	wantFlat(t, faults, share(1000/batch), func() {
		for i := range batch {
			ctx := schedule.With(t.Context(), schedule.Settings(fmt.Sprint("runner.plans=16,memory.shared=", i%2))) // one batch fills the plans
			// Each batch has other shapes, but the same areas, so that the pool fills only once.
			images++
			width := 40 + images%211
			check(t, errorOf(runner.Apply(ctx, noise(width, (4096*(1+i%12)-300)/width, 1))))
		}
	})
}
