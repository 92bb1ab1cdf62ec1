package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// The ways to the device: in place where it can, by transfers, and in bands.
var routes = []schedule.Settings{"", "memory.shared=0", "limit.buffer=5000"}

func TestApplyIntoWritesItsDestinationAndNothingElse(t *testing.T) {
	expectOnlyDestinationWritten(t, parse(t, busy, 90, 70), noise(shapeOf(90, 70, 1, u8), 1))
	if cltest.Full() {
		for _, chain := range []string{"median", "median:15", "erode:5", "gauss,sobel", "rotate:30"} {
			expectOnlyDestinationWritten(t, chainOf(t, chain), noise(shapeOf(128, 40, 4, u8), 1))
		}
	}
}

func expectOnlyDestinationWritten(t *testing.T, p *pipeline.Pipeline, in *imageops.Image) {
	t.Helper()
	const guard = 67 // so that the images are not aligned
	shape := must(p.Output(in.Shape))(t)
	in.Pix = append([]byte{0}, in.Pix...)[1:]
	for dev, run := range onDeviceAndHost(t, p) {
		for _, route := range routes {
			memory := bytes.Repeat([]byte{0xa5}, shape.NumBytes()+2*guard)
			dst := &imageops.Image{Shape: shape, Pix: memory[guard:][:shape.NumBytes()]}
			if err := run.ApplyInto(schedule.With(t.Context(), route), dst, in); err != nil {
				t.Fatal(err)
			}
			expectVerified(t, p, in, dst)
			if guards := slices.Concat(memory[:guard], memory[len(memory)-guard:]); bytes.Count(guards, []byte{0xa5}) != 2*guard {
				t.Errorf("on a device %v, %q: bytes outside the destination changed", dev != nil, route)
			}
		}
	}
}

func TestGoroutinesApplyIntoPinnedFrames(t *testing.T) {
	dev, p, shape := cltest.Device(t), parse(t, busy, 90, 70), shapeOf(90, 70, 1, u8)
	run, result := runnerOn(t, dev, p), must(p.Output(shape))(t)
	var running sync.WaitGroup
	for g := range 9 { // more than there are queues
		ctx := schedule.With(t.Context(), routes[g%len(routes)])
		pinned := closeAtEnd(t, must(cl.NewPinned[byte](ctx, dev, shape.NumBytes()+result.NumBytes()))(t))
		running.Go(func() {
			if err := pinned.Use(ctx, func(memory []byte) (err error) {
				src, dst := &imageops.Image{Shape: shape, Pix: memory[:shape.NumBytes()]}, &imageops.Image{Shape: result, Pix: memory[shape.NumBytes():]}
				for frame := 0; frame < 10 && err == nil; frame++ {
					copy(src.Pix, noise(shape, uint64(10*g+frame)).Pix)
					err = errors.Join(run.ApplyInto(ctx, dst, src), p.Verify(ctx, src, dst))
				}
				return err
			}); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
}

func TestApplyIntoAllocatesNoImage(t *testing.T) {
	run, shape := runnerOn(t, cltest.Device(t), chainOf(t, "gain:2")), shapeOf(2000, 2000, 1, u8)
	src, dst := must(imageops.NewImage(shape))(t), must(imageops.NewImage(shape))(t)
	for _, route := range routes[:2] {
		var before, after runtime.MemStats
		for range 2 { // the first call compiles
			runtime.ReadMemStats(&before)
			if err := run.ApplyInto(schedule.With(t.Context(), route), dst, src); err != nil {
				t.Fatal(err)
			}
			runtime.ReadMemStats(&after)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(shape.NumBytes()/20) {
			t.Errorf("%q: a call allocated %d bytes", route, allocated)
		}
	}
}

// cancelAfter is a context that ends once it has been asked a number of times.
type cancelAfter struct {
	context.Context
	tick func()
}

func (c cancelAfter) Err() error {
	defer c.tick()
	return c.Context.Err()
}

func TestACancelledApplyIntoLetsGoOfItsImages(t *testing.T) {
	dev, shape := ownDevice(t), shapeOf(3000, 3000, 1, u8)
	run := runnerOn(t, dev, chainOf(t, "gain:2:0.5"))
	src, dst := must(imageops.NewImage(shape))(t), must(imageops.NewImage(shape))(t)
	if err := run.Prepare(t.Context(), shape); err != nil {
		t.Fatal(err)
	}
	for asked, err := 1, context.Canceled; err != nil; asked++ {
		ctx, cancel := context.WithCancel(t.Context())
		var mu sync.Mutex
		left := asked
		err = run.ApplyInto(cancelAfter{ctx, func() {
			mu.Lock()
			defer mu.Unlock()
			if left--; left == 0 {
				cancel()
			}
		}}, dst, src)
		cancel()
		clear(dst.Pix)
		if err != nil && !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		must(run.Apply(t.Context(), src))(t) // the runner still works, and a stray kernel has its time
		if bytes.Count(dst.Pix, []byte{0}) != len(dst.Pix) {
			t.Fatalf("cancelled at question %d, the device wrote to the destination after the call", asked)
		}
	}
}

func TestApplyIntoRefusesBadDestinations(t *testing.T) {
	shape, memory := shapeOf(8, 6, 1, u8), make([]byte, 100)
	src := &imageops.Image{Shape: shape, Pix: memory[:48]}
	for _, run := range onDeviceAndHost(t, chainOf(t, "gain:2")) {
		for dst, want := range map[*imageops.Image]error{
			nil:                                   imageops.ErrShape,
			{Shape: shape}:                        imageops.ErrShape,
			noise(shapeOf(6, 8, 1, u8), 1):        imageops.ErrShape,
			src:                                   cl.ErrArgument,
			{Shape: shape, Pix: memory[47:][:48]}: cl.ErrArgument,
			{Shape: shape, Pix: memory[48:][:48]}: nil,
		} {
			if err := run.ApplyInto(t.Context(), dst, src); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
}

// The samples are the coordinates, so the result shows where each pixel came from.
func TestGeometryFollowsThePixels(t *testing.T) {
	shape := shapeOf(120, 80, 3, f32)
	places := draw(shape, func(x, y, c int) float64 { return [3]float64{float64(x), float64(y)}[c] })
	for _, chain := range []string{"gauss:9,mul(rotate:180,gain:0:1)", "resize:60:20", "rotate:90", "resize:30:40,rotate:-30", "rotate:20,resize:scale=0.25"} {
		p := chainOf(t, chain)
		g, out := must(p.Geometry(shape))(t), onHost(t, p, places)
		for c := range 2 {
			at := func(right, down int) float64 { return stored(out, out.Width/2+right, out.Height/2+down, c) }
			x, y := (at(3, 0)-at(-3, 0))/6, (at(0, 3)-at(0, -3))/6
			if math.Abs(x-g.StepX[c]) > 0.02 || math.Abs(y-g.StepY[c]) > 0.02 {
				t.Errorf("%s: %+v, but coordinate %d changes by %v and %v", chain, g, c, x, y)
			}
		}
	}
	if width, height := must(chainOf(t, "resize:60:20,rotate:90").Geometry(shape))(t).PixelSize(3, 5); width != 20 || height != 6 {
		t.Errorf("a pixel is %v × %v, want 20 × 6", width, height)
	}
	if _, err := (*pipeline.Pipeline)(nil).Geometry(shape); err == nil {
		t.Error("a nil pipeline has a geometry")
	}
}
