package fuse

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed gpu.cl
var gpuSkeleton string

// gpuSchedule fills in gpu.cl, whose header explains the method.
type gpuSchedule struct {
	*layout
	target   target.Target
	items    int      // in a work-group
	columns  int      // that an item owns
	unroll   int      // steps in the loop's body
	interior int      // the same in the loop for groups away from the edges; 0 for no such loop
	ahead    int      // rows of each load in flight; divides both
	shared   []*value // the windows that read their neighbours' columns, one line each
	// copies is how many sets of lines there are. A line must not be written
	// again while slow items still read it. Another barrier in the step sees to
	// that; where there is none, steps take turns with two sets.
	copies int
}

func newGPUSchedule(t target.Target, l *layout) *gpuSchedule {
	s := &gpuSchedule{layout: l, target: t, copies: 1}
	s.items = t.GroupSize(t.Settings.GetOr(groupItems, 128))
	s.ahead = t.Settings.Get(rowsAhead)
	s.unroll = arith.RoundUp(t.Settings.Get(unrolledSteps), s.ahead)
	if t.Info.Kind != cl.CPU { // a CPU's compiler is very slow over a second loop with barriers
		s.interior = 2
	}
	s.interior = arith.RoundUp(t.Settings.GetOr(interiorSteps, s.interior), s.ahead)
	s.shared = l.where(func(v *value) bool { return v.isWindow() && v.op.RadiusX > 0 })
	if !slices.ContainsFunc(s.shared, func(v *value) bool { return v.phase != s.shared[0].phase }) {
		s.copies = 2
	}
	// More columns an item mean wider loads and fewer trips to local memory, and
	// cost registers. Past 16 bytes an item, a warp's accesses no longer coalesce.
	widest := len(l.outputs) * l.depth.Size()
	for _, src := range l.sources {
		widest = max(widest, src.channels*src.depth.Size())
	}
	for s.columns = 8; s.columns > 1; s.columns /= 2 {
		if s.columns <= t.Settings.Get(mostColumns) && s.columns*widest <= t.Settings.Get(mostBytes) &&
			s.registers() <= t.Settings.Get(mostRegisters) && s.fitsLocalMemory() &&
			s.columns*l.taps() <= 1000 {
			break
		}
	}
	// Small groups wait less at barriers, and spend more of their columns on the halo.
	if s.items == 128 && 32*s.halo() <= 64*s.columns {
		s.items = t.GroupSize(t.Settings.GetOr(groupItems, 64))
	}
	return s
}

// registers estimates the 32-bit registers that a work-item needs.
func (s *gpuSchedule) registers() int {
	const addressesAndCounters = 24
	n := addressesAndCounters + 4*s.columns + 2*s.widestRadius()
	for _, v := range s.values {
		if n += s.delay(v) * s.columns; v.isWindow() {
			n += 2 * v.op.RadiusY * s.span(v)
		}
	}
	for _, ld := range s.loads {
		n += s.ahead * s.words(ld.channels, ld.depth.Size())
	}
	return n
}

// registerCap returns the limit that the compiler is given, or 0 for none. Left
// alone, it serves the loop for edges, and so fewer groups fit a compute unit.
// With 128 and 168 registers, 16 and 12 warps do.
func (s *gpuSchedule) registerCap() int {
	if !launch.CanCapRegisters(s.target.Info) {
		return 0
	}
	limit := 0
	switch needed := s.registers(); {
	case needed > 168:
	case needed > 144:
		limit = 168
	case needed > 96:
		limit = 128
	}
	if limit = s.target.Settings.GetOr(registerCap, limit); limit == 0 {
		return 0
	}
	return max(limit, 32)
}

func (s *gpuSchedule) fits() bool {
	return s.registers() <= s.target.Settings.Get(mostRegisters) && s.fitsLocalMemory() &&
		4*s.halo() <= s.items*s.columns
}

func (s *gpuSchedule) groupSize() int { return s.items }

func (s *gpuSchedule) method() string {
	return fmt.Sprintf("GPU schedule, groups of %d work-items with %d columns each", s.items, s.columns)
}

func (s *gpuSchedule) fitsLocalMemory() bool {
	line := 4 * s.columns * (s.items + 2*s.padding())
	return (len(s.shared)*s.copies+1)*line <= min(s.target.Limits.LocalMemory, 32<<10)-64
}

func (s *gpuSchedule) widestRadius() (radius int) {
	for _, v := range s.shared {
		radius = max(radius, v.op.RadiusX)
	}
	return radius
}

func (s *gpuSchedule) halo() int    { return arith.RoundUp(s.reach, s.columns) }
func (s *gpuSchedule) padding() int { return arith.CeilDiv(s.widestRadius(), s.columns) }

// vector returns how many columns of a window's line move at once. A border rule maps single columns.
func (s *gpuSchedule) vector(window *value) int {
	n := 1
	for !mendsColumns(window) && 2*n <= min(window.op.RadiusX, s.columns, s.target.Settings.Get(widestVector)) {
		n *= 2
	}
	return n
}

func (s *gpuSchedule) span(window *value) int { return s.columns + 2*window.op.RadiusX }

func (s *gpuSchedule) words(channels, size int) int {
	return arith.CeilDiv(s.columns*channels*size, 4)
}

// delay returns how many steps the latest reader of v waits for it. Windows
// keep their own rings, so only the newest row that they read counts.
func (s *gpuSchedule) delay(v *value) (steps int) {
	for _, reader := range s.values {
		if slices.Contains(reader.in, v) {
			steps = max(steps, v.lead-reader.lead-reader.op.RadiusY)
		}
	}
	if slices.Contains(s.results, v) {
		steps = max(steps, v.lead)
	}
	return steps
}

// split makes enough groups to fill the device a few times over, and no more:
// every group spends some steps on filling its rings.
func (s *gpuSchedule) split(width, launchRows int) (int, int) {
	strips := arith.CeilDiv(width, s.items*s.columns-2*s.halo())
	wanted := s.target.Info.ComputeUnits * s.target.Settings.Get(groupsPerUnit)
	rows := max(arith.CeilDiv(launchRows, max(wanted/strips, 1)), 4*s.lead)
	rows = s.target.Settings.GetOr(stripRows, rows)
	rows = arith.RoundUp(rows+2*s.lead, max(s.unroll, s.interior)) - 2*s.lead
	return strips, rows
}
