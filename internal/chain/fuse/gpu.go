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

func (s *gpuSchedule) write(defines, setup, step *code) string {
	defines.define("ITEMS", s.items, "work-items in a group")
	defines.define("COLUMNS", s.columns, "columns that a work-item owns")
	defines.define("HALO", s.halo(), "columns at each side of a strip that only feed windows")
	defines.define("PADDING", s.padding(), "items' worth of columns that the widest window reaches")
	defines.define("LEAD", s.lead, "rows that the first load is ahead of the store")
	defines.define("UNROLL", s.unroll, "steps in the loop's body")
	defines.define("INTERIOR_UNROLL", s.interior, "the same away from the edges")
	defines.define("REGISTER_CAP", s.registerCap(), "the compiler's limit on a work-item's registers, or 0")
	defines.define("AHEAD", s.ahead, "rows of each load in flight")
	s.writeSetup(setup)
	for phase := s.phase; phase >= 0; phase-- {
		s.writeLoads(step, phase)
		s.writeRings(step, phase)
		for _, v := range s.where(func(v *value) bool { return v.phase == phase }) {
			s.writeValue(step, v)
		}
		step.line("")
	}
	step.block("if (writes && y >= top && y < bottom)", func() {
		step.line("uint packed[%d] = {0};", s.words(len(s.results), s.depth.Size()))
		for c, v := range s.results {
			step.line("EACH_COLUMN pack(packed, dst, i, %d, %s);", c, s.sample(v, 0))
		}
		step.line("put(packed, dst, x, y, COLUMNS, edges);")
	})
	return gpuSkeleton
}

func (s *gpuSchedule) writeSetup(c *code) {
	for _, v := range s.values {
		if v.isWindow() {
			c.line("float %s_ring[%d * %d] = {0};", v.name, windowHeight(v), s.span(v))
		}
		if delay := s.delay(v); delay > 0 {
			c.line("float %s_past[%d * COLUMNS] = {0};", v.name, delay+1)
		}
	}
	if lines := len(s.shared) * s.copies; lines > 0 {
		c.line("local float lines[%d * LINE];", lines)
		c.line("clear_padding(lines, %d, item);", lines)
	}
	if slices.ContainsFunc(s.shared, mendsColumns) {
		c.line("local int cells[LINE];")
		c.line("map_columns(cells, item, left, width);")
		c.line("const bool near_edge = reads && (x < %d || x + COLUMNS + %[1]d > width);", s.widestRadius())
	}
	aligned := "runs_are_aligned(dst, COLUMNS)"
	for _, src := range s.sources {
		if src.gather == nil && src.view == nil {
			aligned += fmt.Sprintf(" && runs_are_aligned(src%d, COLUMNS)", src.index)
		}
	}
	if s.interior > 0 {
		c.line("const bool aligned = %s;", aligned)
	}
	for _, ld := range s.loads {
		c.line("uint %s[AHEAD][%d] = {{0}};", ld.name, s.words(ld.channels, ld.depth.Size()))
		c.block("UNROLLED(step, AHEAD)", func() {
			c.line("const bool edges = true;")
			s.writeFetch(c, ld, fmt.Sprintf("first + step + %d", ld.lead))
		})
	}
}

func (s *gpuSchedule) writeFetch(c *code, ld *load, row string) {
	if ld.view != nil {
		c.line("if (!edges || reads) fetch_view(%s[step %% AHEAD], src%d, view%[2]d, x, %s, COLUMNS, edges);", ld.name, ld.index, row)
		return
	}
	if ld.gather == nil {
		c.line("if (!edges || reads) fetch(%s[step %% AHEAD], src%d, x, %s, COLUMNS, edges);", ld.name, ld.index, row)
		return
	}
	c.block("if (!edges || reads)", func() {
		writeGather(c, ld.source, "x", row, "UNROLLED(k, COLUMNS)", "COLUMNS")
		c.line("fetch_from(%s[step %% AHEAD], src%d, places, COLUMNS);", ld.name, ld.index)
	})
}

// writeLoads unpacks the rows that were fetched some steps ago, and starts on later ones.
func (s *gpuSchedule) writeLoads(c *code, phase int) {
	for _, ld := range s.loads {
		if ld.phase != phase {
			continue
		}
		for _, v := range s.where(func(v *value) bool { return v.load == ld }) {
			column := "i"
			if ld.view != nil && ld.view.Step.X < 0 {
				column = "COLUMNS - 1 - i"
			}
			sample := fmt.Sprintf("unpack(%s[step %% AHEAD], src%d, %s, %d)", ld.name, ld.index, column, v.channel)
			if v.channel == ld.channels {
				sample = fmt.Sprintf("view_inside(src%d, view%[1]d, x + i, %s, edges)", ld.index, rowAt(ld.lead))
			}
			c.line("float %s[COLUMNS]; EACH_COLUMN %[1]s[i] = %s;", v.name, sample)
		}
		s.writeFetch(c, ld, rowAt(ld.lead)+" + AHEAD")
	}
}

