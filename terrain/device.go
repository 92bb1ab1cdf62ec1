package terrain

import (
	"context"
	_ "embed"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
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

	landProgram = launch.Program{File: "subdivide.cl", Source: kerneltext.Dialect + rulesSource + "#line 1\n" + subdivideSource}
	pinsProgram = launch.Program{File: "pins.cl", Source: kerneltext.Dialect + "#line 1\n" + pinsSource}
)

// The operations that make one point, and that weigh one pin there, roughly.
const pointOps, pinOps = 128, 48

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
	if len(t.pins) == 0 {
		return t.fillOnDevice(ctx, q, dst, t.window)
	}
	pins, err := t.uploadPins(ctx, q)
	if err != nil {
		return nil, err
	}
	defer pins.Close()
	if _, err := t.fillOnDevice(ctx, q, dst, t.window); err != nil {
		return nil, err
	}
	return t.pinOnDevice(ctx, q, dst, pins)
}

// fillOnDevice computes the window w into dst.
func (r *rules) fillOnDevice(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32], w window) (*cl.Event, error) {
	dev, settings := q.Device(), schedule.For(ctx, q.Device())
	src, from := dst, window{} // from level 0, the kernel does not read src
	// A small window repeats the coarse levels in each tile, to save a launch.
	if levels := settings.Get(storedLevels); w.points() > settings.Get(directPoints) && w.level > levels {
		from = w
		for range levels {
			from = from.parent()
		}
		var err error
		if src, err = cl.Get[float32](ctx, dev.Pool(), q, from.points()); err != nil {
			return nil, err
		}
		defer src.Close()
		if _, err := r.fillOnDevice(ctx, q, src, from); err != nil {
			return nil, err
		}
	}
	return launch.Fit(launch.LimitsOf(dev.Info()), func(within launch.Limits) (*cl.Event, error) {
		l := chooseLayout(dev.Info(), settings, within)
		program, err := l.program(r.triangleEdge).Build(ctx, dev)
		if err != nil {
			return nil, err
		}
		across, down := arith.CeilDiv(w.width+int(w.left&1), l.cols), arith.CeilDiv(w.height+int(w.top&1), l.rows)
		return launch.Cut(ctx, q, program, "subdivide", launch.Exactly(l.group, 1), across, down, launch.Each(across*down*l.cols*l.rows, pointOps, 4),
			dst, w.level, w.left, w.top, w.width, w.height,
			src, from.level, from.left, from.top, from.width, from.height,
			r.key, int(r.topology), r.level(from.level).edgeStep, r.decay, r.diagonal,
			arith.OneIf(r.hasCorners), r.corners[0], r.corners[1], r.corners[2], r.corners[3])
	})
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
	program, err := pinsProgram.Build(ctx, q.Device())
	if err != nil {
		return nil, err
	}
	area := t.pinnedArea()
	return launch.Fit(launch.LimitsOf(q.Device().Info()), func(within launch.Limits) (*cl.Event, error) {
		g := launch.UpTo(128, 1).Within(within)
		return launch.Cut(ctx, q, program, "pin", g, arith.CeilDiv(area.Dx(), g.X), area.Dy(),
			launch.Each(arith.RoundUp(area.Dx(), g.X)*area.Dy(), pinOps*len(t.pins), 8),
			dst, t.window.width, area.Min.X, area.Min.Y, area.Max.X, pins, len(t.pins))
	})
}
