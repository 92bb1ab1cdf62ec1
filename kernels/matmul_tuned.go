package kernels

import (
	"context"
	"math"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

var (
	matmulTiles   = programOf("matmul.cl", "matmul_ring.cl", "matmul_gpu.cl")
	matmulTensors = programOf("matmul.cl", "matmul_ring.cl", "matmul_tensor.cl")
	matmulBlocks  = programOf("matmul.cl", "matmul_cpu.cl")
)

// tuned picks the fastest kernel for the device and the shapes.
func (p *product[T]) tuned(ctx context.Context) (*cl.Event, error) {
	switch {
	case p.isThin():
		return p.thin(ctx)
	case p.forCPU:
		return p.blocked(ctx)
	}
	async := p.On(matmulPTX) && p.q.Device().InlinePTX(ctx) >= 80
	rows := 16
	if async {
		rows = 8 // few work-items, with all the registers that one may have
	}
	return launch.Fit(p.limits(), func(l launch.Limits) (*cl.Event, error) {
		if async && p.halves && !p.group.IsExact() {
			return p.tiled(ctx, p.tensorTiling(p.tensorGroup(), l.LocalMemory))
		}
		g := p.groupOr(p.Get(matmulGroupX), p.GetOr(matmulGroupY, rows)).Within(l)
		return p.tiled(ctx, p.floatTiling(g, l.LocalMemory, async))
	})
}

// packedDepth returns how many terms of a slab can be packed at once: a multiple
// of step, or all. A term takes so many bytes, and spare terms follow the last.
func (p *product[T]) packedDepth(step, termBytes, spare int) int {
	room := int(min(p.info.MaxBuffer, math.MaxInt))/termBytes - spare
	return min(p.slabDepth(), max(room/step, 1)*step)
}

// blocked runs the CPU schedule.
func (p *product[T]) blocked(ctx context.Context) (*cl.Event, error) {
	const patchRows, patchCols, step = 6, 64, 4 // the widest patch that matmul_cpu.cl may choose
	paddedM, paddedN := arith.CeilDiv(p.m, patchRows)*patchRows, arith.CeilDiv(p.n, patchCols)*patchCols
	depth := p.packedDepth(step, max(paddedM, paddedN)*dtype.SizeOf[T](), 0)
	a, err := p.scratch(ctx, paddedM*arith.CeilDiv(depth, step)*step)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	b, err := p.scratch(ctx, paddedN*arith.CeilDiv(depth, step)*step)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	// Blocks are of about equal size, and enough to keep all cores busy to the end.
	side := func(n, most, unit int) int {
		return arith.CeilDiv(arith.CeilDiv(n, arith.CeilDiv(n, max(most, unit))), unit) * unit
	}
	rows := side(p.m, p.GetOr(matmulBlockRows, 768/dtype.SizeOf[T]()), patchRows)
	cols := side(p.n, p.Get(matmulBlockCols), patchCols)
	for cols > patchCols && arith.CeilDiv(p.m, rows)*arith.CeilDiv(p.n, cols) < 8*p.info.ComputeUnits {
		cols = side(p.n, cols/2, patchCols)
	}

	const span = 256 * patchCols // the columns of b that a work-item packs
	blocks := arith.CeilDiv(p.m, rows) * arith.CeilDiv(p.n, cols)
	program, alone := p.with(matmulBlocks, launch.Int("REAL_SIZE", dtype.SizeOf[T]())), launch.UpTo(1, 1)
	return p.inSlabs(ctx, depth, func(dst *cl.Buffer[T], first, depth int) (*cl.Event, error) {
		if _, err := p.each(ctx, program, alone, "matmul_pack_rows", paddedM/patchRows, p.cost(paddedM*depth, 4, 2),
			a, p.a.memory, p.a.start(first), p.a.line, p.a.term, p.m, paddedM, depth); err != nil {
			return nil, err
		}
		if _, err := p.each(ctx, program, alone, "matmul_pack_cols", arith.CeilDiv(depth, 16)*arith.CeilDiv(p.n, span), p.cost(paddedN*depth, 4, 2),
			b, p.b.memory, p.b.start(first), p.b.line, p.b.term, p.n, paddedN, depth, span); err != nil {
			return nil, err
		}
		// A CPU does several multiply-adds in each instruction, and doubles at half the speed of floats.
		cost := launch.Each(blocks*(depth+16), rows*cols*dtype.SizeOf[T]()/8, rows+cols)
		return p.each(ctx, program, p.groupOr(1, 1), "matmul_blocks", blocks, cost,
			dst, a, b, p.m, p.n, paddedM, paddedN, depth, rows, cols)
	})
}

// matmulTiling is the layout of a tiled GPU kernel.
type matmulTiling struct {
	program       launch.Program
	group         launch.Group
	rows, cols    int // of a tile
	step, stages  int
	size          int // of a packed element, in bytes
	async, tensor bool
}

// stagedCols returns how many of the tile's columns pass through the ring.
func (t matmulTiling) stagedCols() int {
	if t.tensor {
		return 0
	}
	return t.cols
}

// stepsFor returns how many steps so many terms are packed in.
func (t matmulTiling) stepsFor(depth int) int {
	if t.tensor {
		return arith.CeilDiv(depth, 2*t.step) * 2
	}
	return arith.CeilDiv(depth, t.step)
}

func (t matmulTiling) localMemory() int {
	return t.stages * t.step * (t.rows + t.stagedCols()) * t.size
}

// fits leaves some local memory over, since a driver may keep a few bytes for itself.
func (t matmulTiling) fits(localMemory int) bool { return t.localMemory() < localMemory }

// floatTiling returns the layout that the settings ask for, or the largest part of
// it that fits the local memory.
func (p *product[T]) floatTiling(g launch.Group, localMemory int, async bool) matmulTiling {
	t := matmulTiling{group: g, size: dtype.SizeOf[T](), stages: 2, async: async}
	lanes := 16 / t.size
	rows, cols := 2*lanes, 8
	if async {
		rows, t.stages = 4*lanes, p.GetOr(matmulStages, 4)
	}
	if arith.CeilDiv(p.m, rows*g.Y)*arith.CeilDiv(p.n, cols*g.X) < p.info.ComputeUnits {
		rows, cols = rows/2, cols/2 // or some of the device would have nothing to do
	}
	rows, cols = max(p.GetOr(matmulItemRows, rows), lanes), max(p.GetOr(matmulItemCols, cols), lanes)
	t.step = p.Get(matmulStep)
	for fits := false; !fits; {
		t.rows, t.cols = rows*g.Y, cols*g.X
		switch {
		case t.fits(localMemory):
			fits = true
		case t.stages > 2:
			t.stages--
		case t.step > 1:
			t.step /= 2
		case rows > lanes || cols > lanes:
			rows, cols = max(rows/2, lanes), max(cols/2, lanes)
		default:
			fits = true // nothing smaller is left to try
		}
	}
	t.program = p.withRing(matmulTiles, t, launch.Text("VECTOR", dtype.Of[T]().OpenCL()+strconv.Itoa(lanes)),
		launch.Int("LANES", lanes), launch.Int("ITEM_ROWS", rows), launch.Int("ITEM_COLS", cols))
	return t
}

// tensorGroup has a warp in each row, and so cannot shrink.
func (p *product[T]) tensorGroup() launch.Group {
	warps := 4
	// Wider tiles ask less of the cache, but there must be enough to keep the device evenly busy.
	if p.n > 128 && arith.CeilDiv(p.m, 128)*arith.CeilDiv(p.n, 256) >= 3*p.info.ComputeUnits {
		warps = 8
	}
	return launch.Exactly(32, p.GetOr(matmulWarps, warps))
}

func (p *product[T]) tensorTiling(g launch.Group, localMemory int) matmulTiling {
	const fewest = 3
	t := matmulTiling{group: g, rows: 128, cols: g.Y * 32, step: 32, size: 2, async: true, tensor: true}
	t.stages = max(p.GetOr(matmulStages, 5), fewest)
	for t.stages > fewest && !t.fits(localMemory) {
		t.stages--
	}
	t.program = p.withRing(matmulTensors, t, launch.Text("VECTOR", "uint4"), launch.Bool("ORDERED", p.On(matmulOrdered)))
	return t
}

func (p *product[T]) withRing(program launch.Program, t matmulTiling, more ...launch.Define) launch.Program {
	if t.async {
		inFlight := t.stages - 2
		if t.tensor {
			inFlight-- // its loads run ahead into the next stage
		}
		more = append(more, launch.Int("ASYNC", 1), launch.Int("IN_FLIGHT", inFlight))
	}
	return p.with(program, append(more,
		launch.Int("TILE_ROWS", t.rows), launch.Int("TILE_COLS", t.cols), launch.Int("STEP", t.step), launch.Int("STAGES", t.stages),
		launch.Int("A_VECTORS", t.rows*t.step*t.size/16), launch.Int("B_VECTORS", t.stagedCols()*t.step*t.size/16),
		launch.Int("GROUP_X", t.group.X), launch.Int("GROUP_Y", t.group.Y),
		launch.Int("BAND", p.Get(matmulBand)))...)
}

// tiled packs the factors and multiplies them.
func (p *product[T]) tiled(ctx context.Context, t matmulTiling) (*cl.Event, error) {
	if t.localMemory() > int(p.info.LocalMemory) {
		return nil, launch.LacksLocalMemory(p.info, t.group.Size(), t.localMemory())
	}
	down, across := arith.CeilDiv(p.m, t.rows), arith.CeilDiv(p.n, t.cols)
	depth := p.packedDepth(t.stepsFor(1)*t.step, max(down*t.rows, across*t.cols)*t.size, t.stages*t.step)
	factors := [2]struct {
		factor
		lines, width, panels int
	}{{p.a, p.m, t.rows, down}, {p.b, p.n, t.cols, across}}
	var packed [2]cl.Memory
	for i, f := range factors {
		bytes := (f.panels*t.stepsFor(depth) + t.stages - 1) * t.step * f.width * t.size
		var err error
		if t.tensor {
			packed[i], err = cl.Get[uint32](ctx, p.q.Device().Pool(), p.q, bytes/4)
		} else {
			packed[i], err = p.scratch(ctx, bytes/t.size)
		}
		if err != nil {
			return nil, err
		}
		defer packed[i].Close()
	}

	return p.inSlabs(ctx, depth, func(dst *cl.Buffer[T], first, depth int) (*cl.Event, error) {
		steps := t.stepsFor(depth)
		for i, f := range factors {
			args := []any{packed[i], f.memory, f.start(first), f.lines, f.line, f.term, depth, steps, f.width, f.panels}
			lineBytes, terms := f.panels*f.width*t.size, steps*t.step
			items := arith.CeilDiv(lineBytes, 256) * arith.CeilDiv(terms, 16) * 256
			if t.tensor {
				items, args = lineBytes*terms/64, append(args, i)
			}
			if _, err := p.each(ctx, t.program, anyGroup, "matmul_pack", items, launch.Each(lineBytes*terms, 8, 2), args...); err != nil {
				return nil, err
			}
		}
		cost := p.tileCost(t.rows, t.cols, depth, 2).Times(down * across)
		if t.tensor {
			cost = launch.Cost{Ops: cost.Ops / 4, Bytes: cost.Bytes / 4} // they are at least that much faster
		}
		return t.program.Call("matmul_tiles", down*across, dst, packed[0], packed[1], p.m, p.n, steps, down, across).Cut(cost).Enqueue(ctx, p.q, t.group)
	})
}
