package pass

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"image"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
	"github.com/clkit-go/clkit/internal/opencl/builtins"
)

// lazy is a value that is made on first use. A failure, such as a cancelled
// context, is not remembered.
type lazy[T any] struct {
	mu    sync.Mutex
	value *T
}

func (l *lazy[T]) get(create func() (*T, error), discard func(*T)) (*T, error) {
	if v := l.peek(); v != nil {
		return v, nil
	}
	// The lock is not held meanwhile: each caller waits under its own context.
	v, err := create()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.value == nil {
		l.value = v
	} else {
		discard(v)
	}
	return l.value, nil
}

func (l *lazy[T]) peek() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value
}

// table is constant data that a pass keeps on the device.
type table[T cl.Element] struct {
	values []T
	buffer lazy[cl.Buffer[T]]
}

func (t *table[T]) on(ctx context.Context, q *cl.Queue) (*cl.Buffer[T], error) {
	return t.buffer.get(
		func() (*cl.Buffer[T], error) { return cl.Upload(budget.Lasting(ctx), q, t.values) },
		func(b *cl.Buffer[T]) { _ = b.Close() },
	)
}

func (t *table[T]) close() {
	if b := t.buffer.peek(); b != nil {
		_ = b.Close()
	}
}

// program is what the passes share: a source that is compiled on first use.
type program struct {
	target target.Target
	method string
	source string
	flags  string // for the compiler
	items  int    // in a work-group
	// foreign says that part of the source is a user's, and may call any function.
	foreign bool
	built   lazy[cl.Program]
}

func (p *program) Method() string { return p.method }
func (p *program) Source() string { return p.source }
func (p *program) Close()         {}

func (p *program) Compile(ctx context.Context) error {
	_, err := p.build(ctx)
	return err
}

func (p *program) build(ctx context.Context) (*cl.Program, error) {
	return p.built.get(func() (*cl.Program, error) {
		// Without -w, PoCL warns of every 16-lane argument on a CPU with narrower registers.
		flags := "-w " + p.flags
		if !p.foreign {
			flags += " " + builtins.Flag
		}
		built, err := p.target.Device.Build(ctx, p.source, cl.WithFlags(flags))
		if err != nil {
			return nil, err
		}
		for _, name := range built.Kernels() {
			if kernel, err := built.Kernel(name); err == nil && max(kernel.MaxGroupSize, 1) < p.items {
				return nil, &GroupError{Limit: max(kernel.MaxGroupSize, 1)}
			}
		}
		return built, nil
	}, func(*cl.Program) {})
}

// GroupError says that a compiled kernel takes smaller work-groups than its
// device does. The chain must then be planned again, within that limit.
type GroupError struct{ Limit int }

func (e *GroupError) Error() string {
	return fmt.Sprintf("a kernel allows work-groups of only %d items", e.Limit)
}

func (p *program) launch(ctx context.Context, q *cl.Queue, kernel string, r cl.Range, args ...any) (*cl.Event, error) {
	built, err := p.build(ctx)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	return built.Launch(q, kernel, r, args...)
}

//go:embed grid.cl
var gridSource string

// define is a constant of a kernel.
type define struct {
	name  string
	value int
}

// gridded is a hand-written kernel whose work-items form a grid (grid.cl).
type gridded struct {
	program
	group image.Point
}

// init assembles the source. groupWidth is that of a group on a GPU.
func (g *gridded) init(t target.Target, method, body string, in, out imageops.Shape, groupWidth int, defines ...define) {
	g.group = image.Pt(1, 1)
	if t.Kind == schedule.GPU {
		groupWidth = t.GroupSize(groupWidth)
		g.group = image.Pt(groupWidth, t.GroupSize(128)/groupWidth)
	}
	g.target, g.method, g.source, g.items = t, method, t.Prelude(), g.group.X*g.group.Y
	for _, d := range append([]define{
		{"GROUP_WIDTH", g.group.X}, {"GROUP_HEIGHT", g.group.Y}, {"CHANNELS", in.Channels},
		{"SRC_SIZE", in.Depth.Size()}, {"DST_SIZE", out.Depth.Size()},
	}, defines...) {
		g.source += fmt.Sprintf("#define %s %d\n", d.name, d.value)
	}
	g.source += "\n" + gridSource + "\n" + body
}

// grid returns the range for columns × rows work-items.
func (g *gridded) grid(columns, rows int) cl.Range {
	if g.target.Kind == schedule.CPU {
		return cl.Range2D(columns, rows).Group(1, 1)
	}
	return cl.Range1D(arith.CeilDiv(columns, g.group.X) * arith.CeilDiv(rows, g.group.Y) * g.items).Group(g.items)
}

// bySchedule picks a default for the target's schedule.
func bySchedule[T int | string](t target.Target, gpu, cpu T) T {
	if t.Kind == schedule.CPU {
		return cpu
	}
	return gpu
}

// windowed is the Cover of a pass that reads within a halo of each pixel.
//
// Such a pass needs to know nothing of bands. Run on a part with its halo, as
// if that were the whole image, it is wrong only within the halo. At a true
// edge there is no halo and the kernel applies the border rule, unless that
// rule reaches round to the far side.
type windowed struct {
	whole, halo image.Point
	border      border.Rule
}

func newWindowed(t target.Target, shape imageops.Shape, halo image.Point) windowed {
	return windowed{image.Pt(shape.Width, shape.Height), halo, t.Border}
}

func (w windowed) Cover(want image.Rectangle) (in, out image.Rectangle) {
	widen := func(from, to, halo, n int) (int, int) {
		if w.border == border.Wrap && to-from+2*halo < n {
			return from - halo, to + halo
		} else if w.border == border.Wrap {
			return 0, n
		}
		return max(from-halo, 0), min(to+halo, n)
	}
	in.Min.X, in.Max.X = widen(want.Min.X, want.Max.X, w.halo.X, w.whole.X)
	in.Min.Y, in.Max.Y = widen(want.Min.Y, want.Max.Y, w.halo.Y, w.whole.Y)
	return in, in
}
