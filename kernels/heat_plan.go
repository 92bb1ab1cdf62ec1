package kernels

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var heatProgram = programOf("vectors.cl", "border.cl", "heat.cl", "heat_gpu.cl", "heat_cpu.cl")

var (
	heatOp = schedule.Register(schedule.Operation{
		Name: "heat", Help: "the heat equation in two dimensions", Turn: 6, Weight: 2, Kernels: []string{"kernels/heat*.cl", "kernels/border.cl"},
	})

	heatDepth = heatOp.Declare(schedule.Setting{Name: "heat.depth", Help: "GPU: steps in one launch",
		Varies: "8, or 10 where registers can be capped; 4 for float64", Min: 1, Max: 31, GPU: []int{4, 6, 8, 12, 10}})
	heatGroups = heatOp.Declare(schedule.Setting{Name: "heat.groups_per_unit", Help: "GPU: work-groups for each compute unit, which sets the height of a band",
		Varies: "384 ÷ the group", Min: 1, Max: 1024, GPU: []int{2, 4, 8, 16}})
	heatGroup = heatOp.Declare(schedule.Setting{Name: "heat.group", Help: "GPU: work-items in a group",
		Default: 128, Min: 1, GPU: []int{64, 256}})
	heatUnroll = heatOp.Declare(schedule.Setting{Name: "heat.unroll", Help: "GPU: rows in the loop's body",
		Varies: "4 or 2", Min: 2, Max: 16, GPU: []int{2, 4}})
	heatAhead = heatOp.Declare(schedule.Setting{Name: "heat.ahead", Help: "GPU: rows that are prefetched",
		Default: 2, Min: 1, Max: 8, GPU: []int{1, 4}})
	heatRegisters = heatOp.Declare(schedule.Setting{Name: "heat.registers", Help: "NVIDIA: the most registers for a work-item; 0 for no cap",
		Varies: "65536 ÷ a compute unit's work-items"})
	heatRingDepth = heatOp.Declare(schedule.Setting{Name: "heat.ring_depth", Help: "CPU: steps in one launch",
		Default: 8, Min: 1, Max: 32, CPU: []int{12, 4, 15}})
	heatRingWidth = heatOp.Declare(schedule.Setting{Name: "heat.ring_width", Help: "CPU: columns in a block, with its halos",
		Varies: "384; 192 for float64", Min: 32, Max: 4096, CPU: []int{768, 192, 256}})
	heatRingRows = heatOp.Declare(schedule.Setting{Name: "heat.ring_rows", Help: "CPU: the most rows in a block",
		Default: 128, Min: 1, CPU: []int{256, 64, 512}})
	heatRunDepth = heatOp.Declare(schedule.Setting{Name: "heat.run_depth", Help: "GPU, in one dimension: steps in one launch",
		Default: 64, Min: 1})
	heatRunGroup = heatOp.Declare(schedule.Setting{Name: "heat.run_group", Help: "GPU, in one dimension: work-items in a group",
		Default: 256, Min: 1})
	heatLineDepth = heatOp.Declare(schedule.Setting{Name: "heat.line_depth", Help: "CPU, in one dimension: steps in one launch",
		Default: 64, Min: 1})
	heatLineWidth = heatOp.Declare(schedule.Setting{Name: "heat.line_width", Help: "CPU, in one dimension: cells in a block, with its halos",
		Varies: "3072; 1536 for float64", Min: 32, Max: 4096})
)

// heatField plans the launches for one field. The .cl files explain each kernel
// and its parameters.
type heatField struct {
	call
	dimensions, rows, cols int
	border                 Border
	element                string // the type's name in OpenCL C
	size                   int    // of an element, in bytes
}

// A heatPlanner plans a launch that takes min(depth, steps) of the steps that
// remain. The plan has only the arguments that are the kernel's own.
type heatPlanner func(g launch.Group, localMemory, steps int) (p launch.Call, depth int)

// choose returns the kernel's planner, and the work-group that suits it.
func (f heatField) choose() (launch.Group, heatPlanner) {
	switch {
	case f.variant == Naive:
		return f.groupOr(32, 8), f.naive
	case f.variant == Local:
		return f.groupOr(32, 8), f.local
	case f.forCPU && f.dimensions == 1:
		return f.groupOr(1, 1), f.lines
	case f.forCPU:
		return f.groupOr(1, 1), f.rings
	case f.dimensions == 1:
		return f.groupOr(f.Get(heatRunGroup), 1), f.runs
	case max(f.rows, f.cols) > longSide:
		return f.groupOr(32, 8), f.naive
	default:
		return f.groupOr(f.Get(heatGroup), 1), f.strips
	}
}

// cost is that of so many steps on so many cells, halos included.
func (f heatField) cost(cells, steps int) launch.Cost { return costOf(cells, f.size, 16+8*steps, 2) }

// plan is for so many work-groups, each of which has that cost.
func (f heatField) plan(kernel, macro string, groups int, each launch.Cost, args []any, defines ...launch.Define) launch.Call {
	defines = append(defines, launch.Text("ELEMENT", f.element), launch.Int("DIMENSIONS", f.dimensions), launch.Int(macro, 1))
	return heatProgram.With(defines...).Call(kernel, groups, args...).Cut(each.Times(groups))
}

