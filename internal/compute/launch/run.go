package launch

import (
	"context"
	"fmt"

	"github.com/clkit-go/clkit/cl"
)

// Group is the shape of a work-group.
type Group struct {
	X, Y  int
	exact bool
}

// UpTo returns a work-group that shrinks where the device needs it to.
func UpTo(x, y int) Group { return Group{X: x, Y: y} }

// Exactly returns a work-group that never shrinks.
func Exactly(x, y int) Group { return Group{x, y, true} }

// IsExact reports whether the group came from [Exactly].
func (g Group) IsExact() bool { return g.exact }

func (g Group) String() string { return fmt.Sprintf("%d × %d", g.X, g.Y) }

// Size returns the number of work-items.
func (g Group) Size() int { return g.X * g.Y }

func (g Group) rangeOf(across, down int) cl.Range {
	return cl.Range2D(across*g.X, down*g.Y).Group(g.X, g.Y)
}

// Fits reports whether the group keeps to the limits.
func (g Group) Fits(l Limits) bool {
	return g.X <= l.Sides[0] && g.Y <= l.Sides[1] && g.Size() <= l.Items
}

// Within halves the group until it fits, unless it is exact. Rows go first, since it is
// the work-items of one row that touch neighbouring addresses.
func (g Group) Within(l Limits) Group {
	for !g.exact && g.Size() > 1 && !g.Fits(l) {
		if g.Y > 1 && g.X <= max(l.Sides[0], 1) {
			g.Y /= 2
		} else {
			g.X /= 2
		}
	}
	return g
}

// A Call is a kernel with its arguments, on work-groups that are numbered along dimension 0.
type Call struct {
	Program Program
	Kernel  string
	Groups  int
	Args    []any
	cut     bool
	cost    Cost
}

// Call returns a call of one of the program's kernels.
func (p Program) Call(kernel string, groups int, args ...any) Call {
	return Call{Program: p, Kernel: kernel, Groups: groups, Args: args}
}

// Cut returns the call as one that has that cost, and that is launched by [Cut].
func (c Call) Cut(cost Cost) Call {
	c.cut, c.cost = true, cost
	return c
}

// Enqueue builds the call's program and launches it in groups of g.
func (c Call) Enqueue(ctx context.Context, q *cl.Queue, g Group) (*cl.Event, error) {
	program, err := c.Program.Build(ctx, q.Device())
	if err != nil {
		return nil, err
	}
	if c.cut {
		return Cut(ctx, q, program, c.Kernel, g, c.Groups, 1, c.cost, c.Args...)
	}
	return Enqueue(ctx, q, program, c.Kernel, g, c.Groups, 1, c.Args...)
}

// A Planner plans a call for a work-group, and for at most so many bytes of local memory.
type Planner func(g Group, localMemory int) Call

// Run enqueues the largest plan that the device accepts.
func Run(ctx context.Context, q *cl.Queue, wanted Group, plan Planner) (*cl.Event, error) {
	return Fit(LimitsOf(q.Device().Info()), func(l Limits) (*cl.Event, error) {
		g := wanted.Within(l)
		return plan(g, l.LocalMemory).Enqueue(ctx, q, g)
	})
}
