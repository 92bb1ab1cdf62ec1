package fuse

import (
	_ "embed"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/target"
)

//go:embed cpu.cl
var cpuSkeleton string

// cpuSchedule fills in cpu.cl, whose header explains the method.
type cpuSchedule struct {
	*layout
	target target.Target
	strip  int      // the most columns that a work-item owns
	kept   []*value // the values that have a ring
	// storesApart gives the rounding and storing a loop of their own, which
	// shortens the chain of instructions that wait for each other after a window.
	// Several channels bring enough other work to fill those waits.
	storesApart bool
}

// ringBytes bounds a work-item's rings: they should stay in the second-level
// cache, and they must fit on the stack of a driver's thread.
const ringBytes = 192 << 10

func newCPUSchedule(t target.Target, l *layout) *cpuSchedule {
	s := &cpuSchedule{layout: l, target: t}
	s.storesApart = len(l.results) == 1 && slices.ContainsFunc(l.values, func(v *value) bool { return v.phase == 0 && v.isWindow() })
	s.kept = l.where(func(v *value) bool {
		return v.history > 0 || (v.phase > 0 || s.storesApart) && v.constant == "" && slices.Contains(l.results, v) ||
			slices.ContainsFunc(l.values, func(reader *value) bool {
				return (reader.isWindow() || reader.phase != v.phase) && slices.Contains(reader.in, v)
			})
	})
	widest := 512
	if t.Info.Kind != cl.CPU {
		widest = 64 // other devices set private memory aside for thousands of items
	}
	s.strip = arith.RoundUp(t.Settings.GetOr(widestStrip, widest), target.CPULanes)
	for s.strip > 128 && s.bytes() > ringBytes {
		s.strip = arith.RoundUp(s.strip/2, target.CPULanes)
	}
	return s
}

func (s *cpuSchedule) bytes() (n int) {
	for _, v := range s.kept {
		n += 4 * (v.history + 2) * (s.strip + 2*s.padding())
	}
	return n
}

func (s *cpuSchedule) groupSize() int   { return 1 }
func (s *cpuSchedule) registerCap() int { return 0 }

func (s *cpuSchedule) method() string {
	return fmt.Sprintf("CPU schedule, strips of up to %d columns", s.strip)
}

// fits leaves long windows to the kernel that is made for them, which uses
// each load for many outputs.
func (s *cpuSchedule) fits() bool {
	longest := s.target.Settings.Get(longestReach)
	return s.bytes() <= ringBytes && s.lead <= longest && s.reach <= longest
}

// margin returns how far past its block a phase computes.
func (s *cpuSchedule) margin(phase int) (columns int) {
	for _, v := range s.values {
		if v.phase == phase {
			columns = max(columns, v.reach)
		}
	}
	return columns
}

// padding leaves room for a margin, and for the windows around its outermost columns.
func (s *cpuSchedule) padding() int {
	return arith.RoundUp(2*s.reach, target.CPULanes) + 2*target.CPULanes
}

// split makes a few blocks a core, so that the cores finish together.
func (s *cpuSchedule) split(width, launchRows int) (int, int) {
	strips := arith.CeilDiv(width, s.strip)
	wanted := s.target.Info.ComputeUnits * s.target.Settings.Get(blocksPerUnit)
	rows := max(arith.CeilDiv(launchRows, max(wanted/strips, 1)), 16*s.lead, 16)
	rows = s.target.Settings.GetOr(stripRows, rows)
	return strips, rows
}

func (s *cpuSchedule) write(defines, setup, step *code) string {
	defines.define("STRIP", s.strip, "the most columns that a work-item owns")
	defines.define("REACH", s.reach, "columns at each side of a block that feed its windows")
	defines.define("PADDING", s.padding(), "columns at each side of a ring's rows")
	defines.define("LEAD", s.lead, "rows that the first load is ahead of the store")
	for _, v := range s.kept {
		setup.line("RING(%s_ring, %d, %d);", v.name, v.history+1, s.margin(v.phase)%target.CPULanes)
	}
	for phase := s.phase; phase >= 0; phase-- {
		values := s.where(func(v *value) bool { return v.phase == phase })
		// A phase starts when the first of its rows that anything reads comes up.
		lead := 0
		for _, v := range values {
			lead = max(lead, v.lead)
		}
		step.block(fmt.Sprintf("if (y >= top - %d)", 2*lead), func() { s.writePhase(step, phase, values) })
	}
	return cpuSkeleton
}

// independent splits a phase's values into sets that neither read each other nor
// share a load: as a rule, the channels. Short loops keep their addresses in registers.
func independent(values []*value) (sets [][]*value) {
	for _, v := range values {
		var joined []*value
		sets = slices.DeleteFunc(sets, func(set []*value) bool {
			tied := slices.ContainsFunc(set, func(other *value) bool {
				return slices.Contains(v.in, other) || v.load != nil && v.load == other.load
			})
			if tied {
				joined = append(joined, set...)
			}
			return tied
		})
		sets = append(sets, append(joined, v))
	}
	return sets
}

