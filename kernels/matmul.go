package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var matmulProgram = programOf("matmul.cl")

var (
	matmulOp = schedule.Register(schedule.Operation{
		Name: "matmul", Help: "matrix products", Turn: 3, Weight: 3, Kernels: []string{"kernels/matmul*.cl"},
	})

	matmulItemRows = matmulOp.Declare(schedule.Setting{Name: "matmul.item_rows", Help: "GPU: rows of the result that a work-item owns",
		Varies: "8, or 16 with PTX; half for float64, and for few tiles", Min: 1, Max: 16, PowerOfTwo: true, GPU: []int{8, 4, 16}, Only: "float"})
	matmulItemCols = matmulOp.Declare(schedule.Setting{Name: "matmul.item_cols", Help: "GPU: columns of the result that a work-item owns",
		Varies: "8; half for few tiles", Min: 1, Max: 16, PowerOfTwo: true, GPU: []int{4, 16}, Only: "float"})
	matmulGroupY = matmulOp.Declare(schedule.Setting{Name: "matmul.group_y", Help: "GPU: rows of work-items in a group",
		Varies: "16, or 8 with PTX", Min: 1, GPU: []int{8, 16, 4}, Only: "float"})
	matmulGroupX = matmulOp.Declare(schedule.Setting{Name: "matmul.group_x", Help: "GPU: columns of work-items in a group",
		Default: 16, Min: 1, GPU: []int{8, 32}, Only: "float"})
	matmulStep = matmulOp.Declare(schedule.Setting{Name: "matmul.step", Help: "GPU: terms in one stage of the pipeline",
		Default: 8, Min: 1, Max: 16, PowerOfTwo: true, GPU: []int{16, 4}, Only: "float"})
	matmulStages = matmulOp.Declare(schedule.Setting{Name: "matmul.stages", Help: "GPU: stages in the pipeline; always 2 without PTX",
		Varies: "4; 5 for tensor cores", Min: 2, Max: 8, GPU: []int{3, 4, 2, 5}})
	matmulWarps = matmulOp.Declare(schedule.Setting{Name: "matmul.warps", Help: "tensor cores: warps in a group",
		Varies: "8; 4 for few tiles", Min: 1, Max: 8, PowerOfTwo: true, GPU: []int{4, 8, 2}, Only: "half"})
	matmulBand = matmulOp.Declare(schedule.Setting{Name: "matmul.band", Help: "GPU: rows of tiles that are walked column by column, to share the cache",
		Default: 16, Min: 1, Max: 1 << 16, GPU: []int{8, 32, 4}})
	matmulOrdered = matmulOp.Declare(schedule.Setting{Name: "matmul.ordered", Help: "tensor cores: 0 lets NVIDIA's assembler reorder the main loop",
		Default: 1, Max: 1})
	matmulPTX = matmulOp.Declare(schedule.Setting{Name: "matmul.ptx", Help: "GPU: 0 turns inline PTX off",
		Default: 1, Max: 1})
	matmulBlockRows = matmulOp.Declare(schedule.Setting{Name: "matmul.block_rows", Help: "CPU: the most rows that a work-item owns",
		Varies: "192; 96 for float64", Max: 1 << 20, CPU: []int{96, 384, 48}})
	matmulBlockCols = matmulOp.Declare(schedule.Setting{Name: "matmul.block_cols", Help: "CPU: the most columns that a work-item owns",
		Default: 512, Max: 1 << 20, CPU: []int{256, 1024, 128}})
	matmulThin = matmulOp.Declare(schedule.Setting{Name: "matmul.thin", Help: "a product with a side of up to 4 times this, or on a GPU 8 times, is thin, and is not packed; 0 for never",
		Default: 8, Max: 1 << 12})
	matmulThinGroup = matmulOp.Declare(schedule.Setting{Name: "matmul.thin_group", Help: "GPU, thin products: the most work-items in a group",
		Default: 256, Min: 1, Max: 1024, PowerOfTwo: true})
	matmulThinGroups = matmulOp.Declare(schedule.Setting{Name: "matmul.thin_groups", Help: "thin products: sums are split until each compute unit has so many work-groups",
		Default: 8, Min: 1, Max: 1024})
	matmulThinWidth = matmulOp.Declare(schedule.Setting{Name: "matmul.thin_width", Help: "GPU, a vector by a matrix: work-items side by side along a row",
		Default: 32, Min: 1, Max: 1024, PowerOfTwo: true})
	matmulThinStep = matmulOp.Declare(schedule.Setting{Name: "matmul.thin_step", Help: "GPU, thin products: terms that a tile holds in local memory",
		Default: 16, Min: 4, Max: 32, PowerOfTwo: true})
	matmulRun = matmulOp.Declare(schedule.Setting{Name: "matmul.run", Help: "terms that are added one after another, and the depth of a CPU's panels",
		Default: 256, Min: 32, Max: 1 << 16, PowerOfTwo: true})
	matmulSlab = matmulOp.Declare(schedule.Setting{Name: "matmul.slab", Help: "the most terms that one launch adds up",
		Default: 8192, Min: 32, Max: 1 << 16, PowerOfTwo: true})
)

