package launch_test

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

var roomy = launch.Limits{Items: 1024, Sides: [2]int{1024, 64}, LocalMemory: 48 << 10}

func TestGroupsLoseRowsFirst(t *testing.T) {
	for want, got := range map[launch.Group]launch.Group{
		launch.UpTo(32, 8):     launch.UpTo(32, 8).Within(roomy),
		launch.UpTo(32, 2):     launch.UpTo(32, 8).Within(launch.Limits{Items: 100, Sides: [2]int{100, 100}}),
		launch.UpTo(16, 8):     launch.UpTo(32, 8).Within(launch.Limits{Items: 256, Sides: [2]int{16, 16}}),
		launch.UpTo(1, 1):      launch.UpTo(32, 8).Within(launch.Limits{}),
		launch.Exactly(999, 9): launch.Exactly(999, 9).Within(roomy),
	} {
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestFitEndsWhenNothingIsLeftToShrink(t *testing.T) {
	other := errors.New("another cause")
	for err, most := range map[error]int{other: 1, &launch.Refusal{Err: other, Items: 64}: 2, &launch.Refusal{Err: other}: 40} {
		tries := 0
		_, got := launch.Fit(roomy, func(launch.Limits) (int, error) {
			tries++
			return 0, err
		})
		if !errors.Is(got, other) || tries > most {
			t.Errorf("%#v: got %v after %d tries", err, got, tries)
		}
	}
}

// The kernel takes twice the local memory that its planner reckons with.
var greedy = launch.Program{Source: `kernel void sizes(global int *out) {
	local volatile int tile[BYTES / 2];
	tile[get_local_id(0) % (BYTES / 2)] = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	out[0] = get_local_size(0) + tile[0], out[1] = BYTES;
}`}

func TestRunShrinksUntilTheDeviceAccepts(t *testing.T) {
	t.Setenv("CLKIT_LIMITS", "kernel=1,local=4096")
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	defer dev.Close()
	out, err := cl.Alloc[int32](t.Context(), dev, 2)
	if err != nil {
		t.Fatal(err)
	}
	plan := func(_ launch.Group, localMemory int) launch.Call {
		return greedy.With(launch.Int("BYTES", localMemory)).Call("sizes", 1, out)
	}
	got := make([]int32, 2)
	if _, err := launch.Run(t.Context(), dev.Queue(), launch.UpTo(8, 1), plan); err != nil {
		t.Fatal(err)
	}
	if err := out.Download(t.Context(), dev.Queue(), got); err != nil || !slices.Equal(got, []int32{1, 4096 * 27 / 64}) {
		t.Errorf("the kernel ran with the group and bytes %v: %v", got, err)
	}

	_, err = launch.Run(t.Context(), dev.Queue(), launch.Exactly(8, 1), plan)
	if _, refused := errors.AsType[*launch.Refusal](err); !refused || !errors.Is(err, cl.ErrArgument) {
		t.Errorf("an exact group that is too large gives %v", err)
	}
}
