package cl_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
)

// The slices overlap, end anywhere, and are closed while commands on the whole are queued.
// They are enough to be freed twice on the way.
func TestSlicesComeAndGoWhileTheWholeIsInUse(t *testing.T) {
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	q, step := dev.Queue(), dev.Info().Alignment
	before := faults.Held()
	whole, want := must(cl.Get[byte](t.Context(), dev.Pool(), q, 8*step))(t), make([]byte, 8*step)
	must(whole.Fill(q, 0))(t)
	const rounds = 2*cl.MaxClosedSlices + 100
	got := make([]byte, len(want))
	var reader sync.WaitGroup
	reader.Go(func() {
		for range rounds {
			if err := whole.Download(t.Context(), q, got); err != nil {
				t.Error(err)
			}
		}
	})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rounds {
		offset := random.IntN(8) * step
		part := want[offset : offset+1+random.IntN(len(want)-offset)]
		slice := must(whole.Slice(offset, len(part)))(t)
		must(slice.Fill(q, byte(i)))(t)
		check(t, slice.Close())
		copy(part, slices.Repeat([]byte{byte(i)}, len(part)))
	}
	reader.Wait()
	wantValues(t, download(t, q, whole), want...)
	check(t, steps(whole.Close, dev.Pool().Close))
	faults.WantHeld(t, "once all is closed", before)
}