// Matmul computes
//
//	dst[r*n + c] = Σ a[r*k + t] × b[t*n + c], for t from 0 to k−1
//
// where a is an m × k matrix, b a k × n one and dst an m × n one. Any side may be
// 0; with k = 0, dst becomes zeros. a and b may share memory. All arithmetic is
// done in T. It has all three variants.
//
// A product takes several launches, and the event is that of the last one.
func Matmul[T Float](ctx context.Context, q *cl.Queue, dst, a, b *cl.Buffer[T], m, k, n int, options ...Option) (*cl.Event, error) {
	event, err := matmul(ctx, q, dst, a, b, m, k, n, options)
	if err != nil {
		return nil, fmt.Errorf("matmul: %w", err)
	}
	return event, nil
}

// MatmulHalf is [Matmul] for factors that hold the bits of IEEE half floats, with
// sums in float32. It runs on any device, and uses the tensor cores of NVIDIA's
// from compute capability 8.0 on, unless [WithGroup] is given.
func MatmulHalf[H ~uint16](ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32], a, b *cl.Buffer[H], m, k, n int, options ...Option) (*cl.Event, error) {
	event, err := matmul(ctx, q, dst, a, b, m, k, n, options)
	if err != nil {
		return nil, fmt.Errorf("matmul: %w", err)
	}
	return event, nil
}

// product plans and runs one call. The .cl files explain each kernel and its parameters.
type product[T Float] struct {
	call
	dst            *cl.Buffer[T]
	a, b           factor
	halves         bool
	count, m, k, n int
}

// denseProduct returns the product of two matrices that are stored row after row.
func denseProduct[T Float, Input cl.Element](c call, dst *cl.Buffer[T], a, b *cl.Buffer[Input], m, k, n int) *product[T] {
	return &product[T]{
		call: c, dst: dst, a: factor{memory: a, line: k, term: 1}, b: factor{memory: b, line: 1, term: n},
		halves: dtype.SizeOf[Input]() == 2, count: 1, m: m, k: k, n: n,
	}
}

func matmul[T Float, Input cl.Element](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b *cl.Buffer[Input], m, k, n int, options []Option) (*cl.Event, error) {
	if err := cmp.Or(checkMatrix(q, "a", a, m, k), checkMatrix(q, "b", b, k, n), checkMatrix(q, "dst", dst, m, n)); err != nil {
		return nil, err
	}
	c, err := newCall(ctx, q, options, Tuned, Naive, Local)
	if err != nil {
		return nil, err
	}
	return denseProduct(c, dst, a, b, m, k, n).enqueue(ctx)
}

func (p *product[T]) enqueue(ctx context.Context) (*cl.Event, error) {
	if err := checkType[T](p.info); err != nil {
		return nil, err
	}
	if p.dst.Overlaps(p.a.memory) || p.dst.Overlaps(p.b.memory) {
		return nil, fmt.Errorf("%w: dst overlaps a factor", cl.ErrArgument)
	}
	if p.dst.Len() == 0 || p.k == 0 {
		return p.dst.Fill(p.q, 0)
	}
	if p.variant == Tuned {
		return withScratch(ctx, p.q, p.tuned)
	}
	return withScratch(ctx, p.q, p.plain)
}

