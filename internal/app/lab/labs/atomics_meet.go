package labs

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

const (
	meetSpinning = "spinning in one launch"
	meetLaunches = "two launches"
)

var meetFewest = lab.Column{Name: "fewest groups seen"}

func atomicsMeet(s *lab.Session) {
	s.Sweep("work-groups", "")
	// Enough to pass what the device can run at once, which is some groups for each unit.
	most, factor := 64*s.Info.ComputeUnits, 4
	if s.Scale == lab.Tiny {
		most = 4
	} else if most <= 256 {
		factor = 2
	}
	for groups := 1; groups <= most; groups *= factor {
		meetGroups(s, groups)
	}
	s.Lines("The fewest groups that any group saw arrive", meetFewest)

	spinning, launches := s.Rows(meetSpinning), s.Rows(meetLaunches)
	stuck := slices.IndexFunc(spinning, func(row *lab.Row) bool { return row.Get(meetFewest) < row.At.Value })
	switch last := spinning[len(spinning)-1]; {
	case stuck >= 0:
		s.Conclude("Spinning first failed with %.0f groups: a group gave up when only %.0f had started, on a device with %d compute units. "+
			"The rest were waiting for a place, and a spin without a limit could have kept it from them for ever.",
			spinning[stuck].At.Value, spinning[stuck].Get(meetFewest), s.Info.ComputeUnits)
	case last.OK():
		s.Conclude("Spinning worked for up to %.0f groups, since the device ran them all at once. OpenCL does not promise that.", last.At.Value)
	}
	if first, last := launches[0], launches[len(launches)-1]; first.OK() && last.OK() {
		s.Conclude("With two launches, each of %.0f groups saw them all. By the host's clock, the pair takes %s for those, and %s for one group.",
			last.At.Value, lab.Time.Format(last.Get(lab.Time)), lab.Time.Format(first.Get(lab.Time)))
	}
}

// meetPatience is how often a group looks for the others: for some tens of
// milliseconds. A look takes a GPU microseconds, and a CPU nanoseconds.
func meetPatience(s *lab.Session) int {
	if s.Info.Kind == cl.CPU && s.Scale != lab.Tiny {
		return 1 << 20
	}
	return lab.Pick(s, 20, 10_000, 10_000, 10_000)
}

func meetGroups(s *lab.Session, groups int) {
	p := s.Problem(lab.Work{At: lab.At(groups), NoCeiling: true})
	defer p.Close()
	all := uint32(groups)
	seen := lab.Output(p, "seen", slices.Repeat([]uint32{all}, groups))
	arrived := lab.InOut(p, "arrived", []uint32{0}, []uint32{all})
	givenUp := lab.InOut(p, "given_up", []uint32{0}, []uint32{0})
	group := groupOf(s, "meet_by_spinning")
	items, program := lab.Size{groups * group[0]}, s.Program()

	// To give up is an outcome, but the groups must agree on whether anyone did.
	p.Measure(lab.Variant{
		Name: meetSpinning, Kernel: "meet_by_spinning", Items: items, Group: group,
		Args: lab.Args{seen, arrived, givenUp, meetPatience(s)},
		Check: func() error {
			fewest, most := slices.Min(seen.Values), slices.Max(seen.Values)
			if arrived.Values[0] != all || fewest < 1 || most != all || (fewest < all) != (givenUp.Values[0] == 1) {
				return fmt.Errorf("%d of %d groups arrived, they saw from %d to %d, and given_up is %d",
					arrived.Values[0], all, fewest, most, givenUp.Values[0])
			}
			return nil
		},
	}).Set(meetFewest, float64(slices.Min(seen.Values)))

	p.Measure(lab.Variant{
		Name: meetLaunches, Kernel: "arrive", Items: items, Group: group, HostClock: true,
		Steps: func(arrive *lab.Kernel) (*cl.Event, error) {
			lab.Must(arrive.Launch(arrived))
			return s.Launch(program, "look_back", items, group, seen, arrived)
		},
	}).Set(meetFewest, float64(slices.Min(seen.Values)))
}
