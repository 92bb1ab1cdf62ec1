package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	turnBytes = stagesOperation.Declare(schedule.Setting{Name: "turn.bytes", Help: "GPU: the most bytes of the square that a group turns",
		Default: 16384, Min: 1024})
	turnItems = stagesOperation.Declare(schedule.Setting{Name: "turn.items", Help: "GPU: the most work-items in a group",
		Default: 256, Min: 32, PowerOfTwo: true})
)

//go:embed turn.cl
var turnSource string

type turn struct {
	gridded
	warp        graph.Warp
	side, pixel int
}

// newTurn returns the pass that copies pixels for a warp that turns by right angles
// and reads nothing outside its input, or else nil.
func newTurn(w Work, warp graph.Warp) Pass {
	t, in := w.Target, w.In[0]
	cos, sin := warp.StepX[0], warp.StepX[1]
	p := &turn{warp: warp, side: 128, pixel: in.Channels * in.Depth.Size()}
	isRightAngle := (cos == 0 || sin == 0) && max(cos+sin, -cos-sin) == graph.WarpOne && warp.StepY[0] == -sin && warp.StepY[1] == cos
	if !warp.Nearest || warp.Perspective || warp.Fill != nil || !isRightAngle || in.Depth != w.Out.Depth {
		return nil
	}
	if reads, _ := p.Cover(BoxOf(w.Out).Rectangle); !reads.In(BoxOf(in).Rectangle) {
		return nil
	}
	if step := int(cos / graph.WarpOne); step != 0 {
		return newMove(w, graph.View{Origin: p.source(image.Point{}), Step: image.Pt(step, step)})
	}
	if t.Kind == schedule.CPU {
		return nil
	}
	items, bytes := t.GroupSize(t.Settings.Get(turnItems)), min(t.Settings.Get(turnBytes), t.Limits.LocalMemory-1024)
	for p.side*p.side*p.pixel > bytes || p.side*p.pixel/4 > items {
		p.side /= 2
	}
	words, lines := p.side*p.pixel/4, p.side
	for words*lines > items {
		lines /= 2
	}
	p.init(t, "a copy through local memory", turnSource, in, w.Out, 32,
		launch.Int("SIDE", p.side), launch.Int("LINES", lines), launch.Bool("ANTICLOCKWISE", sin > 0))
	p.items = words * lines
	return p
}

// source returns the input's pixel that one of the output copies.
func (p *turn) source(at image.Point) image.Point {
	u, v := p.warp.At(at.X, at.Y)
	return image.Pt(int((u+graph.WarpOne/2)>>32), int((v+graph.WarpOne/2)>>32))
}

func (p *turn) Cover(want image.Rectangle) (in, out image.Rectangle) {
	one := image.Pt(1, 1)
	in = image.Rectangle{Min: p.source(want.Min), Max: p.source(want.Max.Sub(one))}.Canon()
	in.Max = in.Max.Add(one)
	return in, want
}

func (p *turn) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	width, height, slices, origin := job.Out.Dx(), job.Out.Dy(), job.Out.Slices.Len(), p.source(job.Out.Min).Sub(job.In.Min)
	across := arith.CeilDiv(width, p.side)
	squares := across * arith.CeilDiv(height, p.side)
	return p.launch(ctx, job.Queue, "turn", groups{squares, slices, launch.Each(p.side*p.side*p.pixel, 8, 2).Times(squares * slices)},
		job.Dst, job.Src[0], width, height, job.In.Dx(), job.In.Dy(), origin.X, origin.Y, across)
}
