package terrain

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

var (
	//go:embed rules.cl
	rulesSource string
	//go:embed subdivide.cl
	subdivideSource string
	//go:embed pins.cl
	pinsSource string

	landSource = kerneltext.Dialect + rulesSource + "#line 1\n" + subdivideSource
)

// Generate queues the computing of the map into dst, which is laid out as for
// [Terrain.GenerateOnHost], and returns the event of the last launch. A large map takes
// a little scratch memory from the device's pool: 0.4 % of its size. A map with
// pins uploads them first, and so waits for what is already in the queue.
func (t *Terrain) Generate(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32]) (*cl.Event, error) {
	event, err := budget.Whole(ctx, q.Device(), func(ctx context.Context) (*cl.Event, error) { return t.generate(ctx, q, dst) })
	if err != nil {
		return nil, fmt.Errorf("terrain: %w", err)
	}
	return event, nil
}

func (t *Terrain) generate(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32]) (*cl.Event, error) {
	switch {
	case q == nil || dst == nil:
		return nil, fmt.Errorf("%w: the queue or dst is nil", cl.ErrArgument)
	case dst.Device() != q.Device():
		return nil, fmt.Errorf("%w: dst belongs to another device than the queue", cl.ErrArgument)
	}
	if err := t.checkLength(dst.Len()); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	layout := chooseLayout(q.Device().Info(), schedule.For(ctx, q.Device()))
	if len(t.pins) == 0 {
		return t.fillOnDevice(ctx, q, layout, dst, t.window)
	}
	pins, err := t.uploadPins(ctx, q)
	if err != nil {
		return nil, err
	}
	defer pins.Close()
	if _, err := t.fillOnDevice(ctx, q, layout, dst, t.window); err != nil {
		return nil, err
	}
	return t.pinOnDevice(ctx, q, dst, pins)
}

// layout holds the settings of subdivide.cl, which explains them.
type layout struct {
	lanes, group   int
	cols, rows     int // of a tile
	run, coarseRun int
	// A window of more than direct points starts from a stored one, that many
	// levels coarser. Smaller ones repeat those levels in each tile, to save a launch.
	direct, levels int
}

func chooseLayout(info cl.Info, settings schedule.Settings) layout {
	setting := func(name string, fallback, low, high int) int {
		return 1 << (bits.Len(uint(min(max(settings.Int(name, fallback), low), high))) - 1)
	}
	l := layout{
		direct: max(settings.Int("terrain.direct", 5<<20), 64),
		levels: min(max(settings.Int("terrain.levels", 4), 1), maxN),
	}
	if settings.Kind(info.Kind == cl.CPU) == schedule.CPU {
		cols, rows := 1024, 32
		if info.Kind != cl.CPU {
			cols, rows = 64, 16 // private memory is scarce there
		}
		l.lanes, l.group = 16, 1
		l.cols, l.rows = setting("terrain.block_cols", cols, 32, 2048), setting("terrain.block_rows", rows, 16, 64)
		l.run, l.coarseRun = l.rows/2, l.rows/2
		return l
	}
	l.lanes, l.group = 1, setting("terrain.group", 128, 1, min(info.MaxGroupSize, info.MaxGroupShape[0]))
	// 64 rows take 42 KB. A device that allows a group 48 KB has several times that in
	// each unit, whereas 64 KB tends to be all that there is.
	rows := 32
	if info.LocalMemory == 48<<10 {
		rows = 64
	}
	l.cols, l.rows = setting("terrain.cols", 128, 16, 1024), setting("terrain.rows", rows, 16, 1024)
	l.run, l.coarseRun = setting("terrain.run", 8, 1, 8), setting("terrain.coarse_run", 2, 1, 8)
	for l.localMemory() >= info.LocalMemory && l.shrinkTile() {
	}
	return l
}

func (l *layout) localMemory() int64 { return int64(4 * (l.cols*l.rows + (l.cols/2+4)*(l.rows/2+4))) }

// shrinkTile halves the tile, unless it is the smallest that holds its own halo.
func (l *layout) shrinkTile() bool {
	switch {
	case l.cols > l.rows:
		l.cols /= 2
	case l.rows > 16:
		l.rows /= 2
	default:
		return false
	}
	return true
}

