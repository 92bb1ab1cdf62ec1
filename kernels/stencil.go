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

var stencilProgram = programOf("vectors.cl", "border.cl", "stencil.cl")

var (
	stencilOp = schedule.Register(schedule.Operation{Name: "stencil", Help: "stencils on vectors"})

	stencilSegment = stencilOp.Declare(schedule.Setting{Name: "stencil.segment", Help: "weights that are applied from one load of the input",
		Default: 128, Min: 4, Max: 1024, PowerOfTwo: true})
	stencilGroup = stencilOp.Declare(schedule.Setting{Name: "stencil.group", Help: "GPU: work-items in a group",
		Default: 128, Min: 1})
	stencilBlock = stencilOp.Declare(schedule.Setting{Name: "stencil.block", Help: "CPU: elements for a work-item",
		Varies: "16384; fewer past 16 weights", Min: 1, Max: 1 << 30, PowerOfTwo: true})
)

// Stencil computes
//
//	dst[i] = Σ weights[k] × src[i + k − radius]
//
// for 2 × radius + 1 weights, which are applied as written and not mirrored. The
// radius may be larger than the array. Under [BorderFixed], the elements within
// a radius of either end are copied. The weights may be changed as soon as
// Stencil returns. It has the variants [Tuned] and [Naive].
func Stencil[T Float](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], weights []T, border Border, options ...Option) (*cl.Event, error) {
	event, err := stencil(ctx, q, dst, src, weights, border, options)
	if err != nil {
		return nil, fmt.Errorf("stencil: %w", err)
	}
	return event, nil
}

func stencil[T Float](ctx context.Context, q *cl.Queue, dst, src *cl.Buffer[T], weights []T, border Border, options []Option) (*cl.Event, error) {
	n := src.Len()
	if err := checkVector(q, "src", src, n); err != nil {
		return nil, err
	}
	if err := checkVector(q, "dst", dst, n); err != nil {
		return nil, err
	}
	if len(weights)%2 == 0 {
		return nil, fmt.Errorf("%w: %d weights have no middle one: their number must be odd", cl.ErrArgument, len(weights))
	}
	c, err := newCall(ctx, q, options, Tuned, Naive)
	if err = cmp.Or(checkNeighbours(dst, src, border), checkType[T](c.info), err); err != nil {
		return nil, err
	}
	if n == 0 {
		return cl.Copy(q, dst, src)
	}

	onDevice, err := cl.Get[T](ctx, q.Device().Pool(), q, len(weights))
	if err != nil {
		return nil, err
	}
	defer onDevice.Close()
	if _, err := onDevice.WriteAsync(q, 0, slices.Clone(weights)); err != nil {
		return nil, err
	}

	// One work-group's time grows with the weights, so very many are taken in parts. A
	// part's cost is that of the elements that the device works on at once.
	s := stencilCall{c, dtype.Of[T](), n, len(weights), []any{dst, src, onDevice, len(weights), n, border.argument()}}
	segment, atOnce := c.Get(stencilSegment), min(n, 4096*max(c.info.ComputeUnits, 1))
	return launch.InParts(ctx, q, arith.CeilDiv(s.taps, segment), s.cost(atOnce, s.taps), func(first, count int) (*cl.Event, error) {
		return s.enqueue(ctx, first*segment, min((first+count)*segment, s.taps))
	})
}

// stencilCall plans one call. stencil.cl explains each kernel and its parameters.
type stencilCall struct {
	call
	element dtype.Type
	n, taps int
	args    []any // up to the first tap
}

func (c stencilCall) cost(n, taps int) launch.Cost { return costOf(n, c.element.Size(), 16+4*taps, 2) }

// enqueue applies the weights from first to end.
func (c stencilCall) enqueue(ctx context.Context, first, end int) (*cl.Event, error) {
	segment := c.Get(stencilSegment)
	program := stencilProgram.With(launch.Text("ELEMENT", c.element.OpenCL()), launch.Int("SEGMENT", segment))
	planOf := func(kernel, macro string, owned int, defines ...launch.Define) launch.Call {
		return program.With(append(defines, launch.Int(macro, 1))...).
			Call(kernel, arith.CeilDiv(c.n, owned), append(c.args, first, end)...).Cut(c.cost(c.n, end-first))
	}
	naive := func(g launch.Group, _ int) launch.Call { return planOf("stencil_naive", "NAIVE", g.Size()) }
	switch {
	case c.variant == Naive:
		return c.run(ctx, 256, 1, naive)
	case c.forCPU:
		run := 512
		if c.info.Kind != cl.CPU {
			run = 32 // a GPU reserves private memory for every work-item that it could hold
		}
		// A block has about the same number of products, whatever the radius.
		block := max(c.GetOr(stencilBlock, min(1<<18/c.taps, 1<<14)), run)
		return c.run(ctx, 1, 1, func(g launch.Group, _ int) launch.Call {
			p := planOf("stencil_blocks", "BLOCKS", block*g.Size(), launch.Int("RUN", run))
			p.Args = append(p.Args, block)
			return p
		})
	default:
		return c.run(ctx, c.Get(stencilGroup), 1, func(g launch.Group, localMemory int) launch.Call {
			if (4*g.Size()+segment)*c.element.Size() > localMemory {
				return naive(g, localMemory)
			}
			return planOf("stencil_tiles", "TILES", 4*g.Size(), launch.Int("GROUP_SIZE", g.Size()))
		})
	}
}
