package fuse

import (
	"fmt"
	"slices"
)

// This file writes the code for the gaps in gpu.cl.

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
	defines.define("EAGER_SUMS", s.target.Settings.Get(eagerSums), "whether compute_now does anything")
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
			c.line("float %s_ring[%d * %d] = {0};", v.name, ringRows(v), s.span(v))
		}
		if v.isWindow() && v.op.Running != "" {
			c.line("float %s_state[2 * %d] = {0};", v.name, s.span(v))
		}
		if delay := s.delay(v); delay > 0 {
			c.line("float %s_past[%d * COLUMNS] = {0};", v.name, delay+1)
		}
	}
	if lines := len(s.shared) * s.copies; lines > 0 {
		c.line("local float lines[%d * LINE] __attribute__((aligned(16)));", lines)
	}
	for from, to := 0, 1; from < len(s.shared); to++ {
		if vector := s.vector(s.shared[from]); to == len(s.shared) || s.vector(s.shared[to]) != vector {
			c.line("clear_padding(lines + %d * LINE, %d, item, %d);", from*s.copies, (to-from)*s.copies, vector)
			from = to
		}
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
			sample := fmt.Sprintf("unpack(%s[step %% AHEAD], %s, %s, %d)", ld.name, ld.raster(), column, v.channel)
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
		moves := "true"
		if sumsColumns(v) {
			moves = "edges"
		}
		return fmt.Sprintf("slide(%s_ring, %d, %d, %s)", v.name, ringRows(v), v.op.RadiusX, moves)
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
			c.line("share(%s, %s, item, %d, %d, edges);", line(v), own(v), v.op.RadiusX, s.vector(v))
			shared = append(shared, v)
		}
		if mendsColumns(v) {
			mapped = append(mapped, v)
		}
		if mendsRows(v) && ringRows(v) > 1 {
			mended = append(mended, v)
		}
	}
	if len(shared) > 0 {
		c.line("barrier(CLK_LOCAL_MEM_FENCE);")
	}
	for _, v := range shared {
		c.line("float *%s_row = %s;", v.name, next(v))
		c.line("take_shared(%s_row, %s, %s, item, %d, %d);", v.name, own(v), line(v), v.op.RadiusX, s.vector(v))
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

// sumsColumns reports whether v is a weighted sum down the columns, in any order.
func sumsColumns(v *value) bool {
	return v.isWeightedSum() && !v.op.Rounding.Exact && v.op.RadiusX == 0 && v.op.RadiusY > 0
}

// accumulates reports whether v keeps partial sums at the image's edges too, and so never has a ring.
func accumulates(v *value) bool { return sumsColumns(v) && !mendsRows(v) }

// ringRows returns how many rows of its input a window keeps.
func ringRows(v *value) int {
	if v.op.Running != "" {
		return 1
	}
	return windowHeight(v)
}

func (s *gpuSchedule) writeWindow(c *code, v *value) {
	c.line("float %s[COLUMNS];", v.name)
	if v.op.Running != "" {
		c.line("%s(%s, %[2]s_state, %[2]s_ring, COLUMNS, rows_around(%s, height, edges && %t));", v.op.Running, v.name, rowAt(v.lead), mendsRows(v))
		return
	}
	window := fmt.Sprintf("cut(window, %s_ring, %d, %d, i)", v.name, windowHeight(v), v.op.RadiusX)
	fromRing := fmt.Sprintf("EACH_COLUMN { float window[%d]; %s[i] = %s; }", windowWidth(v)*windowHeight(v), v.name, s.call(v, window))
	if !sumsColumns(v) {
		c.line("%s", fromRing)
		return
	}
	if !accumulates(v) {
		c.line("if (edges) { %s } else", fromRing)
	}
	c.line("accumulate(%s, %[1]s_ring, %s, %d, weights%d);", v.name, s.row(v.in[0], v.lead+v.op.RadiusY), windowHeight(v), s.argsIndex(v.op))
}

func (s *gpuSchedule) writeValue(c *code, v *value) {
	switch {
	case v.isWindow():
		s.writeWindow(c, v)
	case v.op != nil:
		var operands []string
		for _, in := range v.in {
			operands = append(operands, s.sample(in, v.lead))
		}
		c.line("float %s[COLUMNS]; EACH_COLUMN %[1]s[i] = %s;", v.name, s.call(v, operands...))
	}
	if delay := s.delay(v); delay > 0 {
		c.line("take_own(slide(%s_past, %d, 0, true), %[1]s);", v.name, delay+1)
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