// A race shows on few drivers, and seldom, so this checks the rule that prevents it.
func TestSlicesAreFreedOnlyBetweenCommands(t *testing.T) {
	dev := ownDevice(t)
	whole := must(cl.Alloc[float32](t.Context(), dev, 4096))(t)
	var enqueuing, events, freed, clashes atomic.Int32
	restore := driver.Wrap(func(c driver.Call) (uintptr, driver.Status) {
		switch {
		case strings.HasPrefix(c.Name, "clEnqueue"):
			events.Add(1)
			if c.Name == "clEnqueueFillBuffer" {
				enqueuing.Add(1)
				defer enqueuing.Add(-1)
				runtime.Gosched()
			}
		case c.Name == "clReleaseEvent":
			defer events.Add(-1)
		case c.Name == "clCreateSubBuffer":
			clashes.Add(enqueuing.Load())
		case c.Name == "clReleaseMemObject":
			freed.Add(1)
			clashes.Add(events.Load())
		}
		return c.Make(), driver.Success
	})
	defer restore()
	var users sync.WaitGroup
	for k := range 2 {
		q := newQueue(t, dev)
		users.Go(func() {
			for i := range 2 * cl.MaxClosedSlices {
				slice, err := whole.Slice(2048*k, 1+i)
				if err == nil {
					err = steps(func() error { return errorOf(slice.Fill(q, 1)) }, slice.Close)
				}
				if err == nil && i%8 == 0 {
					err = q.Finish(t.Context())
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	users.Wait()
	if freed.Load() < cl.MaxClosedSlices || clashes.Load() != 0 {
		t.Errorf("%d slices were freed, and %d commands were under way as slices came and went", freed.Load(), clashes.Load())
	}
}

func TestMemoryStaysFlatOverManySlices(t *testing.T) {
	n := 5000
	if cltest.Full() {
		n = 1_000_000
	}
	const starts, lengths, ahead = 1000, 1000, 100
	faults := faulttest.Install(t)
	dev := ownDevice(t)
	q, step := dev.Queue(), dev.Info().Alignment/4
	program := must(dev.Build(t.Context(), scaleSource))(t)
	want := slices.Repeat([]float32{1}, starts*step+lengths)
	whole := must(cl.Upload(t.Context(), q, want))(t)
	heap := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapObjects
	}
	before, most := heap(), 0
	var earlier *cl.Event
	for i := range n {
		offset := i % starts * step
		slice := must(whole.Slice(offset, 1+i/starts))(t)
		launched := must(program.Launch(q, "scale", cl.Range1D(1), slice, float32(-1)))(t)
		check(t, slice.Close())
		want[offset] = -want[offset]
		if i%ahead == 0 { // the queue is bounded, but never waited for to its end
			if earlier != nil {
				check(t, earlier.Wait(t.Context()))
			}
			earlier, most = launched, max(most, faults.Held()["MemObject"])
		}
	}
	wantValues(t, download(t, q, whole), want...)
	if limit := cl.MaxClosedSlices + 2*ahead + 2; most > limit {
		t.Errorf("the driver held %d memory objects, want at most %d", most, limit)
	}
	if after := heap(); after > before+2000 {
		t.Errorf("Go's heap grew from %d objects to %d over %d slices", before, after, n)
	}
}

// To use a buffer in one queue and its sub-buffer in another is undefined.
func TestCommandsOnASliceDoNotNameTheWhole(t *testing.T) {
	dev, ctx := ownDevice(t), t.Context()
	q := dev.Queue()
	var root uintptr
	var named []string
	restore := driver.Wrap(func(c driver.Call) (uintptr, driver.Status) {
		if c.Name == "clCreateSubBuffer" {
			root = c.Args[0]
		} else if strings.HasPrefix(c.Name, "clEnqueue") && root != 0 && slices.Contains(c.Args, root) {
			named = append(named, c.Name)
		}
		return c.Make(), driver.Success
	})
	defer restore()
	whole := must(cl.Upload(ctx, q, make([]int32, 3072)))(t)
	a, b := must(whole.Slice(1024, 3))(t), must(whole.Slice(2048, 3))(t)
	must(a.Fill(q, 7))(t)
	check(t, a.WriteAt(ctx, q, 1, []int32{8}))
	must(cl.Copy(q, b, a))(t)
	check(t, b.Map(ctx, q, cl.ReadWrite, func(values []int32) error { values[2]++; return nil }))
	wantValues(t, download(t, q, b), 7, 8, 8)
	if len(named) > 0 {
		t.Errorf("the whole buffer was named in %v", named)
	}
	want := make([]int32, 3072)
	copy(want[1024:], []int32{7, 8, 7})
	copy(want[2048:], []int32{7, 8, 8})
	wantValues(t, download(t, q, whole), want...)
}

// An image's copy does name the whole, so it runs beside no command on another slice.
func TestAnImagesCopyTakesTurnsWithOtherSlices(t *testing.T) {
	dev, ctx := ownDevice(t), t.Context()
	if !dev.Info().Images || dev.Info().Kind == cl.Emulator {
		t.Skip("this test copies to an image")
	}
	whole := must(cl.Upload(ctx, dev.Queue(), make([]uint32, 2048)))(t)
	busy, source := must(whole.Slice(0, 2))(t), must(whole.Slice(1024, 4))(t)
	image := must(cl.NewImage[uint32](ctx, dev, 1, 1, 4))(t)
	commands := []*cl.Event{
		occupy(t, newQueue(t, dev), busy, 1),
		must(image.CopyFrom(newQueue(t, dev), source))(t),
		must(source.Fill(newQueue(t, dev), 2))(t),
	}
	for i, later := range commands[1:] {
		if gap := must(later.Times(ctx))(t).Start - must(commands[i].Times(ctx))(t).End; gap < 0 {
			t.Errorf("command %d began %v before the one before it had ended", i+2, -gap)
		}
	}
}

// NVIDIA's driver crashes on freeing a sub-buffer that a newer one overlaps. This checks that rule on any driver.
func TestOverlappingSlicesAreClosedInAnyOrder(t *testing.T) {
	dev := ownDevice(t)
	dev.PassForNVIDIA()
	type made struct {
		handle     uintptr
		start, end int
	}
	var (
		mu         sync.Mutex
		held       []made
		start, end int // of the slice that is being made
		all, freed int
	)
	defer driver.Wrap(func(c driver.Call) (uintptr, driver.Status) {
		result := c.Make()
		mu.Lock()
		defer mu.Unlock()
		switch c.Name {
		case "clCreateSubBuffer":
			if slices.ContainsFunc(held, func(m made) bool { return m.start == start && m.end == end }) {
				t.Errorf("a second sub-buffer is made from %d to %d", start, end)
			}
			held, all = append(held, made{result, start, end}), all+1
		case "clReleaseMemObject":
			if i := slices.IndexFunc(held, func(m made) bool { return m.handle == c.Args[0] }); i >= 0 {
				if slices.ContainsFunc(held[i+1:], func(m made) bool { return m.start < held[i].end && held[i].start < m.end }) {
					t.Errorf("%v is freed before a newer sub-buffer that overlaps it", held[i])
				}
				held, freed = slices.Delete(held, i, i+1), freed+1
			}
		}
		return result, driver.Success
	})()
	q, step := dev.Queue(), dev.Info().Alignment/4
	program := must(dev.Build(t.Context(), scaleSource))(t)
	want := slices.Repeat([]float32{1}, 16*step)
	whole := must(cl.Upload(t.Context(), q, want))(t)
	random := rand.New(rand.NewPCG(3, 4))
	open := make([]*cl.Buffer[float32], 40)
	for range 3 * cl.MaxClosedSlices {
		k, offset := random.IntN(len(open)), random.IntN(16)*step
		length := 1 + random.IntN(len(want)-offset)
		if k%4 == 0 { // so that some end alike, and some are the same
			length = (length + step - 1) / step * step
		}
		if open[k] != nil {
			check(t, open[k].Close())
		}
		start, end = offset, offset+length
		open[k] = must(whole.Slice(offset, length))(t)
		must(program.Launch(q, "scale", cl.Range1D(length).Group(1), open[k], float32(-1)))(t)
		for i := range length {
			want[offset+i] = -want[offset+i]
		}
	}
	wantValues(t, download(t, q, whole), want...)
	for _, slice := range open {
		check(t, slice.Close())
	}
	if check(t, dev.Close()); freed != all || all <= 2*cl.MaxClosedSlices {
		t.Errorf("%d of %d sub-buffers were freed", freed, all)
	}
}
