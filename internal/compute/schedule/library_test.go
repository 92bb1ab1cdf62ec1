package schedule_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
	"github.com/clkit-go/clkit/pipeline"
	"github.com/clkit-go/clkit/terrain"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tuned stores a winner for the tests' device, and returns a context that uses it.
func tuned(t *testing.T, w schedule.Winner) (context.Context, *cl.Device) {
	t.Setenv("CLKIT_CACHE_DIR", t.TempDir())
	dev := cltest.Device(t)
	store := schedule.StoreFor(dev.Info())
	check(t, store.Save(w))
	t.Cleanup(func() { check(t, store.Reset()) })
	return schedule.Force(schedule.Only(t.Context(), "tuned=1"), w.Schedule), dev
}

func TestChainsUseTheWinners(t *testing.T) {
	ctx, dev := tuned(t, schedule.Winner{Operation: "chain", Schedule: schedule.CPU, Settings: "fused.strip=256"})
	p, err := pipeline.Parse("gauss")
	check(t, err)
	runner, err := p.On(dev)
	check(t, err)
	defer runner.Close()
	for ctx, want := range map[context.Context]bool{ctx: true, schedule.With(ctx, schedule.Untuned): false} {
		passes, err := runner.Explain(ctx, imageops.Shape{Width: 999, Height: 9, Channels: 1, Depth: imageops.Uint8})
		check(t, err)
		if text := fmt.Sprint(passes); strings.Contains(text, "up to 256 columns") != want {
			t.Errorf("under %q the plan is %.200s", schedule.From(ctx), text)
		}
	}
}

// expectUse sees a winner by the program that it makes a call build.
func expectUse(t *testing.T, w schedule.Winner, call func(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[float32]) (*cl.Event, error)) {
	ctx, dev := tuned(t, w)
	dst, err := cl.Alloc[float32](ctx, dev, 65*65)
	check(t, err)
	defer dst.Close()
	src, err := cl.Upload(ctx, dev.Queue(), make([]float32, 65*65))
	check(t, err)
	defer src.Close()
	builds := func(overrides schedule.Settings) int {
		before := dev.Stats().Builds
		_, err := call(schedule.With(ctx, overrides), dev.Queue(), dst, src)
		check(t, err)
		check(t, dev.Queue().Finish(ctx))
		return dev.Stats().Builds - before
	}
	builds(schedule.Untuned)
	if builds("") == 0 {
		t.Error("the stored winner ran the defaults' program")
	}
	if builds(schedule.Untuned+","+w.Settings) != 0 {
		t.Error("the stored winner ran another program than its settings do")
	}
}

func TestKernelsUseTheWinners(t *testing.T) {
	expectUse(t, schedule.Winner{Operation: "transpose", Schedule: schedule.GPU, Settings: "transpose.rows=32"},
		func(ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[float32]) (*cl.Event, error) {
			return kernels.Transpose(ctx, q, dst, src, 65, 65)
		})
}

func TestTerrainUsesTheWinners(t *testing.T) {
	if !cltest.Full() {
		t.Skip("compiles two programs: set CLKIT_TEST_FULL=1")
	}
	land, err := terrain.New(6)
	check(t, err)
	expectUse(t, schedule.Winner{Operation: "terrain", Schedule: schedule.CPU, Settings: "terrain.block_cols=256"},
		func(ctx context.Context, q *cl.Queue, dst, _ *cl.Buffer[float32]) (*cl.Event, error) {
			return land.Generate(ctx, q, dst)
		})
}
