package kernels

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// call is what every operation knows of where and how it runs.
type call struct {
	config
	schedule.Settings
	q      *cl.Queue
	info   cl.Info
	forCPU bool // the schedule, which need not be that of the device's kind
}

// newCall applies the options, and checks them against the device and the variants that
// the operation has. It also reports a context that has ended.
func newCall(ctx context.Context, q *cl.Queue, options []Option, variants ...Variant) (call, error) {
	c := call{Settings: schedule.For(ctx, q.Device()), q: q, info: q.Device().Info()}
	c.forCPU = c.Kind(c.info.Kind == cl.CPU) == schedule.CPU
	for _, option := range options {
		if option.apply != nil {
			c.config = option.apply(c.config)
		}
	}
	switch g := c.group; {
	case !c.variant.valid():
		return c, fmt.Errorf("%w: unknown %v", cl.ErrArgument, c.variant)
	case g.IsExact() && (g.X < 1 || g.Y < 1):
		return c, fmt.Errorf("%w: a work-group of %v: each side must be at least 1", cl.ErrArgument, g)
	case g.IsExact() && !g.Fits(c.limits()):
		return c, fmt.Errorf("%w: a work-group of %v is past the limit of %s: %d work-items, and %d × %d along the sides",
			cl.ErrArgument, g, c.info.Name, c.info.MaxGroupSize, c.info.MaxGroupShape[0], c.info.MaxGroupShape[1])
	case !slices.Contains(variants, c.variant):
		return c, fmt.Errorf("%w: there is no %v variant, only %s", cl.ErrArgument, c.variant, strings.Trim(fmt.Sprint(variants), "[]"))
	}
	return c, ctx.Err()
}

func (c *call) limits() launch.Limits { return launch.LimitsOf(c.info) }

// groupOr returns the caller's work-group, or else one of up to x × y.
func (c *call) groupOr(x, y int) launch.Group {
	if c.group.IsExact() {
		return c.group
	}
	return launch.UpTo(x, y)
}

// run enqueues the largest plan that the device accepts, for the work-group of [call.groupOr].
func (c *call) run(ctx context.Context, x, y int, plan launch.Planner) (*cl.Event, error) {
	return launch.Run(ctx, c.q, c.groupOr(x, y), plan)
}

// costOf returns the cost of n elements of so many bytes, each of which takes ops operations
// and so many accesses to global memory.
func costOf(n, size, ops, accesses int) launch.Cost {
	if size == 8 {
		ops *= launch.Float64Ops
	}
	return launch.Each(n, ops, accesses*size)
}

// withScratch runs an operation that takes scratch memory. Under a budget it never
// waits while it holds a part, but starts again once all is there; so the operation
// must take its scratch before it changes an input.
func withScratch(ctx context.Context, q *cl.Queue, operation func(context.Context) (*cl.Event, error)) (*cl.Event, error) {
	return budget.Whole(ctx, q.Device(), operation)
}
