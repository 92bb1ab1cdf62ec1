package launch_test

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

func TestLaunchesAreAsLongAsTheDeviceCanAfford(t *testing.T) {
	const tiles = 4096
	matmul, sum := launch.Cost{Ops: 2 << 39, Bytes: 1 << 35}, launch.Each(1<<28, 4, 4)
	h100 := cl.Info{Kind: cl.GPU, Vendor: "NVIDIA Corporation", ComputeUnits: 114, ClockMHz: 1755}
	for _, cost := range []launch.Cost{matmul, sum} {
		if got := launch.Share(h100, tiles, cost); got != tiles {
			t.Errorf("an H100 takes %d of %d pieces of %v at once", got, tiles, cost)
		}
	}
	for _, slow := range []cl.Info{{}, {Kind: cl.GPU, Vendor: "Intel(R) Corporation", ComputeUnits: 12, ClockMHz: 650}} {
		for _, cost := range []launch.Cost{matmul, sum.Times(100)} {
			seconds := (cost.Ops/20e9 + cost.Bytes/10e9) * float64(launch.Share(slow, tiles, cost)) / tiles
			if seconds > 0.5 || seconds < 0.4 {
				t.Errorf("%q takes %v s over a launch of %v", slow.Vendor, seconds, cost)
			}
		}
	}
}

// openCutting opens the device with launches of at most 20,000 operations.
func openCutting(t *testing.T) *cl.Device {
	t.Setenv("CLKIT_LIMITS", "launch=1")
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	return dev
}

func TestCutRunsEveryGroupOnce(t *testing.T) {
	ctx, dev := t.Context(), openCutting(t)
	program, err := launch.Program{FewBuiltins: true, Source: kerneltext.Dialect + `kernel void mark(global int *out, GROUP_RANGE) {
		out[GROUP_ID(1) * NUM_GROUPS(0) + GROUP_ID(0)] += 100 * NUM_GROUPS(1) + get_num_groups(0) * get_num_groups(1);
	}`}.Build(ctx, dev)
	if err != nil {
		t.Fatal(err)
	}
	const across, down = 7, 5
	for opsInGroup, largest := range map[int]int32{1: 35, 1300: 7, 1000: 14, 6000: 3, 1e6: 1} {
		got := make([]int32, across*down)
		out, err := cl.Upload(ctx, dev.Queue(), got)
		if err != nil {
			t.Fatal(err)
		}
		_, err = launch.Cut(ctx, dev.Queue(), program, "mark", launch.Exactly(1, 1), across, down, launch.Each(across*down, opsInGroup, 0), out)
		if err = errors.Join(err, out.Download(ctx, dev.Queue(), got)); err != nil {
			t.Fatal(err)
		}
		for _, mark := range got {
			if mark/100 != down || mark%100 > largest || got[0]%100 != largest {
				t.Fatalf("groups of %d operations, wanted in launches of %d, leave %v", opsInGroup, largest, got)
			}
		}
	}
}

func TestPartsShareOneEventAndStopWithTheContext(t *testing.T) {
	dev := openCutting(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	buffer, err := cl.Alloc[byte](ctx, dev, 1024)
	if err != nil {
		t.Fatal(err)
	}
	var events []*cl.Event
	covered := 0
	fill := func(first, count int) (*cl.Event, error) {
		if first != covered {
			cancel() // as the second call of InParts begins
		}
		event, err := buffer.Fill(dev.Queue(), 1)
		events, covered = append(events, event), covered+count
		return event, err
	}
	whole, err := launch.InParts(ctx, dev.Queue(), 10, launch.Each(10, 6000, 0), fill)
	if err != nil || len(events) != 4 || covered != 10 {
		t.Fatalf("%d parts cover %d pieces: %v", len(events), covered, err)
	}
	got, err := whole.Times(ctx)
	first, _ := events[0].Times(ctx)
	last, _ := events[3].Times(ctx)
	if err != nil || got.Start != first.Start || got.End != last.End {
		t.Errorf("the whole has %v, its first part %v and its last %v: %v", got, first, last, err)
	}
	if _, err := launch.InParts(ctx, dev.Queue(), 10, launch.Each(10, 6000, 0), fill); !errors.Is(err, context.Canceled) || len(events) != 5 {
		t.Errorf("%d parts ran after the context ended: %v", len(events)-5, err)
	}
}
