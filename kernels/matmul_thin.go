package kernels

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

var (
	matmulThinGPU = programOf("matmul.cl", "matmul_thin.cl", "matmul_thin_gpu.cl")
	matmulThinCPU = programOf("matmul.cl", "matmul_thin.cl", "matmul_thin_cpu.cl")
)

// isThin reports whether packing the factors would not repay its cost, or the packed
// kernels' tiles would be too few or too empty.
func (p *product[T]) isThin() bool {
	thin, short, long := p.Get(matmulThin), min(p.m, p.n), max(p.m, p.n)
	switch {
	case p.count > 1:
		return true
	case p.forCPU:
		return min(short, p.k) <= 4*thin
	case p.halves: // tensor cores repay packing much sooner
		return p.k <= thin/2 || short <= thin || p.m*p.n <= 64*thin*thin
	}
	return p.k <= 4*thin || short <= 8*thin || long <= 64*thin && p.k >= 4*long
}

// transposed returns the product of the transposed factors in the other order. Its
// result is the transpose, which for a vector is the same memory.
func (p *product[T]) transposed() *product[T] {
	t := *p
	t.a, t.b, t.m, t.n = p.b, p.a, p.n, p.m
	return &t
}

// A thinPlan is a kernel of matmul_thin_gpu.cl or matmul_thin_cpu.cl, and its layout.
type thinPlan struct {
	program launch.Program
	kernel  string
	group   launch.Group
	args    []any // after those that all have
	// A slice of one product is so many blocks, and a work-group has perGroup of them.
	blocks, perGroup int
	// A slice has between so many terms. The most keeps its rounding errors within the promise.
	least, most int
	ops         int // for each term of one product
}

// thin runs a product from its factors as they lie.
func (p *product[T]) thin(ctx context.Context) (*cl.Event, error) {
	if p.m == 1 {
		p = p.transposed()
	}
	return launch.Fit(p.limits(), func(l launch.Limits) (*cl.Event, error) {
		if p.forCPU {
			transposed := p.n > p.m && p.b.line != 1 // the larger factor's panels would be slow to copy
			p := p
			if transposed {
				p = p.transposed()
			}
			plan := p.thinForCPU(transposed)
			return p.sliced(ctx, plan, plan.program, 1)
		}
		size := arith.PowerOfTwo(min(l.Width(), l.LocalMemory/(8*dtype.SizeOf[T]())), 1, p.Get(matmulThinGroup))
		vectors := p.with(matmulThinGPU, launch.Int("VECTORS", 1), launch.Int("GROUP_SIZE", size))
		return p.sliced(ctx, p.thinForGPU(vectors, size, l), vectors, size)
	})
}

// powerAbove returns the least power of two that is at least n, kept within low…high.
func powerAbove(n, low, high int) int { return arith.PowerOfTwo(2*n-1, low, high) }

func (p *product[T]) thinForGPU(vectors launch.Program, size int, l launch.Limits) thinPlan {
	plan, run := thinPlan{program: vectors, group: launch.Exactly(size, 1), perGroup: 1, ops: 4 * p.m * p.n}, p.Get(matmulRun)
	switch tiny := p.m*p.n <= 128; {
	case p.group.IsExact() || tiny && (p.n > 1 || p.k <= 32):
		plan.kernel, plan.group = "matmul_elements", p.groupOr(size, 1)
		plan.blocks, plan.perGroup, plan.least, plan.most, plan.ops = p.m*p.n, plan.group.Size(), 64, p.Get(matmulSlab), 16*p.m*p.n
	case p.n > 1:
		return p.thinTiles(size, l.LocalMemory)
	case p.m > 1 && max(p.a.line, -p.a.line) < max(p.a.term, -p.a.term):
		width := powerAbove(arith.CeilDiv(p.m, 4), 1, min(size, p.Get(matmulThinWidth)))
		plan.kernel, plan.args = "matmul_columns", []any{width}
		plan.blocks, plan.least, plan.most = arith.CeilDiv(p.m, 4*width), 16*size/width, run*size/width
	default:
		// A warp reads a short row. More work-items share a long one, and each still has 16 loads of it.
		width := min(max(powerAbove(arith.CeilDiv(p.k, 4), 1, 32), arith.PowerOfTwo(p.k/64, 1, size)), size)
		plan.kernel, plan.args = "matmul_dots", []any{width}
		plan.blocks, plan.perGroup, plan.least, plan.most = arith.CeilDiv(p.m, 4), size/width, 32*width, run*width
	}
	return plan
}

