package kernels

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/localmem"
)

var (
	matmulTiles   = sourceOf("matmul.cl", "matmul_ring.cl", "matmul_gpu.cl")
	matmulTensors = sourceOf("matmul.cl", "matmul_ring.cl", "matmul_tensor.cl")
	matmulBlocks  = sourceOf("matmul.cl", "matmul_cpu.cl")
)

// tuned picks the fastest kernel for the device and the shapes.
func (p *product[T]) tuned(ctx context.Context) (*cl.Event, error) {
	thin := min(p.settings.Int("matmul.thin", 8), 1<<12)
	switch {
	case p.k <= thin/2:
		return p.sliced(ctx)
	case p.settings.Kind(p.info.Kind == cl.CPU) == schedule.CPU:
		return p.blocked(ctx)
	case min(p.m, p.n) <= thin || p.m*p.n <= 64*thin*thin:
		return p.sliced(ctx)
	}
	async := p.settings.Int("matmul.ptx", 1) != 0 && p.q.Device().InlinePTX(ctx) >= 80
	if async && p.halves && p.config.group == nil {
		g := p.tensorGroup() // which cannot shrink: its rows are warps
		return shrinkToFit(p.info, config{group: &g}, g, func(g group, localMemory int) (*cl.Event, error) {
			return p.tiled(ctx, p.tensorTiling(g, localMemory))
		})
	}
	g := group{16, 16}
	if async {
		g.y = 8 // few work-items, with all the registers that one may have
	}
	g = group{max(p.settings.Int("matmul.group_x", g.x), 1), max(p.settings.Int("matmul.group_y", g.y), 1)}
	return shrinkToFit(p.info, p.config, g, func(g group, localMemory int) (*cl.Event, error) {
		return p.tiled(ctx, p.floatTiling(g, localMemory, async))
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
		return arith.CeilDiv(arith.CeilDiv(n, arith.CeilDiv(n, min(max(most, unit), 1<<20))), unit) * unit
	}
	rows := side(p.m, p.settings.Int("matmul.block_rows", 768/dtype.SizeOf[T]()), patchRows)
	cols := side(p.n, p.settings.Int("matmul.block_cols", 512), patchCols)
	for cols > patchCols && arith.CeilDiv(p.m, rows)*arith.CeilDiv(p.n, cols) < 8*p.info.ComputeUnits {
		cols = side(p.n, cols/2, patchCols)
	}

	defines := p.defines(define("REAL_SIZE", dtype.SizeOf[T]()))
	each := func(c config, kernel string, items int, args ...any) (*cl.Event, error) {
		return launch(ctx, p.q, matmulBlocks, c, group{1, 1}, func(g group, _ int) plan {
			return plan{kernel: kernel, defines: defines, groups: arith.CeilDiv(items, g.size()), args: args}
		})
	}
	return p.inSlabs(ctx, depth, func(dst *cl.Buffer[T], first, depth int) (*cl.Event, error) {
		if _, err := each(config{}, "matmul_pack_rows", paddedM/patchRows, a, p.a, p.m, p.k, paddedM, first, depth); err != nil {
			return nil, err
		}
		if _, err := each(config{}, "matmul_pack_cols", arith.CeilDiv(depth, 16), b, p.b, p.n, paddedN, first, depth); err != nil {
			return nil, err
		}
		return each(p.config, "matmul_blocks", arith.CeilDiv(p.m, rows)*arith.CeilDiv(p.n, cols),
			dst, a, b, p.m, p.n, paddedM, paddedN, depth, rows, cols)
	})
}

// matmulTiling is the layout of a tiled GPU kernel.
type matmulTiling struct {
	matmulProgram
	group         group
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
func (p *product[T]) floatTiling(g group, localMemory int, async bool) matmulTiling {
	t := matmulTiling{group: g, size: dtype.SizeOf[T](), stages: 2, async: async}
	lanes := 16 / t.size
	rows, cols := 2*lanes, 8
	if async {
		rows, t.stages = 4*lanes, min(max(p.settings.Int("matmul.stages", 4), 2), 8)
	}
	if arith.CeilDiv(p.m, rows*g.y)*arith.CeilDiv(p.n, cols*g.x) < p.info.ComputeUnits {
		rows, cols = rows/2, cols/2 // or some of the device would have nothing to do
	}
	rows = powerOfTwo(p.settings.Int("matmul.item_rows", rows), lanes, 16)
	cols = powerOfTwo(p.settings.Int("matmul.item_cols", cols), lanes, 16)
	t.step = powerOfTwo(p.settings.Int("matmul.step", 8), 1, 16)
	for fits := false; !fits; {
		t.rows, t.cols = rows*g.y, cols*g.x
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
	t.matmulProgram = matmulProgram{matmulTiles, p.ringDefines(t, cl.WithDefine("VECTOR", dtype.Of[T]().OpenCL()+strconv.Itoa(lanes)),
		define("LANES", lanes), define("ITEM_ROWS", rows), define("ITEM_COLS", cols))}
	return t
}

// tensorGroup has a warp in each row.
func (p *product[T]) tensorGroup() group {
	warps := 4
	// Wider tiles ask less of the cache, but there must be enough to keep the device evenly busy.
	if p.n > 128 && arith.CeilDiv(p.m, 128)*arith.CeilDiv(p.n, 256) >= 3*p.info.ComputeUnits {
		warps = 8
	}
	return group{32, powerOfTwo(p.settings.Int("matmul.warps", warps), 1, 8)}
}

func (p *product[T]) tensorTiling(g group, localMemory int) matmulTiling {
	const fewest = 3
	t := matmulTiling{group: g, rows: 128, cols: g.y * 32, step: 32, size: 2, async: true, tensor: true}
	t.stages = min(max(p.settings.Int("matmul.stages", 5), fewest), 8)
	for t.stages > fewest && !t.fits(localMemory) {
		t.stages--
	}
	t.matmulProgram = matmulProgram{matmulTensors, p.ringDefines(t, cl.WithDefine("VECTOR", "uint4"),
		defineFlag("ORDERED", p.settings.Int("matmul.ordered", 1) != 0))}
	return t
}

func (p *product[T]) ringDefines(t matmulTiling, more ...cl.BuildOption) []cl.BuildOption {
	if t.async {
		inFlight := t.stages - 2
		if t.tensor {
			inFlight-- // its loads run ahead into the next stage
		}
		more = append(more, define("ASYNC", 1), define("IN_FLIGHT", inFlight))
	}
	return p.defines(append(more,
		define("TILE_ROWS", t.rows), define("TILE_COLS", t.cols), define("STEP", t.step), define("STAGES", t.stages),
		define("A_VECTORS", t.rows*t.step*t.size/16), define("B_VECTORS", t.stagedCols()*t.step*t.size/16),
		define("GROUP_X", t.group.x), define("GROUP_Y", t.group.y),
		define("BAND", min(max(p.settings.Int("matmul.band", 16), 1), 1<<16)))...)
}

// tiled packs the factors and multiplies them.
func (p *product[T]) tiled(ctx context.Context, t matmulTiling) (*cl.Event, error) {
	if t.localMemory() > int(p.info.LocalMemory) {
		return nil, fmt.Errorf("%w: a work-group of %v needs %d bytes of %w, and %s has %d",
			cl.ErrArgument, t.group, t.localMemory(), localmem.Err, p.info.Name, p.info.LocalMemory)
	}
	down, across := arith.CeilDiv(p.m, t.rows), arith.CeilDiv(p.n, t.cols)
	depth := p.packedDepth(t.stepsFor(1)*t.step, max(down*t.rows, across*t.cols)*t.size, t.stages*t.step)
	factors := [2]struct {
		src                                          cl.Memory
		lines, lineStride, termStride, width, panels int
	}{{p.a, p.m, p.k, 1, t.rows, down}, {p.b, p.n, 1, p.n, t.cols, across}}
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
			args := []any{packed[i], f.src, first, f.lines, f.lineStride, f.termStride, depth, steps, f.width, f.panels}
			lineBytes, terms := f.panels*f.width*t.size, steps*t.step
			items := arith.CeilDiv(lineBytes, 256) * arith.CeilDiv(terms, 16) * 256
			if t.tensor {
				items, args = lineBytes*terms/64, append(args, i)
			}
			if _, err := p.each(ctx, t.matmulProgram, config{}, "matmul_pack", items, args...); err != nil {
				return nil, err
			}
		}
		tiles := plan{"matmul_tiles", t.defines, down * across, []any{dst, packed[0], packed[1], p.m, p.n, steps, down, across}}
		return tiles.enqueue(ctx, p.q, t.source, t.group)
	})
}