// with gives a program the macros that all need, and more.
func (p *product[T]) with(program launch.Program, more ...launch.Define) launch.Program {
	element := dtype.Of[T]().OpenCL()
	input := []launch.Define{launch.Text("INPUT", element)}
	if p.halves {
		input = []launch.Define{launch.Text("INPUT", "ushort"), launch.Int("HALVES", 1)}
	}
	return program.With(slices.Concat([]launch.Define{launch.Text("REAL", element), launch.Int("RUN", p.Get(matmulRun))}, input, more)...)
}

// anyGroup suits a kernel that has no use for work-groups.
var anyGroup = launch.UpTo(256, 1)

// cost is that of n elements, each of which takes so many operations and accesses to global memory.
func (p *product[T]) cost(n, ops, accesses int) launch.Cost {
	return costOf(n, dtype.SizeOf[T](), ops, accesses)
}

// tileCost is that of multiplying so many terms for one tile of dst, at so many operations a product.
func (p *product[T]) tileCost(rows, cols, depth, ops int) launch.Cost {
	return p.cost(depth+16, rows*cols*ops, rows+cols) // storing the tile is worth a few terms
}

// each launches a kernel on at least so many work-items, which together have that cost.
func (p *product[T]) each(ctx context.Context, program launch.Program, g launch.Group, kernel string, items int, cost launch.Cost, args ...any) (*cl.Event, error) {
	return launch.Run(ctx, p.q, g, func(g launch.Group, _ int) launch.Call {
		return program.Call(kernel, arith.CeilDiv(items, g.Size()), args...).Cut(cost)
	})
}

func (p *product[T]) scratch(ctx context.Context, n int) (*cl.Buffer[T], error) {
	return cl.Get[T](ctx, p.q.Device().Pool(), p.q, n)
}

// slabDepth is the most terms that one launch adds up.
func (p *product[T]) slabDepth() int { return min(p.k, p.Get(matmulSlab)) }

// inSlabs has multiply set dst to the sums of depth terms at a time, and adds up the results.
func (p *product[T]) inSlabs(ctx context.Context, depth int, multiply func(dst *cl.Buffer[T], first, depth int) (*cl.Event, error)) (*cl.Event, error) {
	event, err := multiply(p.dst, 0, depth)
	if err != nil || depth == p.k {
		return event, err
	}
	slab, err := p.scratch(ctx, p.dst.Len())
	if err != nil {
		return nil, err
	}
	defer slab.Close()
	lost, err := p.scratch(ctx, p.dst.Len())
	if err != nil {
		return nil, err
	}
	defer lost.Close()
	_, err = lost.Fill(p.q, 0)
	program := p.with(matmulProgram)
	for first := depth; first < p.k && err == nil; first += depth {
		if _, err = multiply(slab, first, min(depth, p.k-first)); err == nil {
			event, err = p.each(ctx, program, anyGroup, "matmul_gather", slab.Len(), p.cost(slab.Len(), 8, 5), p.dst, lost, slab, slab.Len())
		}
	}
	return event, err
}

// plain runs the variants Naive and Local.
func (p *product[T]) plain(ctx context.Context) (*cl.Event, error) {
	return p.inSlabs(ctx, p.slabDepth(), func(dst *cl.Buffer[T], first, depth int) (*cl.Event, error) {
		return p.run(ctx, 16, 16, func(g launch.Group, localMemory int) launch.Call {
			kernel, program := "matmul_naive", p.with(matmulProgram, launch.Int("NAIVE", 1))
			if p.variant == Local {
				step := arith.PowerOfTwo(localMemory/((g.X+g.Y)*dtype.SizeOf[T]()), 1, 16)
				kernel = "matmul_local"
				program = p.with(matmulProgram, launch.Int("LOCAL", 1), launch.Int("GROUP_X", g.X), launch.Int("GROUP_Y", g.Y), launch.Int("STEP", step))
			}
			tiles := arith.CeilDiv(p.m, g.Y) * arith.CeilDiv(p.n, g.X)
			return program.Call(kernel, tiles, dst, p.a.memory, p.b.memory, p.m, p.k, p.n, first, depth).Cut(p.tileCost(g.Y, g.X, depth, 8).Times(tiles))
		})
	})
}