// thinTiles shapes a tile of up to size work-items after the result.
func (p *product[T]) thinTiles(size, localMemory int) thinPlan {
	x, y, rowQuads, step := powerAbove(arith.CeilDiv(p.n, 4), 2, 64), powerAbove(arith.CeilDiv(p.m, 4), 2, 64), 1, p.Get(matmulThinStep)
	bytes := func() int { return step * (4*rowQuads*y + 4*x + 8) * dtype.SizeOf[T]() }
	if x >= 16 && y > 16 && dtype.SizeOf[T]() == 4 {
		x, y, rowQuads = 16, 16, 2
	}
	for x*y > size || x*y > 1 && bytes() >= localMemory {
		if x > y {
			x /= 2
		} else {
			y /= 2
		}
	}
	rows, cols := 4*rowQuads*y, 4*x
	down, across := arith.CeilDiv(p.m, rows), arith.CeilDiv(p.n, cols)
	return thinPlan{
		program: p.with(matmulThinGPU, launch.Int("TILES", 1), launch.Int("GROUP_SIZE", x*y), launch.Int("GROUP_X", x), launch.Int("GROUP_Y", y),
			launch.Int("ROW_QUADS", rowQuads), launch.Int("STEP", step), launch.Bool("ONE_RUN", x*y >= 128 && p.k <= p.Get(matmulRun))),
		kernel: "matmul_direct", group: launch.Exactly(x*y, 1), blocks: down * across, perGroup: 1,
		least: 256, most: p.Get(matmulSlab), ops: 3 * down * rows * across * cols,
	}
}

func (p *product[T]) thinForCPU(transposed bool) thinPlan {
	g, run := p.groupOr(1, 1), p.Get(matmulRun)
	plan := thinPlan{
		program: p.with(matmulThinCPU, launch.Int("REAL_SIZE", dtype.SizeOf[T]()), launch.Int("GROUP_SIZE", 1)),
		group:   g, perGroup: g.Size(), least: 1024, ops: p.m * arith.CeilDiv(p.n, 16) * 4,
	}
	switch {
	case p.m*p.n <= 16 && p.k <= 16:
		const products = 1024
		plan.kernel, plan.args, plan.blocks, plan.most = "matmul_small", []any{products}, 1, run
		plan.perGroup, plan.ops = products*g.Size(), 8*p.m*p.n
	case p.n == 1 && p.a.term == 1 && p.b.term == 1:
		const rows = 256
		plan.kernel, plan.args, plan.blocks, plan.most = "matmul_dots", []any{rows}, arith.CeilDiv(p.m, rows), 16*run
	case p.n == 1 && p.a.line == 1:
		const lines = 2048
		plan.kernel, plan.args, plan.blocks, plan.most = "matmul_columns", []any{lines}, arith.CeilDiv(p.m, lines), 8*run
	default:
		const cols = 512
		step := min(run, 128)
		rows := 96 * min(arith.CeilDiv(128, p.k), 4) // as many as stay in the cache share each panel
		if p.m <= 12 && p.n > 16 || p.a.term != 1 {
			step = 32 // each term is then a stream of its own from memory
		}
		plan.kernel, plan.args = "matmul_direct", []any{rows, cols, step, arith.OneIf(transposed)}
		plan.blocks, plan.most = arith.CeilDiv(p.m, rows)*arith.CeilDiv(p.n, cols), min(p.Get(matmulSlab), 128*step)
	}
	return plan
}

// sliced cuts the sums into enough slices to keep the device busy, multiplies, and adds up
// the slices with the program fold, whose work-groups have foldSize work-items.
func (p *product[T]) sliced(ctx context.Context, plan thinPlan, fold launch.Program, foldSize int) (*cl.Event, error) {
	wanted := arith.CeilDiv(p.Get(matmulThinGroups)*p.info.ComputeUnits*plan.perGroup, p.count*plan.blocks)
	slices := max(min(wanted, p.k/plan.least), arith.CeilDiv(p.k, plan.most))
	depth := arith.RoundUp(arith.CeilDiv(p.k, slices), 32) // so that every slice starts on a vector's boundary
	slices = arith.CeilDiv(p.k, depth)

	parts, size := p.dst, p.dst.Len()
	if slices > 1 {
		var err error
		if parts, err = p.scratch(ctx, slices*size); err != nil {
			return nil, err
		}
		defer parts.Close()
	}
	args := append([]any{parts, p.a.memory, p.a.strides(), p.b.memory, p.b.strides(), p.count, p.m, p.k, p.n, slices, depth}, plan.args...)
	cost := p.cost(p.count*(p.k+4*slices), plan.ops, p.m+p.n+p.m*p.n/32)
	event, err := plan.program.Call(plan.kernel, arith.CeilDiv(slices*p.count*plan.blocks, plan.perGroup), args...).Cut(cost).Enqueue(ctx, p.q, plan.group)
	if err != nil || slices == 1 {
		return event, err
	}
	// Wide groups coalesce, but a small result needs narrow ones to have many.
	width := max(arith.PowerOfTwo(size/p.info.ComputeUnits, 1, min(foldSize, 32)), foldSize/powerAbove(slices, 1, foldSize))
	return fold.Call("matmul_fold", arith.CeilDiv(size, width), p.dst, parts, size, slices, width).
		Cut(p.cost(slices*size, 8, 4)).Enqueue(ctx, p.q, launch.Exactly(foldSize, 1))
}
