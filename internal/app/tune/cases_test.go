package tune

import (
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

var kinds = []schedule.Kind{schedule.CPU, schedule.GPU}

func TestEveryParameterHasCasesToBeJudgedOn(t *testing.T) {
	for _, op := range schedule.Tunable() {
		cases := Cases(nil, op.Name, 256)
		for i, c := range cases {
			if i > 0 && cases[i-1].Guard && !c.Guard || c.Smallest > c.Largest || c.Largest > 256 {
				t.Errorf("%s: %s follows a guard, or has sides from %d to %d", op.Name, c.Name, c.Smallest, c.Largest)
			}
		}
		for _, p := range slices.Concat(op.Parameters(schedule.GPU), op.Parameters(schedule.CPU)) {
			if !slices.ContainsFunc(cases, func(c Case) bool { return !c.Guard && strings.HasPrefix(c.Name, p.Only) }) {
				t.Errorf("no case counts for %s", p.Name)
			}
		}
	}
}

func TestSidesFitTheDevicesMemory(t *testing.T) {
	for want, info := range map[int]cl.Info{
		2048:         {GlobalMemory: 1 << 30, MaxBuffer: 256 << 20},
		1024:         {GlobalMemory: 64 << 30, MaxBuffer: 16 << 20},
		SmallestSide: {},
	} {
		if got := LargestSide(info); got != want {
			t.Errorf("the side is %d for %d bytes in buffers of %d, want %d", got, info.GlobalMemory, info.MaxBuffer, want)
		}
	}
}

// A winner also serves work that it was not checked on, so even the table's
// far corners must give right results.
func TestTheTablesCornersAreRight(t *testing.T) {
	if !cltest.Full() {
		t.Skip("compiles some 150 programs: set CLKIT_TEST_FULL=1")
	}
	for _, kind := range kinds {
		for _, op := range slices.Backward(schedule.Tunable()) {
			var least, most schedule.Settings
			for _, p := range op.Parameters(kind) {
				least, most = op.Change(kind, least, p.Name, slices.Min(p.Values)), op.Change(kind, most, p.Name, slices.Max(p.Values))
			}
			t.Run(string(kind)+"/"+op.Name, func(t *testing.T) {
				for _, c := range Cases(cltest.Device(t), op.Name, 128) {
					trial, err := c.Load(t.Context(), c.Largest)
					if err != nil {
						t.Fatalf("%s: %v", c.Name, err)
					}
					for _, settings := range []schedule.Settings{least, most} {
						if _, err := trial.Check(schedule.Force(schedule.Only(t.Context(), settings), kind)); err != nil {
							t.Errorf("%s with %s: %v", c.Name, settings, err)
						}
					}
					if err := trial.Close(); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
}
