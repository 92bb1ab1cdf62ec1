package terrain

import (
	"cmp"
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
	//go:embed common.cl
	commonSource string
	//go:embed shape.cl
	shapeSource string
	//go:embed erode.cl
	erodeSource string
	//go:embed refine.cl
	refineSource string
	//go:embed normals.cl
	normalsSource string

	landProgram = launch.Program{File: "subdivide.cl", Source: kerneltext.Dialect + rulesSource + "#line 1\n" + subdivideSource}
	pinsProgram = launch.Program{File: "pins.cl", Source: kerneltext.Dialect + "#line 1\n" + pinsSource}

	shapeProgram   = launch.Program{File: "shape.cl", Source: kerneltext.Dialect + commonSource + "#line 1\n" + shapeSource}
	normalsProgram = launch.Program{File: "normals.cl", Source: kerneltext.Dialect + commonSource + "#line 1\n" + normalsSource}
	erodeProgram   = launch.Program{File: "erode.cl", Source: kerneltext.Dialect + commonSource + "#line 1\n" + erodeSource + refineSource}.With(
		launch.Int("MARGIN", margin), launch.Int("BROOK", brook), launch.Int("RIVER", river), launch.Int("FLOW_STEPS", flowSteps))
)

// The operations that make one point, and that weigh one pin there, roughly.
const pointOps, pinOps = 128, 48

// Generate queues the computing of the map into dst, which is laid out as for
// [Terrain.GenerateOnHost], and returns the event of the last launch. A large map takes
// a little scratch memory from the device's pool: 0.4 % of its size. Erosion takes 16 bytes a point.
// Pins, erosion and given heights need uploads, and so wait for what is already in the queue.
func (t *Terrain) Generate(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32]) (*cl.Event, error) {
	return t.GenerateWithFlow(ctx, q, dst, nil)
}

// GenerateWithFlow is [Terrain.Generate], and also fills flow, unless that is nil, with about the
// number of points that drain through each point. A gap has 0. Without erosion the heights
// stay as they are, and water runs as if their hollows were full. A tile has no flow.
func (t *Terrain) GenerateWithFlow(ctx context.Context, q *cl.Queue, dst, flow *cl.Buffer[float32]) (event *cl.Event, err error) {
	if err = t.checkOutputs(q, dst, flow); err == nil {
		event, err = budget.Whole(ctx, q.Device(), func(ctx context.Context) (*cl.Event, error) { return t.generate(ctx, q, dst, flow) })
	}
	if err != nil {
		return nil, fmt.Errorf("terrain: %w", err)
	}
	return event, nil
}

func (t *Terrain) checkOutputs(q *cl.Queue, dst, flow *cl.Buffer[float32]) error {
	if err := checkBuffers(q, dst); err != nil {
		return err
	}
	if err := t.checkLength(dst.Len()); err != nil || flow == nil {
		return err
	}
	return cmp.Or(checkBuffers(q, dst, flow), t.checkFlow(flow.Len()))
}

func checkBuffers(q *cl.Queue, buffers ...*cl.Buffer[float32]) error {
	for i, b := range buffers {
		switch {
		case q == nil || b == nil:
			return badParameter("the queue or a buffer is nil")
		case b.Device() != q.Device():
			return badParameter("a buffer belongs to another device than the queue")
		case i > 0 && b.Overlaps(buffers[0]):
			return badParameter("the buffers overlap")
		}
	}
	return nil
}

func (t *Terrain) generate(ctx context.Context, q *cl.Queue, dst, flow *cl.Buffer[float32]) (event *cl.Event, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if event, err = t.landOnDevice(ctx, q, dst); err == nil && len(t.pins) > 0 {
		event, err = t.pinOnDevice(ctx, q, dst, t.pins)
	}
	if err != nil || flow == nil && (t.erode == 0 || !t.erosion().wears) {
		return event, err
	}
	if event, err = t.erosion().onDevice(ctx, q, dst, flow, t.progress); err != nil || t.erode == 0 || len(t.pins) == 0 {
		return event, err
	}
	pins, err := t.restored(func(i int) (float32, error) {
		height := make([]float32, 1)
		err := dst.DownloadAt(ctx, q, i, height)
		return height[0], err
	})
	if err != nil {
		return nil, err
	}
	return t.pinOnDevice(ctx, q, dst, pins)
}

// landOnDevice computes the land as it is before pins and erosion.
func (t *Terrain) landOnDevice(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32]) (*cl.Event, error) {
	switch s, w := t.shape, t.window; {
	case t.given != nil:
		return dst.WriteAsync(q, 0, t.given)
	case s != nil:
		return eachPoint(ctx, q, shapeProgram, "shape", w.width, w.height, launch.Each(1, 128*(w.level+6), 4),
			dst, w.width, w.height, w.level, w.left, w.top, s.key, arith.OneIf(s.wrap), arith.OneIf(s.ridged),
			s.warp, s.amplitude, s.decay, s.island[0], s.island[1])
	}
	return t.fillOnDevice(ctx, q, dst, t.window)
}

func pointGroup(ctx context.Context, dev *cl.Device) launch.Group {
	settings := schedule.For(ctx, dev)
	return launch.UpTo(settings.Get(pointCols), settings.Get(pointRows))
}

// eachPoint launches a kernel with a work-item for each point, whose cost is given.
func eachPoint(ctx context.Context, q *cl.Queue, source launch.Program, kernel string, width, height int, cost launch.Cost, args ...any) (*cl.Event, error) {
	program, err := source.Build(ctx, q.Device())
	if err != nil {
		return nil, err
	}
	return launch.Fit(launch.LimitsOf(q.Device().Info()), func(within launch.Limits) (*cl.Event, error) {
		g := pointGroup(ctx, q.Device()).Within(within)
		return launch.Cut(ctx, q, program, kernel, g, arith.CeilDiv(width, g.X), arith.CeilDiv(height, g.Y), cost.Times(width*height), args...)
	})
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

// upload returns a buffer from the pool that holds the values.
func upload[T cl.Element](ctx context.Context, q *cl.Queue, values []T) (*cl.Buffer[T], error) {
	buffer, err := cl.Get[T](ctx, q.Device().Pool(), q, len(values))
	if err != nil {
		return nil, err
	}
	if err := buffer.Write(ctx, q, values); err != nil {
		_ = buffer.Close()
		return nil, err
	}
	return buffer, nil
}

func (t *Terrain) pinOnDevice(ctx context.Context, q *cl.Queue, dst *cl.Buffer[float32], list []pin) (*cl.Event, error) {
	bitsOf := func(f float32) int32 { return int32(math.Float32bits(f)) }
	var words []int32
	for _, p := range list {
		words = append(words, int32(p.x), int32(p.y), int32(p.reach), bitsOf(p.height), bitsOf(p.lift), bitsOf(p.scale))
	}
	pins, err := upload(ctx, q, words)
	if err != nil {
		return nil, err
	}
	defer pins.Close()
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