func (l *layout) build(ctx context.Context, dev *cl.Device, triangleEdge bool) (*cl.Program, error) {
	define := func(name string, value int) cl.BuildOption { return cl.WithDefine(name, strconv.Itoa(value)) }
	return dev.Build(ctx, landSource, cl.WithFileName("subdivide.cl"), cl.WithFlags("-w"),
		define("TRIANGLE_EDGE", arith.OneIf(triangleEdge)), define("LANES", l.lanes), define("GROUP_SIZE", l.group),
		define("TILE_COLS", l.cols), define("TILE_ROWS", l.rows), define("RUN", l.run), define("COARSE_RUN", l.coarseRun))
}

// fillOnDevice computes the window w into dst.
func (r *rules) fillOnDevice(ctx context.Context, q *cl.Queue, l layout, dst *cl.Buffer[float32], w window) (*cl.Event, error) {
	dev := q.Device()
	src, from := dst, window{} // from level 0, the kernel does not read src
	if w.points() > l.direct && w.level > l.levels {
		from = w
		for range l.levels {
			from = from.parent()
		}
		var err error
		if src, err = cl.Get[float32](ctx, dev.Pool(), q, from.points()); err != nil {
			return nil, err
		}
		defer src.Close()
		if _, err := r.fillOnDevice(ctx, q, l, src, from); err != nil {
			return nil, err
		}
	}
	for {
		program, err := l.build(ctx, dev, r.triangleEdge)
		if err != nil {
			return nil, err
		}
		across, down := arith.CeilDiv(w.width+int(w.left&1), l.cols), arith.CeilDiv(w.height+int(w.top&1), l.rows)
		event, refusal := program.Launch(q, "subdivide", cl.Range2D(across*l.group, down).Group(l.group, 1),
			dst, w.level, w.left, w.top, w.width, w.height,
			src, from.level, from.left, from.top, from.width, from.height,
			r.key, int(r.topology), r.level(from.level).edgeStep, r.decay, r.diagonal,
			arith.OneIf(r.hasCorners), r.corners[0], r.corners[1], r.corners[2], r.corners[3])
		if refusal == nil {
			return event, nil
		}
		// What a kernel needs is known only once it is built.
		kernel, err := program.Kernel("subdivide")
		switch {
		case err == nil && l.group > max(kernel.MaxGroupSize, 1):
			l.group = 1 << (bits.Len(uint(max(kernel.MaxGroupSize, 1))) - 1)
		case err == nil && kernel.LocalMemory > dev.Info().LocalMemory && l.shrinkTile():
		default:
			return nil, refusal
		}
	}
}

func (t *Terrain) uploadPins(ctx context.Context, q *cl.Queue) (*cl.Buffer[int32], error) {
	bitsOf := func(f float32) int32 { return int32(math.Float32bits(f)) }
	var words []int32
	for _, p := range t.pins {
		words = append(words, int32(p.x), int32(p.y), int32(p.reach), bitsOf(p.height), bitsOf(p.lift), bitsOf(p.scale))
	}
	pins, err := cl.Get[int32](ctx, q.Device().Pool(), q, len(words))
	if err != nil {
		return nil, err
	}
	if err := pins.Write(ctx, q, words); err != nil {
		_ = pins.Close()
		return nil, err
	}
	return pins, nil
}

func (t *Terrain) pinOnDevice(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32], pins *cl.Buffer[int32]) (*cl.Event, error) {
	program, err := q.Device().Build(ctx, pinsSource, cl.WithFileName("pins.cl"))
	if err != nil {
		return nil, err
	}
	kernel, err := program.Kernel("pin")
	if err != nil {
		return nil, err
	}
	area, group := t.pinnedArea(), max(min(128, kernel.MaxGroupSize, q.Device().Info().MaxGroupShape[0]), 1)
	return program.Launch(q, "pin", cl.Range2D(arith.CeilDiv(area.Dx(), group)*group, area.Dy()).Group(group, 1),
		dst, t.window.width, area.Min.X, area.Min.Y, area.Max.X, pins, len(t.pins))
}
