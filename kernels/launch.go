package kernels

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// group is the shape of a work-group.
type group struct{ x, y int }

func (g group) String() string { return fmt.Sprintf("%d × %d", g.x, g.y) }

func (g group) size() int { return g.x * g.y }

// fits reports whether the device takes this shape, with at most limit work-items.
func (g group) fits(info cl.Info, limit int) bool {
	return g.x <= info.MaxGroupShape[0] && g.y <= info.MaxGroupShape[1] && g.size() <= limit
}

// shrink halves the group until it fits. Rows go first, since it is the
// work-items of one row that touch neighbouring addresses.
func (g group) shrink(info cl.Info, limit int) group {
	for g.size() > 1 && !g.fits(info, limit) {
		if g.y > 1 && g.x <= info.MaxGroupShape[0] {
			g.y /= 2
		} else {
			g.x /= 2
		}
	}
	return g
}

// A planner plans for a work-group, and for at most so many bytes of local memory.
type planner func(g group, localMemory int) plan

// A plan is one way to run an operation.
type plan struct {
	kernel  string
	defines []cl.BuildOption
	groups  int // how many work-groups to launch; they are numbered along dimension 0
	args    []any
}

// A refusal is the error of a launch, with what the compiled kernel needs.
type refusal struct {
	error
	kernel cl.KernelInfo
}

// enqueue builds the plan's program and launches it in groups of g.
func (p plan) enqueue(ctx context.Context, q *cl.Queue, source string, g group) (*cl.Event, error) {
	if p.groups > math.MaxInt32 {
		return nil, fmt.Errorf("%w: work-groups of %v are too small for this array: it would take %d, past the limit of %d",
			cl.ErrArgument, g, p.groups, math.MaxInt32)
	}
	// Without -w, PoCL warns of every 16-lane argument on a CPU with narrower registers.
	program, err := q.Device().Build(ctx, source, append(p.defines, cl.WithFlags("-w"))...)
	if err != nil {
		return nil, err
	}
	// Some drivers run larger groups than they admit to, so the launch decides.
	event, err := program.Launch(q, p.kernel, cl.Range2D(p.groups*g.x, g.y).Group(g.x, g.y), p.args...)
	if err != nil {
		if kernel, unknown := program.Kernel(p.kernel); unknown == nil {
			return nil, refusal{err, kernel}
		}
	}
	return event, err
}

// shrinkToFit tries the caller's work-group, or else the largest part of the
// preferred one that the device allows. What a kernel needs is known only once it
// is built, so a refusal leads to another try, with a smaller group or less local memory.
func shrinkToFit(info cl.Info, c config, preferred group, try func(g group, localMemory int) (*cl.Event, error)) (*cl.Event, error) {
	g := preferred.shrink(info, info.MaxGroupSize)
	if c.group != nil {
		g = *c.group
	}
	for localMemory := int(info.LocalMemory); ; {
		event, err := try(g, localMemory)
		switch r, refused := errors.AsType[refusal](err); {
		case !refused:
			return event, err
		case r.kernel.LocalMemory > info.LocalMemory && localMemory > 1:
			localMemory /= 2 // the driver takes more than the kernel declares
		case c.group == nil && g.size() > max(r.kernel.MaxGroupSize, 1):
			g = g.shrink(info, r.kernel.MaxGroupSize)
		default:
			return nil, r.error
		}
	}
}

// launch enqueues the largest plan that the device accepts.
func launch(ctx context.Context, q *cl.Queue, source string, c config, preferred group, planFor planner) (*cl.Event, error) {
	return shrinkToFit(q.Device().Info(), c, preferred, func(g group, localMemory int) (*cl.Event, error) {
		return planFor(g, localMemory).enqueue(ctx, q, source, g)
	})
}

// withScratch runs an operation that takes scratch memory. Under a budget it never
// waits while it holds a part, but starts again once all is there; so the operation
// must take its scratch before it changes an input.
func withScratch(ctx context.Context, q *cl.Queue, operation func(context.Context) (*cl.Event, error)) (*cl.Event, error) {
	return budget.Whole(ctx, q.Device(), operation)
}

// checkMatrix returns an error unless b is a rows × cols matrix on the queue's device.
func checkMatrix[T cl.Element](q *cl.Queue, name string, b *cl.Buffer[T], rows, cols int) error {
	overflow, n := bits.Mul(uint(rows), uint(cols))
	switch {
	case rows < 0 || cols < 0:
		return fmt.Errorf("%w: %s cannot be %d × %d", cl.ErrArgument, name, rows, cols)
	case b == nil:
		return fmt.Errorf("%w: %s is nil", cl.ErrArgument, name)
	case b.Device() != q.Device():
		return fmt.Errorf("%w: %s belongs to another device than the queue", cl.ErrArgument, name)
	case overflow != 0 || n != uint(b.Len()):
		return fmt.Errorf("%w: %s has %d elements, which is not %d × %d", cl.ErrArgument, name, b.Len(), rows, cols)
	}
	return nil
}

// bitsType names, by size in bytes, an OpenCL type for data that is only moved.
// As integers, NaNs keep their bits and doubles need no support from the device.
var bitsType = map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"}

// asBits returns another reference to b's memory, as elements of its bitsType.
func asBits[T cl.Element](b *cl.Buffer[T]) (cl.Memory, error) {
	switch dtype.SizeOf[T]() {
	case 1:
		return cl.Reinterpret[uint8](b)
	case 2:
		return cl.Reinterpret[uint16](b)
	case 4:
		return cl.Reinterpret[uint32](b)
	default:
		return cl.Reinterpret[uint64](b)
	}
}

func define(name string, value int) cl.BuildOption { return cl.WithDefine(name, strconv.Itoa(value)) }

func defineFlag(name string, on bool) cl.BuildOption { return define(name, arith.OneIf(on)) }

// powerOfTwo returns the largest power of two that is at most n, kept within
// low…high, which are powers of two themselves.
func powerOfTwo(n, low, high int) int { return 1 << (bits.Len(uint(min(max(n, low), high))) - 1) }
