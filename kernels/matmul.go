package kernels

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var matmulSource = sourceOf("matmul.cl")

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
	q        *cl.Queue
	info     cl.Info
	dst      *cl.Buffer[T]
	a, b     cl.Memory
	halves   bool
	m, k, n  int
	run      int // how many terms are added one after another
	config   config
	settings schedule.Settings
}

func matmul[T Float, Input cl.Element](ctx context.Context, q *cl.Queue, dst *cl.Buffer[T], a, b *cl.Buffer[Input], m, k, n int, options []Option) (*cl.Event, error) {
	if q == nil {
		return nil, fmt.Errorf("%w: the queue is nil", cl.ErrArgument)
	}
	info := q.Device().Info()
	c, err := configure(info, options)
	for _, err := range []error{
		checkMatrix(q, "a", a, m, k), checkMatrix(q, "b", b, k, n), checkMatrix(q, "dst", dst, m, n),
		err, checkType[T](info), ctx.Err(),
	} {
		if err != nil {
			return nil, err
		}
	}
	if dst.Overlaps(a) || dst.Overlaps(b) {
		return nil, fmt.Errorf("%w: dst overlaps a factor", cl.ErrArgument)
	}
	if dst.Len() == 0 || k == 0 {
		return dst.Fill(q, 0)
	}

	settings := schedule.For(ctx, q.Device())
	p := &product[T]{
		q: q, info: info, dst: dst, a: a, b: b, halves: dtype.SizeOf[Input]() == 2, m: m, k: k, n: n,
		run: powerOfTwo(settings.Int("matmul.run", 256), 32, 1<<16), config: c, settings: settings,
	}
	if c.variant == Tuned {
		return withScratch(ctx, q, p.tuned)
	}
	return withScratch(ctx, q, p.plain)
}

// defines returns what every program needs, followed by more.
func (p *product[T]) defines(more ...cl.BuildOption) []cl.BuildOption {
	input := []cl.BuildOption{cl.WithDefine("INPUT", dtype.Of[T]().OpenCL())}
	if p.halves {
		input = []cl.BuildOption{cl.WithDefine("INPUT", "ushort"), define("HALVES", 1)}
	}
	common := []cl.BuildOption{cl.WithFileName("matmul.cl"), cl.WithDefine("REAL", dtype.Of[T]().OpenCL()), define("RUN", p.run)}
	return slices.Concat(common, input, more)
}

// matmulProgram is a source and its parameters.
type matmulProgram struct {
	source  string
	defines []cl.BuildOption
}

// each launches a kernel that has no use for work-groups, on at least so many work-items.
func (p *product[T]) each(ctx context.Context, program matmulProgram, c config, kernel string, items int, args ...any) (*cl.Event, error) {
	return launch(ctx, p.q, program.source, c, group{256, 1}, func(g group, _ int) plan {
		return plan{kernel: kernel, defines: program.defines, groups: arith.CeilDiv(items, g.size()), args: args}
	})
}

func (p *product[T]) scratch(ctx context.Context, n int) (*cl.Buffer[T], error) {
	return cl.Get[T](ctx, p.q.Device().Pool(), p.q, n)
}

// slabDepth is the most terms that one launch adds up.
func (p *product[T]) slabDepth() int {
	return min(p.k, powerOfTwo(p.settings.Int("matmul.slab", 8192), 32, 1<<16))
}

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
	program := matmulProgram{matmulSource, p.defines()}
	for first := depth; first < p.k && err == nil; first += depth {
		if _, err = multiply(slab, first, min(depth, p.k-first)); err == nil {
			event, err = p.each(ctx, program, config{}, "matmul_gather", slab.Len(), p.dst, lost, slab, slab.Len())
		}
	}
	return event, err
}

// plain runs the variants Naive and Local.
func (p *product[T]) plain(ctx context.Context) (*cl.Event, error) {
	return p.inSlabs(ctx, p.slabDepth(), func(dst *cl.Buffer[T], first, depth int) (*cl.Event, error) {
		return launch(ctx, p.q, matmulSource, p.config, group{16, 16}, func(g group, localMemory int) plan {
			kernel, defines := "matmul_naive", p.defines(define("NAIVE", 1))
			if p.config.variant == Local {
				step := powerOfTwo(localMemory/((g.x+g.y)*dtype.SizeOf[T]()), 1, 16)
				kernel = "matmul_local"
				defines = p.defines(define("LOCAL", 1), define("GROUP_X", g.x), define("GROUP_Y", g.y), define("STEP", step))
			}
			return plan{
				kernel: kernel, defines: defines, groups: arith.CeilDiv(p.m, g.y) * arith.CeilDiv(p.n, g.x),
				args: []any{dst, p.a, p.b, p.m, p.k, p.n, first, depth},
			}
		})
	})
}

// sliced runs a thin product. Each launch leaves the sums in fewer slices, and the last in one.
func (p *product[T]) sliced(ctx context.Context) (event *cl.Event, err error) {
	program := matmulProgram{matmulSource, p.defines(define("SLICES", 1))}
	kernel, sources := "matmul_slices", []any{p.a, p.b}
	for terms := p.k; ; {
		parts, count := p.dst, arith.CeilDiv(terms, p.run/2) // half runs, as there are several levels
		if count > 1 {
			if parts, err = p.scratch(ctx, p.m*count*p.n); err != nil {
				return nil, err
			}
			defer parts.Close()
		}
		args := slices.Concat([]any{parts}, sources, []any{p.m, terms, p.n, count})
		if event, err = p.each(ctx, program, p.config, kernel, parts.Len(), args...); err != nil || count == 1 {
			return event, err
		}
		kernel, sources, terms = "matmul_fold", []any{parts}, count
	}
}
