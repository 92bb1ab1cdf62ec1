package pass

import (
	"context"
	_ "embed"
	"image"
	"sync"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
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
	code   launch.Program
	items  int // in a work-group
	built  lazy[cl.Program]
}

func (p *program) Method() string { return p.method }
func (p *program) Source() string { return p.code.Source }
func (p *program) Close()         {}

func (p *program) Compile(ctx context.Context) error {
	_, err := p.build(ctx)
	return err
}

func (p *program) build(ctx context.Context) (*cl.Program, error) {
	return p.built.get(func() (*cl.Program, error) {
		built, err := p.code.Build(ctx, p.target.Device)
		if err != nil {
			return nil, err
		}
		for _, name := range built.Kernels() {
			if err := launch.Check(p.target.Device, built, name, p.items); err != nil {
				return nil, err
			}
		}
		return built, nil
	}, func(*cl.Program) {})
}

// groups is the work-groups of a kernel, with what they cost in all.
type groups struct {
	across, down int
	cost         launch.Cost
}

// launch runs a kernel whose last parameter is GROUP_RANGE, in as many launches as its cost needs.
func (p *program) launch(ctx context.Context, q *cl.Queue, kernel string, g groups, args ...any) (*cl.Event, error) {
	built, err := p.build(ctx)
	if err != nil {
		return nil, err
	}
	return launch.Cut(ctx, q, built, kernel, launch.Exactly(p.items, 1), g.across, g.down, g.cost, args...)
}

//go:embed grid.cl
var gridSource string

// gridded is a hand-written kernel whose work-items form a grid (grid.cl).
type gridded struct {
	program
	group    image.Point
	channels int
}

// init assembles the source. groupWidth is that of a group on a GPU.
func (g *gridded) init(t target.Target, method, body string, in, out imageops.Shape, groupWidth int, defines ...launch.Define) {
	g.group, g.channels = image.Pt(1, 1), in.Channels
	if t.Kind == schedule.GPU {
		groupWidth = t.GroupSize(groupWidth)
		g.group = image.Pt(groupWidth, t.GroupSize(128)/groupWidth)
	}
	common := launch.Lines(launch.Int("GROUP_WIDTH", g.group.X), launch.Int("GROUP_HEIGHT", g.group.Y), launch.Int("CHANNELS", in.Channels),
		launch.Bool("HAS_ALPHA", in.HasAlpha()), launch.Text("SRC_FORMAT", t.Format(in.Depth)), launch.Text("DST_FORMAT", t.Format(out.Depth)))
	g.target, g.method, g.items = t, method, g.group.X*g.group.Y
	g.code = launch.Program{Source: t.Prelude() + common + launch.Lines(defines...) + "\n" + gridSource + "\n" + body, FewBuiltins: true}
}

// grid returns the groups for columns × rows work-items in each slice, each of which has that cost.
func (g *gridded) grid(columns, rows, slices int, each launch.Cost) groups {
	if g.target.Kind == schedule.CPU {
		return groups{columns, rows * slices, each.Times(columns * rows * slices)}
	}
	n := arith.CeilDiv(columns, g.group.X) * arith.CeilDiv(rows, g.group.Y)
	return groups{n, slices, each.Times(n * g.items * slices)}
}

// samples returns the cost of so many pixels, if each sample takes so many operations and bytes.
func (g *gridded) samples(pixels, ops, bytes int) launch.Cost {
	return launch.Each(pixels*g.channels, ops, bytes)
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
	whole, halo   image.Point
	slices, reach int // the same along z
	border        border.Rule
}

func newWindowed(t target.Target, shape imageops.Shape, halo image.Point) windowed {
	return windowed{whole: image.Pt(shape.Width, shape.Height), halo: halo, slices: max(shape.Slices, 1), border: t.Border}
}

// reaching returns the cover of a window that also reads so many slices on each side.
func (w windowed) reaching(slices int) windowed {
	w.reach = slices
	return w
}

func (w windowed) Cover(want image.Rectangle) (in, out image.Rectangle) {
	in.Min.X, in.Max.X = w.border.Widen(want.Min.X, want.Max.X, w.halo.X, w.whole.X)
	in.Min.Y, in.Max.Y = w.border.Widen(want.Min.Y, want.Max.Y, w.halo.Y, w.whole.Y)
	return in, in
}

func (w windowed) CoverSlices(want Span) (in Span) {
	in.From, in.To = w.border.Widen(want.From, want.To, w.reach, w.slices)
	return in
}