// tiled plans a kernel whose work-groups own a tile of their own shape.
func (f heatField) tiled(kernel, macro string, g launch.Group) (launch.Call, int) {
	if f.dimensions == 1 {
		g = launch.Exactly(g.Size(), 1)
	}
	across := arith.CeilDiv(f.cols, g.X)
	return f.plan(kernel, macro, across*arith.CeilDiv(f.rows, g.Y), f.cost(g.Size(), 4), []any{across},
		launch.Int("TILE_COLS", g.X), launch.Int("TILE_ROWS", g.Y)), 1
}

func (f heatField) naive(g launch.Group, _, _ int) (launch.Call, int) {
	return f.tiled("heat_naive", "NAIVE", g)
}

func (f heatField) local(g launch.Group, _, _ int) (launch.Call, int) {
	return f.tiled("heat_local", "LOCAL", g)
}

func (f heatField) runs(g launch.Group, localMemory, steps int) (launch.Call, int) {
	// The halos take at most half of the work-items.
	items := g.Size()
	depth := min(f.Get(heatRunDepth), items/4*8)
	if depth == 0 || 4*items*f.size > localMemory {
		return f.naive(g, localMemory, steps)
	}
	steps = min(steps, depth)
	halo := arith.CeilDiv(steps, 8) * 8
	return f.plan("heat_runs", "RUNS", arith.CeilDiv(f.cols, 8*items-2*halo), f.cost(8*items, steps), []any{steps, halo}, launch.Int("ITEMS", items)), depth
}

func (f heatField) strips(g launch.Group, localMemory, steps int) (launch.Call, int) {
	// At a depth of 8 floats the rows fill 64 registers, and the kernel needs about
	// 160: a unit with 2¹⁶ holds 384 work-items. A compiler that is held to that
	// finds room for 10. The halos take at most half of a group.
	items, depth := g.Size(), 32/f.size
	if launch.CanCapRegisters(f.info) && f.size == 4 {
		depth = 10
	}
	depth = min(f.GetOr(heatDepth, depth), items/4*4, localMemory/(4*items*f.size))
	if depth == 0 {
		return f.naive(g, localMemory, steps)
	}
	halo := arith.CeilDiv(depth, 4) * 4
	across := arith.CeilDiv(f.cols, 4*items-2*halo)

	// Each band repeats 2 × depth rows, so there are only enough for a launch to fill the device once.
	perUnit := f.GetOr(heatGroups, 384/items)
	launchRows := launch.Share(f.info, f.rows, f.cost(across*4*items*f.rows, depth))
	band := max(arith.CeilDiv(launchRows, max(f.info.ComputeUnits*perUnit/across, 1)), depth)

	holds := steps < depth || f.border == BorderZero || f.border == BorderFixed
	quads := f.cols%4 == 0
	unroll := 2
	if quads && !holds && f.info.Kind == cl.GPU {
		unroll = 4 // the other forms have no registers to spare for it
	}
	p := f.plan("heat_strips", "STRIPS", across*arith.CeilDiv(f.rows, band), f.cost(4*items*band, depth), []any{min(steps, depth), across, band},
		launch.Int("ITEMS", items), launch.Int("DEPTH", depth), launch.Int("HALO", halo), launch.Bool("HOLDS", holds),
		// Only a device that works in the host's memory sees a borrowed slice where it lies.
		launch.Bool("QUADS", quads), launch.Bool("ALIGNED", !f.info.UnifiedMemory),
		launch.Int("AHEAD", f.Get(heatAhead)), launch.Int("UNROLL", f.GetOr(heatUnroll, unroll)/2*2))

	// One register too many would leave some groups to run after all the others.
	p.Program.Registers = f.GetOr(heatRegisters, max(1<<16/(items*perUnit)&^7, 64))
	return p, depth
}

// copyWidth returns the cells in a CPU schedule's copy of a row.
func (f heatField) copyWidth(setting *schedule.Setting, bytes int) int {
	if f.info.Kind != cl.CPU {
		bytes = 256 // a GPU reserves private memory for every work-item that it could hold
	}
	return f.GetOr(setting, bytes/f.size) / 16 * 16
}

func (f heatField) lines(g launch.Group, _, steps int) (launch.Call, int) {
	width := f.copyWidth(heatLineWidth, 12<<10)
	depth := min(f.Get(heatLineDepth), width/4)
	steps = min(steps, depth)
	owned := width - 2*steps
	return f.plan("heat_lines", "LINES", arith.CeilDiv(f.cols, owned*g.Size()), f.cost(width*g.Size(), steps), []any{steps, owned},
		launch.Int("WIDTH", width)), depth
}

func (f heatField) rings(g launch.Group, _, steps int) (launch.Call, int) {
	width := f.copyWidth(heatRingWidth, 1536)
	depth := min(f.Get(heatRingDepth), width/4)
	steps = min(steps, depth)

	// Blocks of one size, and several for each core, keep the cores evenly busy.
	across := arith.CeilDiv(f.cols, width-2*steps)
	owned := arith.CeilDiv(f.cols, across)
	bands := arith.CeilDiv(4*f.info.ComputeUnits*g.Size(), across)
	bands = max(bands, arith.CeilDiv(f.rows, f.Get(heatRingRows)))
	band := max(arith.CeilDiv(f.rows, bands), 2*depth)
	each := f.cost((owned+2*steps)*band*g.Size(), steps)
	return f.plan("heat_rings", "RINGS", arith.CeilDiv(across*arith.CeilDiv(f.rows, band), g.Size()), each, []any{steps, across, band, owned},
		launch.Int("WIDTH", width), launch.Int("DEPTH", depth)), depth
}
