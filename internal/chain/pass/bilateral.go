package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/local"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

//go:embed bilateral.cl
var bilateralSource string

var (
	adaptive = schedule.Register(schedule.Operation{Name: "adaptive", Help: "bilateral and canny"})

	bilateralRows = adaptive.Declare(schedule.Setting{Name: "bilateral.rows", Help: "rows that a work-item owns",
		Varies: "4; 32 on a CPU", Min: 1, Max: 32})
	bilateralUnroll = adaptive.Declare(schedule.Setting{Name: "bilateral.unroll", Help: "GPU: the largest radius whose disc is unrolled",
		Varies: "6; 0 if the device is a CPU", Max: 8})
)

type bilateral struct {
	gridded
	windowed
	local.Bilateral
	owned image.Point // by a work-item
}

func init() { registerPass("bilateral", newBilateral) }

func newBilateral(w Work, b local.Bilateral) Pass {
	const groupWidth = 32
	t, in := w.Target, w.In[0]
	p := &bilateral{windowed: newWindowed(t, in, image.Pt(b.Radius, b.Radius)), Bilateral: b}
	p.owned = image.Pt(bySchedule(t, 1, 64), t.Settings.GetOr(bilateralRows, bySchedule(t, 4, 32)))
	tileBytes := 4 * in.Channels * (groupWidth + 2*b.Radius) * (t.GroupSize(128)/groupWidth*p.owned.Y + 2*b.Radius)
	isTiled := tileBytes <= t.Limits.LocalMemory
	unrolls := isTiled && b.Radius <= t.Settings.GetOr(bilateralUnroll, 6*arith.OneIf(t.Info.Kind == cl.GPU))
	p.init(t, "a weighted mean over a disc, from a tile of floats", bilateralSource, in, w.Out, groupWidth,
		launch.Int("RADIUS", b.Radius), launch.Int("TILE_WIDTH", p.owned.X), launch.Int("OUTPUTS", p.owned.Y), launch.Bool("TILED", isTiled),
		launch.Bool("UNROLLS", unrolls), launch.Bool("FINITE", b.Finite), launch.Bool("BY_ALPHA", in.HasAlpha() && !w.Opaque))
	return p
}

func (p *bilateral) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	width, height, side := job.In.Dx(), job.In.Dy(), 2*p.Radius+1
	each := launch.Each(p.owned.X*p.owned.Y, side*side*(12+4*p.channels), 8*p.channels)
	return p.launch(ctx, job.Queue, "bilateral", p.grid(arith.CeilDiv(width, p.owned.X), arith.CeilDiv(height, p.owned.Y), job.In.Slices.Len(), each),
		job.Dst, job.Src[0], p.ByPlace, p.ByColour, width, height)
}
