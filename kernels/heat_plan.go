package kernels

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// heatField plans the launches for one field. The .cl files explain each kernel
// and its parameters.
type heatField struct {
	dimensions, rows, cols int
	border                 Border
	element                string // the type's name in OpenCL C
	size                   int    // of an element, in bytes
	info                   cl.Info
	settings               schedule.Settings
}

// A heatPlanner plans a launch that takes min(depth, steps) of the steps that
// remain. The plan has only the arguments that are the kernel's own.
type heatPlanner func(g group, localMemory, steps int) (p plan, depth int)

// choose returns the kernel's planner, and the work-group that suits it.
func (f heatField) choose(variant Variant) (group, heatPlanner) {
	forCPU := f.settings.Kind(f.info.Kind == cl.CPU) == schedule.CPU
	switch {
	case variant == Naive:
		return group{32, 8}, f.naive
	case variant == Local:
		return group{32, 8}, f.local
	case forCPU && f.dimensions == 1:
		return group{1, 1}, f.lines
	case forCPU:
		return group{1, 1}, f.rings
	case f.dimensions == 1:
		return group{max(f.settings.Int("heat.run_group", 256), 1), 1}, f.runs
	case max(f.rows, f.cols) > longSide:
		return group{32, 8}, f.naive
	default:
		return group{max(f.settings.Int("heat.group", 128), 1), 1}, f.strips
	}
}

func (f heatField) plan(kernel, macro string, groups int, args []any, defines ...cl.BuildOption) plan {
	defines = append(defines, cl.WithFileName("heat.cl"),
		cl.WithDefine("ELEMENT", f.element), define("DIMENSIONS", f.dimensions), define(macro, 1))
	return plan{kernel, defines, groups, args}
}

// tiled plans a kernel whose work-groups own a tile of their own shape.
func (f heatField) tiled(kernel, macro string, g group) (plan, int) {
	if f.dimensions == 1 {
		g = group{g.size(), 1}
	}
	across := arith.CeilDiv(f.cols, g.x)
	return f.plan(kernel, macro, across*arith.CeilDiv(f.rows, g.y), []any{across}, define("TILE_COLS", g.x), define("TILE_ROWS", g.y)), 1
}

func (f heatField) naive(g group, _, _ int) (plan, int) { return f.tiled("heat_naive", "NAIVE", g) }

func (f heatField) local(g group, _, _ int) (plan, int) { return f.tiled("heat_local", "LOCAL", g) }

func (f heatField) runs(g group, localMemory, steps int) (plan, int) {
	// The halos take at most half of the work-items.
	items := g.size()
	depth := min(max(f.settings.Int("heat.run_depth", 64), 1), items/4*8)
	if depth == 0 || 4*items*f.size > localMemory {
		return f.naive(g, localMemory, steps)
	}
	steps = min(steps, depth)
	halo := arith.CeilDiv(steps, 8) * 8
	return f.plan("heat_runs", "RUNS", arith.CeilDiv(f.cols, 8*items-2*halo), []any{steps, halo}, define("ITEMS", items)), depth
}

func (f heatField) strips(g group, localMemory, steps int) (plan, int) {
	// At a depth of 8 floats the rows fill 64 registers, and the kernel needs about
	// 160: a unit with 2¹⁶ holds 384 work-items. A compiler that is held to that
	// finds room for 10. The halos take at most half of a group.
	items, depth := g.size(), 32/f.size
	if schedule.CanCapRegisters(f.info) && f.size == 4 {
		depth = 10
	}
	depth = min(max(f.settings.Int("heat.depth", depth), 1), 31, items/4*4, localMemory/(4*items*f.size))
	if depth == 0 {
		return f.naive(g, localMemory, steps)
	}
	halo := arith.CeilDiv(depth, 4) * 4
	across := arith.CeilDiv(f.cols, 4*items-2*halo)

	// Each band repeats 2 × depth rows, so there are only enough to fill the device once.
	perUnit := min(max(f.settings.Int("heat.groups_per_unit", 384/items), 1), 1024)
	band := max(arith.CeilDiv(f.rows, max(f.info.ComputeUnits*perUnit/across, 1)), depth)

	holds := steps < depth || f.border == BorderZero || f.border == BorderFixed
	quads := f.cols%4 == 0
	unroll := 2
	if quads && !holds && f.info.Kind == cl.GPU {
		unroll = 4 // the other forms have no registers to spare for it
	}
	p := f.plan("heat_strips", "STRIPS", across*arith.CeilDiv(f.rows, band), []any{min(steps, depth), across, band},
		define("ITEMS", items), define("DEPTH", depth), define("HALO", halo), defineFlag("HOLDS", holds),
		// Only a device that works in the host's memory sees a borrowed slice where it lies.
		defineFlag("QUADS", quads), defineFlag("ALIGNED", !f.info.UnifiedMemory),
		define("AHEAD", min(max(f.settings.Int("heat.ahead", 2), 1), 8)),
		define("UNROLL", min(max(f.settings.Int("heat.unroll", unroll)/2, 1), 8)*2))

	// One register too many would leave some groups to run after all the others.
	registers := f.settings.Int("heat.registers", max(1<<16/(items*perUnit)&^7, 64))
	p.defines = append(p.defines, cl.WithFlags(schedule.RegisterCapFlag(f.info, registers)))
	return p, depth
}

// copyWidth returns the cells in a CPU schedule's copy of a row.
func (f heatField) copyWidth(name string, bytes int) int {
	if f.info.Kind != cl.CPU {
		bytes = 256 // a GPU reserves private memory for every work-item that it could hold
	}
	return min(max(f.settings.Int(name, bytes/f.size)/16, 2), 256) * 16
}

func (f heatField) lines(g group, _, steps int) (plan, int) {
	width := f.copyWidth("heat.line_width", 12<<10)
	depth := min(max(f.settings.Int("heat.line_depth", 64), 1), width/4)
	steps = min(steps, depth)
	owned := width - 2*steps
	return f.plan("heat_lines", "LINES", arith.CeilDiv(f.cols, owned*g.size()), []any{steps, owned}, define("WIDTH", width)), depth
}

func (f heatField) rings(g group, _, steps int) (plan, int) {
	width := f.copyWidth("heat.ring_width", 1536)
	depth := min(max(f.settings.Int("heat.ring_depth", 8), 1), width/4, 32)
	steps = min(steps, depth)

	// Blocks of one size, and several for each core, keep the cores evenly busy.
	across := arith.CeilDiv(f.cols, width-2*steps)
	owned := arith.CeilDiv(f.cols, across)
	bands := arith.CeilDiv(4*f.info.ComputeUnits*g.size(), across)
	bands = max(bands, arith.CeilDiv(f.rows, max(f.settings.Int("heat.ring_rows", 128), 1)))
	band := max(arith.CeilDiv(f.rows, bands), 2*depth)
	return f.plan("heat_rings", "RINGS", arith.CeilDiv(across*arith.CeilDiv(f.rows, band), g.size()), []any{steps, across, band, owned},
		define("WIDTH", width), define("DEPTH", depth)), depth
}
