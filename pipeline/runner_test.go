package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/pipeline"
)

// ownDevice returns a device whose statistics no other test changes.
func ownDevice(t *testing.T) *cl.Device {
	t.Helper()
	dev := must(cl.Open(os.Getenv("CLKIT_DEVICE")))(t)
	closeAtEnd(t, dev)
	return dev
}

func closeAtEnd[C interface{ Close() error }](t *testing.T, c C) C {
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c
}

func runnerOn(t *testing.T, dev *cl.Device, p *pipeline.Pipeline) *pipeline.Runner {
	t.Helper()
	return closeAtEnd(t, must(p.On(dev))(t))
}

func expectVerified(t *testing.T, p *pipeline.Pipeline, in, out image.Image) {
	t.Helper()
	if err := p.Verify(t.Context(), in, out); err != nil {
		t.Errorf("%v: %v", p, err)
	}
}

func TestAThousandSizesAndGainsCompileOnce(t *testing.T) {
	dev := ownDevice(t)
	for i := range 1000 {
		p, in := chainOf(t, fmt.Sprintf("gain:%d/500:-0.1", i)), noise(shapeOf(1+i%40, 1+i/40, 1, u8), 1)
		run := must(p.On(dev))(t)
		expectVerified(t, p, in, must(run.Apply(t.Context(), in))(t))
		if err := run.Close(); err != nil {
			t.Fatal(err)
		}
	}
	if builds := dev.Stats().Builds; builds != 1 {
		t.Errorf("%d programs were built", builds)
	}
}

func TestPrepareCompilesAhead(t *testing.T) {
	dev := ownDevice(t)
	run := runnerOn(t, dev, chainOf(t, "box"))
	must(run.Explain(t.Context(), shapeOf(1, 1, 2, u8)))(t)
	if builds := dev.Stats().Builds; builds != 0 {
		t.Errorf("Explain built %d programs", builds)
	}
	if err := run.Prepare(t.Context(), shapeOf(1, 1, 2, u8)); err != nil {
		t.Fatal(err)
	}
	prepared := dev.Stats().Builds
	must(run.Apply(t.Context(), noise(shapeOf(300, 20, 2, u8), 1)))(t)
	must(run.Apply(t.Context(), opaqueNoise(shapeOf(17, 90, 2, u8), 1)))(t)
	if builds := dev.Stats().Builds; prepared == 0 || builds != prepared {
		t.Errorf("Prepare built %d programs, and the runs %d more", prepared, builds-prepared)
	}
}

// busy needs a second picture, images between passes, scratch memory and tables.
const busy = "sub(file:1x8),resize:scale=0.5,normalize"

func TestRepeatedRunsAllocateNothing(t *testing.T) {
	ctx, dev := t.Context(), ownDevice(t)
	p, in := parse(t, busy, 90, 70), noise(shapeOf(90, 70, 1, u8), 1)
	src := closeAtEnd(t, must(pipeline.Upload(ctx, dev.Queue(), in))(t))
	dst := closeAtEnd(t, must(pipeline.NewDeviceImage(ctx, dev, must(p.Output(in.Shape))(t)))(t))
	before := dev.Stats()

	run := must(p.On(dev))(t)
	var warm int
	for i := range 10 {
		must(run.Run(ctx, dev.Queue(), dst, src))(t)
		expectVerified(t, p, in, must(run.Apply(ctx, in))(t))
		if i == 0 {
			warm = dev.Stats().Allocations
		}
	}
	if more := dev.Stats().Allocations - warm; more != 0 {
		t.Errorf("later runs made %d allocations", more)
	}

	// What is queued at Close still completes.
	must(must(pipeline.Buffer[uint8](dst))(t).Fill(dev.Queue(), 0))(t)
	must(run.Run(ctx, dev.Queue(), dst, src))(t)
	if err := run.Close(); err != nil {
		t.Fatal(err)
	}
	expectVerified(t, p, in, must(dst.Download(ctx, dev.Queue()))(t))
	if err := dev.Queue().Finish(ctx); err != nil {
		t.Fatal(err)
	}
	if after := dev.Stats(); after.LiveBuffers != before.LiveBuffers || after.LiveBytes != before.LiveBytes {
		t.Errorf("the device holds %+v after Close, and held %+v before the runner", after, before)
	}
}