// writeLoop writes one loop along the row, for the values and then, if asked, the results.
func (s *cpuSchedule) writeLoop(c *code, rows *rowOffsets, margin int, values []*value, stores bool) {
	// The body is written first, since it shows which rows must be found before the loop.
	body := &code{}
	for _, ld := range s.loads {
		if slices.ContainsFunc(values, func(v *value) bool { return v.load == ld }) {
			writeLoad(body, ld)
		}
	}
	for _, v := range values {
		s.writeValue(body, rows, v)
		if slices.Contains(s.kept, v) {
			body.line("store_real(%s + i, %s);", rows.of(v, v.lead), v.name)
		}
	}
	if stores {
		reader := need{}
		if s.storesApart {
			reader.phase = -1 // after all that compute
		}
		body.line("real result[%d];", len(s.results))
		for channel, v := range s.results {
			body.line("result[%d] = %s;", channel, operand(rows, v, reader))
		}
		body.line("if (y >= top) store_pixels(result, dst, left + i, y);")
	}
	c.block(fmt.Sprintf("for (long i = %d; i < columns + %d; i += LANES)", -margin, margin), func() {
		for _, line := range body.lines {
			c.line("%s", line)
		}
	})
}

func (s *cpuSchedule) writePhase(c *code, phase int, values []*value) {
	rows := &rowOffsets{code: c}
	if phase == 0 && !s.storesApart {
		s.writeLoop(c, rows, 0, values, true)
		return
	}
	for _, set := range independent(values) {
		s.writeLoop(c, rows, s.margin(phase), set, false)
	}
	if phase == 0 {
		s.writeLoop(c, rows, 0, nil, true)
	}
	for _, v := range values {
		radius := 0
		for _, reader := range s.where(mendsColumns) {
			if reader.in[0] == v {
				radius = max(radius, reader.op.RadiusX)
			}
		}
		if radius > 0 {
			c.line("mend_columns(%s, %d, left, width);", rows.of(v, v.lead), radius)
		}
	}
}

func writeLoad(c *code, ld *load) {
	if ld.view != nil {
		c.line("real %s[%d];", ld.name, ld.channels+1)
		c.line("load_view(%s, %s, view%d, left + i, %s);", ld.name, ld.raster(), ld.index, rowAt(ld.lead))
		return
	}
	c.line("real %s[%d];", ld.name, ld.channels)
	if ld.gather == nil {
		c.line("load_pixels(%s, %s, left + i, %s);", ld.name, ld.raster(), rowAt(ld.lead))
		return
	}
	c.block("", func() {
		writeGather(c, ld.source, "left + i", rowAt(ld.lead), "for (int k = 0; k < LANES; k++)", "LANES")
		c.line("gather_pixels(%s, %s, places);", ld.name, ld.raster())
	})
}

func (s *cpuSchedule) writeValue(c *code, rows *rowOffsets, v *value) {
	switch {
	case v.load != nil:
		c.line("const real %s = %s[%d];", v.name, v.load.name, v.channel)
	case v.isWindow():
		in, height := v.in[0], windowHeight(v)
		c.line("real %s_window[%d];", v.name, height*windowWidth(v))
		c.line("const real %s = %s;", v.name,
			s.call(v, fmt.Sprintf("cut(%s_window, %s_ring + i, %s, %d, %d)", v.name, in.name, rows.around(v), height, v.op.RadiusX)))
	default:
		var operands []string
		for _, in := range v.in {
			operands = append(operands, operand(rows, in, v.need))
		}
		c.line("const real %s = %s;", v.name, s.call(v, operands...))
	}
}

// operand returns v's 16 samples for a reader: from a register if this pass of
// the loop has just computed them, and from v's ring otherwise.
func operand(rows *rowOffsets, v *value, reader need) string {
	switch {
	case v.constant != "":
		return "(real)" + v.constant
	case v.phase == reader.phase && v.lead == reader.lead:
		return v.name
	default:
		return fmt.Sprintf("load_real(%s + i)", rows.of(v, reader.lead))
	}
}

// rowOffsets declares, before a loop, where the rows that the loop uses are in their rings.
type rowOffsets struct {
	code     *code
	declared []string // the right-hand sides, each named after its index
}

func (r *rowOffsets) declare(stem, format, value string) string {
	i := slices.Index(r.declared, value)
	if i < 0 {
		i, r.declared = len(r.declared), append(r.declared, value)
		r.code.line(format, fmt.Sprint(stem, i), value)
	}
	return fmt.Sprint(stem, i)
}

// of returns the address of v's row that is lead past y.
func (r *rowOffsets) of(v *value, lead int) string {
	return v.name + "_ring + " + r.declare("row", "const size_t %s = %s;", fmt.Sprintf("ring_row(%d, %s)", v.history+1, rowAt(lead)))
}

// around returns the offsets of the rows that a window reads.
func (r *rowOffsets) around(v *value) string {
	return r.declare("rows", fmt.Sprintf("size_t %%s[%d]; find_rows(%%[1]s, %%s);", windowHeight(v)),
		fmt.Sprintf("%d, %d, %s, %t, height", windowHeight(v), v.in[0].history+1, rowAt(v.lead), mendsRows(v)))
}
