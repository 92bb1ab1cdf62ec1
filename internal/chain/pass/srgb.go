package pass

import (
	"context"
	_ "embed"
	"image"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed srgb.cl
var srgbSource string

type toSRGB struct {
	gridded
	windowed
	numbers []float32
	way     int // the kernel's method
	run     int
}

func init() { registerPass("srgb", newToSRGB) }

func newToSRGB(w Work, c *graph.Conversion) Pass {
	p := &toSRGB{windowed: newWindowed(w.Target, w.Out, image.Point{}), run: bySchedule(w.Target, 1, 4096)}
	if p.numbers, p.way = slices.Concat(c.Matrix[:], c.Curves), arith.OneIf(c.Curves != nil); c.Grid != nil {
		p.numbers, p.way = c.Grid, 2
	}
	p.init(w.Target, "the profile's curves and matrix, or its grid", srgbSource, w.In[0], w.Out, 64,
		launch.Int("RUN", p.run), launch.Int("CURVE_LENGTH", graph.CurveLength), launch.Int("GRID_SIDE", graph.GridSide))
	return p
}

// Launch uploads the table each time. A batch may have a plan for each of many profiles, and they would all keep theirs.
func (p *toSRGB) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	table, err := cl.Get[float32](ctx, job.Pool, job.Queue, len(p.numbers))
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if err := table.Write(ctx, job.Queue, p.numbers); err != nil {
		return nil, err
	}
	width, height := job.In.Dx(), job.In.Dy()
	r := p.grid(arith.CeilDiv(width, p.run), height, job.In.Slices.Len(), p.samples(min(p.run, width), 64, 8))
	return p.launch(ctx, job.Queue, "to_srgb", r, job.Dst, job.Src[0], table, p.way, width, height)
}
