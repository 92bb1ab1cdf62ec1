package kernels

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// singlePass is the layout that the reductions, the scan and the histogram share. Each
// walks an array once: a GPU's work-groups in tiles, and a CPU's work-items in contiguous
// stretches. See reduce_common.cl.
type singlePass struct {
	call
	vectors int // in a work-item's column of a tile
	size    int // of an element, in bytes
}

// mostVectors in a column keep its rounding errors within what is promised.
const mostVectors = 8

// newSinglePass checks the type and the options, and chooses the work-group.
func newSinglePass[T Number](ctx context.Context, q *cl.Queue, options []Option, group, vectors *schedule.Setting) (singlePass, error) {
	if err := checkType[T](q.Device().Info()); err != nil {
		return singlePass{}, err
	}
	c, err := newCall(ctx, q, options, Tuned)
	p, width := singlePass{call: c, size: dtype.SizeOf[T]()}, 1
	if !p.forCPU {
		p.vectors, width = p.GetOr(vectors, 4), p.Get(group)
	}
	p.group = p.groupOr(width, 1).Within(p.limits())
	return p, err
}

// tile returns the number of elements in a work-group's tile.
func (p *singlePass) tile(g launch.Group) int { return g.Size() * p.vectors * 16 / p.size }

// plan lays out so many shares of the array: a work-group has one in the GPU
// schedule, and a work-item in the CPU schedule.
func (p *singlePass) plan(program launch.Program, kernel string, g launch.Group, shares int, args ...any) launch.Call {
	bytes := launch.Int("ELEMENT_BYTES", p.size)
	if p.forCPU {
		return program.With(bytes).Call(kernel, arith.CeilDiv(shares, g.Size()), args...)
	}
	return program.With(bytes, launch.Int("GROUP_WIDTH", g.X), launch.Int("GROUP_HEIGHT", g.Y), launch.Int("VECTORS", p.vectors)).
		Call(kernel, shares, args...)
}