// writeRings brings the rings of a phase's windows up to date. All of them
// share one barrier, and one branch for each kind of edge.
func (s *gpuSchedule) writeRings(c *code, phase int) {
	windows := s.where(func(v *value) bool { return v.isWindow() && v.phase == phase && !accumulates(v) })
	own := func(v *value) string { return s.row(v.in[0], v.lead+v.op.RadiusY) }
	next := func(v *value) string {
		return fmt.Sprintf("slide(%s_ring, %d, %d)", v.name, windowHeight(v), v.op.RadiusX)
	}
	line := func(v *value) string {
		if s.copies == 2 {
			return fmt.Sprintf("lines + (%d + (y - first) %% 2) * LINE", 2*slices.Index(s.shared, v))
		}
		return fmt.Sprintf("lines + %d * LINE", slices.Index(s.shared, v))
	}
	var shared, mapped, mended []*value
	for _, v := range windows {
		if v.op.RadiusX == 0 {
			c.line("take_own(%s, %s);", next(v), own(v))
		} else {
			c.line("share(%s, %s, item, %d, edges);", line(v), own(v), v.op.RadiusX)
			shared = append(shared, v)
		}
		if mendsColumns(v) {
			mapped = append(mapped, v)
		}
		if mendsRows(v) {
			mended = append(mended, v)
		}
	}
	if len(shared) > 0 {
		c.line("barrier(CLK_LOCAL_MEM_FENCE);")
	}
	for _, v := range shared {
		c.line("float *%s_row = %s;", v.name, next(v))
		c.line("take_shared(%s_row, %s, %s, item, %d);", v.name, own(v), line(v), v.op.RadiusX)
	}
	if len(mapped) > 0 {
		c.block("if (edges && near_edge)", func() {
			for _, v := range mapped {
				c.line("take_mapped(%s_row, cells, %s, item, %d);", v.name, line(v), v.op.RadiusX)
			}
		})
	}
	if len(mended) > 0 {
		above, below := 0, 0
		for _, v := range mended {
			above, below = max(above, v.op.RadiusY-v.lead), max(below, v.op.RadiusY+v.lead)
		}
		c.block(fmt.Sprintf("if (edges && (y < %d || y + %d >= height))", above, below), func() {
			for _, v := range mended {
				c.line("mend_rows(%s_ring, %d, %d, %s, height);", v.name, windowHeight(v), v.op.RadiusX, rowAt(v.lead))
			}
		})
	}
}

// accumulates reports whether v keeps partial sums in place of its window's rows.
func accumulates(v *value) bool {
	return v.isWeightedSum() && !v.op.Rounding.Exact && v.op.RadiusX == 0 && v.op.RadiusY > 0 && !mendsRows(v)
}

func (s *gpuSchedule) writeValue(c *code, v *value) {
	switch {
	case accumulates(v):
		c.line("float %s[COLUMNS]; accumulate(%[1]s, %[1]s_ring, %s, %d, weights%d);",
			v.name, s.row(v.in[0], v.lead+v.op.RadiusY), windowHeight(v), s.argsIndex(v.op))
	case v.isWindow():
		window := fmt.Sprintf("cut(window, %s_ring, %d, %d, i)", v.name, windowHeight(v), v.op.RadiusX)
		c.line("float %s[COLUMNS]; EACH_COLUMN { float window[%d]; %[1]s[i] = %[3]s; }",
			v.name, windowWidth(v)*windowHeight(v), s.call(v, window))
	case v.op != nil:
		var operands []string
		for _, in := range v.in {
			operands = append(operands, s.sample(in, v.lead))
		}
		c.line("float %s[COLUMNS]; EACH_COLUMN %[1]s[i] = %s;", v.name, s.call(v, operands...))
	}
	if delay := s.delay(v); delay > 0 {
		c.line("take_own(slide(%s_past, %d, 0), %[1]s);", v.name, delay+1)
	}
}

// row returns the item's columns of v in the row that is lead past y.
func (s *gpuSchedule) row(v *value, lead int) string {
	if lead == v.lead {
		return v.name
	}
	return fmt.Sprintf("(%s_past + %d * COLUMNS)", v.name, s.delay(v)-(v.lead-lead))
}

// sample returns the i-th of those columns.
func (s *gpuSchedule) sample(v *value, lead int) string {
	if v.constant != "" {
		return v.constant
	}
	return s.row(v, lead) + "[i]"
}