func TestPlansAreBounded(t *testing.T) {
	dev := ownDevice(t)
	run := runnerOn(t, dev, chainOf(t, "resize:4:4")) // each plan keeps tables on the device
	var live []int
	for i := range 120 {
		must(run.Apply(schedule.With(t.Context(), "runner.plans=30"), noise(shapeOf(5+i%12, 5+i/12, 1, f32), 1)))(t)
		// A tight budget empties the pool, whose idle buffers have a bound of their own.
		if err := errors.Join(dev.SetBudget(1), dev.SetBudget(0)); err != nil {
			t.Fatal(err)
		}
		live = append(live, dev.Stats().LiveBuffers)
	}
	if live[20] >= live[39] || slices.Min(live[110:]) > slices.Max(live[:40]) {
		t.Errorf("the number of buffers should rise and then level off: %v", live)
	}
}

func TestManyGoroutinesShareARunner(t *testing.T) {
	ctx, dev := schedule.With(t.Context(), "runner.plans=16"), cltest.Device(t)
	p := chainOf(t, "resize:scale=0.5")
	for _, run := range []*pipeline.Runner{runnerOn(t, dev, p), p.OnHost()} {
		var running sync.WaitGroup
		for g := range 8 {
			running.Go(func() {
				for i := range 30 { // more shapes than the runner keeps plans for
					in := noise(shapeOf(20+(i+3*g)%30, 31, 1, f32), uint64(g))
					out, err := run.Apply(ctx, in)
					if err = errors.Join(err, p.Verify(ctx, in, out), run.Prepare(ctx, in.Shape)); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		running.Wait()
	}
}

func TestQueuesShareARunner(t *testing.T) {
	ctx, dev := t.Context(), cltest.Device(t)
	p := parse(t, busy, 90, 70)
	run := runnerOn(t, dev, p)
	var running sync.WaitGroup
	for g := range uint64(4) {
		q, in := closeAtEnd(t, must(dev.NewQueue())(t)), noise(shapeOf(90, 70, 1, u8), g)
		src := closeAtEnd(t, must(pipeline.Upload(ctx, q, in))(t))
		dst := closeAtEnd(t, must(pipeline.NewDeviceImage(ctx, dev, must(p.Output(in.Shape))(t)))(t))
		running.Go(func() {
			for range 10 {
				_, runErr := run.Run(ctx, q, dst, src)
				out, err := dst.Download(ctx, q)
				if err = errors.Join(runErr, err, p.Verify(ctx, in, out)); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	running.Wait()
}

func TestCloseDuringRuns(t *testing.T) {
	dev := cltest.Device(t)
	p, in := parse(t, busy, 90, 70), noise(shapeOf(90, 70, 1, u8), 1)
	run := must(p.On(dev))(t)
	var started, running sync.WaitGroup
	for range 4 {
		started.Add(1)
		running.Go(func() {
			out, err := run.Apply(t.Context(), in)
			for started.Done(); err == nil; out, err = run.Apply(t.Context(), in) {
				expectVerified(t, p, in, out)
			}
			if !errors.Is(err, cl.ErrClosed) {
				t.Errorf("got %v, want ErrClosed", err)
			}
		})
	}
	started.Wait()
	if err := run.Close(); err != nil {
		t.Error(err)
	}
	running.Wait()
}

// everyCall returns the error of each of a runner's calls, on a grey image.
func everyCall(ctx context.Context, t *testing.T, run *pipeline.Runner, dev *cl.Device) map[string]error {
	in, errs := noise(shapeOf(8, 6, 1, u8), 1), map[string]error{}
	_, errs["Apply"] = run.Apply(ctx, in)
	errs["ApplyInto"] = run.ApplyInto(ctx, noise(in.Shape, 2), in)
	_, errs["Explain"] = run.Explain(ctx, in.Shape)
	errs["Prepare"] = run.Prepare(ctx, in.Shape)
	if dev != nil {
		upload := func() *pipeline.DeviceImage {
			return closeAtEnd(t, must(pipeline.Upload(t.Context(), dev.Queue(), in))(t))
		}
		_, errs["Run"] = run.Run(ctx, dev.Queue(), upload(), upload())
	}
	return errs
}

func onDeviceAndHost(t *testing.T, p *pipeline.Pipeline) map[*cl.Device]*pipeline.Runner {
	dev := cltest.Device(t)
	return map[*cl.Device]*pipeline.Runner{dev: runnerOn(t, dev, p), nil: p.OnHost()}
}

func TestCancelledAndClosedRunners(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for dev, run := range onDeviceAndHost(t, chainOf(t, "gain:2")) {
		expect := func(ctx context.Context, want error) {
			t.Helper()
			for name, err := range everyCall(ctx, t, run, dev) {
				if !errors.Is(err, want) {
					t.Errorf("%s, on a device %v: got %v, want %v", name, dev != nil, err, want)
				}
			}
		}
		expect(cancelled, context.Canceled)
		expect(t.Context(), nil)
		expect(cancelled, context.Canceled)
		if err := errors.Join(run.Close(), run.Close()); err != nil {
			t.Error(err)
		}
		expect(t.Context(), cl.ErrClosed)
	}
}

func TestASecondPictureOfAnotherSizeIsRefused(t *testing.T) {
	for dev, run := range onDeviceAndHost(t, parse(t, "sub(file:1x8)", 6, 8)) {
		for name, err := range everyCall(t.Context(), t, run, dev) {
			if text := fmt.Sprint(err); !errors.Is(err, imageops.ErrShape) || !strings.Contains(text, "8×6") || !strings.Contains(text, "6×8") || !strings.Contains(text, "1x8") {
				t.Errorf("%s: got %v, want ErrShape with the file and both sizes", name, err)
			}
		}
	}
}

func TestBadRunnersAndInputs(t *testing.T) {
	ctx, dev, p := t.Context(), cltest.Device(t), chainOf(t, "gain:2")
	if run, err := p.On(nil); !errors.Is(err, cl.ErrArgument) || run.Close() != nil {
		t.Errorf("On(nil) gave %v", err)
	}
	for _, bad := range []*pipeline.Pipeline{nil, p.WithBorder(5), p.WithBorder(-1), p.WithDepth(9)} {
		if _, err := bad.On(dev); err == nil {
			t.Error("On took a bad pipeline")
		}
		for name, err := range everyCall(ctx, t, bad.OnHost(), nil) {
			if err == nil {
				t.Errorf("%s took a bad pipeline", name)
			}
		}
	}
	for _, run := range onDeviceAndHost(t, p) {
		for _, img := range []image.Image{nil, (*image.RGBA)(nil), &image.Gray{}, &imageops.Image{Shape: shapeOf(2, 2, 1, u8)}} {
			if _, err := run.Apply(ctx, img); !errors.Is(err, imageops.ErrShape) {
				t.Errorf("Apply of %#v: got %v, want ErrShape", img, err)
			}
		}
		if err := run.Prepare(ctx, imageops.Shape{}); !errors.Is(err, imageops.ErrShape) {
			t.Errorf("Prepare: got %v, want ErrShape", err)
		}
	}
}

func TestApplyLeavesItsInputAlone(t *testing.T) {
	// Grey passes through lum unchanged, and must still be copied.
	for _, chain := range []string{"gain:2", "lum"} {
		for _, run := range onDeviceAndHost(t, chainOf(t, chain)) {
			in := noise(shapeOf(8, 6, 1, u8), 1)
			clear(must(run.Apply(t.Context(), in))(t).Pix)
			if !slices.Equal(in.Pix, noise(in.Shape, 1).Pix) {
				t.Errorf("%s changed its input", chain)
			}
		}
	}
}
