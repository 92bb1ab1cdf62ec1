package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var stencilSource = border.ForArrays.Macros() + sourceOf("vectors.cl", "border.cl", "stencil.cl")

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
	info := q.Device().Info()
	if err := cmp.Or(checkNeighbours(dst, src, border), checkType[T](info)); err != nil {
		return nil, err
	}
	c, err := mapConfigure(ctx, info, options, Tuned, Naive)
	if err != nil {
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

	settings := schedule.For(ctx, q.Device())
	segment := powerOfTwo(settings.Int("stencil.segment", 128), 4, 1024)
	planOf := func(kernel, macro string, owned int, defines ...cl.BuildOption) plan {
		defines = append(defines, cl.WithFileName("stencil.cl"),
			cl.WithDefine("ELEMENT", dtype.Of[T]().OpenCL()), define(macro, 1), define("SEGMENT", segment))
		return plan{kernel, defines, arith.CeilDiv(n, owned), []any{dst, src, onDevice, len(weights), n, border.argument()}}
	}
	naive := func(g group, _ int) plan { return planOf("stencil_naive", "NAIVE", g.size()) }
	switch {
	case c.variant == Naive:
		return launch(ctx, q, stencilSource, c, group{256, 1}, naive)
	case settings.Kind(info.Kind == cl.CPU) == schedule.CPU:
		run := 512
		if info.Kind != cl.CPU {
			run = 32 // a GPU reserves private memory for every work-item that it could hold
		}
		// A block has about the same number of products, whatever the radius.
		block := powerOfTwo(settings.Int("stencil.block", min(1<<18/len(weights), 1<<14)), run, 1<<30)
		return launch(ctx, q, stencilSource, c, group{1, 1}, func(g group, _ int) plan {
			p := planOf("stencil_blocks", "BLOCKS", block*g.size(), define("RUN", run))
			p.args = append(p.args, block)
			return p
		})
	default:
		return launch(ctx, q, stencilSource, c, group{max(settings.Int("stencil.group", 128), 1), 1}, func(g group, localMemory int) plan {
			if (4*g.size()+segment)*dtype.SizeOf[T]() > localMemory {
				return naive(g, localMemory)
			}
			return planOf("stencil_tiles", "TILES", 4*g.size(), define("GROUP_SIZE", g.size()))
		})
	}
}
