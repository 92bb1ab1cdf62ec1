package pass

import (
	"context"
	_ "embed"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	warpWidth = geometryOperation.Declare(schedule.Setting{Name: "warp.width", Help: "GPU: work-items of a group that lie side by side",
		Default: 8, Min: 2, Max: 32, PowerOfTwo: true})
	warpRun = geometryOperation.Declare(schedule.Setting{Name: "warp.run", Help: "GPU: pixels that a work-item owns",
		Varies: "8; 4 if a pixel has over 4 bytes", Min: 1, Max: 8, PowerOfTwo: true})
)

//go:embed warp.cl
var warpSource string

type warp struct {
	gridded
	warp       graph.Warp
	whole      image.Rectangle // the input
	fill       [4]uint32       // the bits of floats, in the units that the kernel reads
	run, block int             // the columns and rows that a work-item owns
}

func init() { registerPass("warp", newWarp) }

// newWarp returns the pass that turns, shifts or warps an image.
func newWarp(work Work, w graph.Warp) Pass {
	if turn := newTurn(work, w); turn != nil {
		return turn
	}
	t, in, out := work.Target, work.In[0], work.Out
	run := t.Settings.GetOr(warpRun, 4<<arith.OneIf(in.Channels*in.Depth.Size() <= 4))
	p := &warp{warp: w, whole: BoxOf(in).Rectangle, run: bySchedule(t, run, 64), block: bySchedule(t, 1, 64)}
	// A GPU blends stored levels, with their scale in the four weights, unless it must multiply them by alpha.
	scale, fill := 1.0, slices.Clone(w.Fill)
	if t.Kind == schedule.GPU && !w.Nearest && !in.HasAlpha() {
		scale = t.LevelScale(in.Depth)
	}
	for c, v := range fill {
		if scale != 1 { // or it may be the bits of an integer
			fill[c] = float32(float64(v) / scale)
		}
	}
	p.fill = bitsOfFill(fill)
	method := "a blend of four pixels"
	if w.Nearest {
		method = "a copy of the nearest pixel"
	}
	p.init(t, method, warpSource, in, out, t.Settings.Get(warpWidth), launch.Int("RUN", p.run), launch.Int("BLOCK", p.block),
		launch.Bool("NEAREST", w.Nearest), launch.Bool("PERSPECTIVE", w.Perspective), launch.Bool("FILLS", w.Fill != nil),
		launch.Bool("UNSCALED", scale != 1), launch.Text("LEVEL_SCALE", fmt.Sprintf("%xf", float32(scale))))
	return p
}

// Cover takes the box around the places of want's corners, unless the horizon lies between them.
func (p *warp) Cover(want image.Rectangle) (in, out image.Rectangle) {
	isBehind := p.warp.Linear(want.Min.X, want.Min.Y)[2] < 0
	for _, x := range []int{want.Min.X, want.Max.X - 1} {
		for _, y := range []int{want.Min.Y, want.Max.Y - 1} {
			if divisor := p.warp.Linear(x, y)[2]; p.warp.Perspective && (divisor == 0 || divisor < 0 != isBehind) && want.Size() != image.Pt(1, 1) {
				return p.whole, want
			}
			u, v := p.warp.At(x, y)
			in = in.Union(image.Rect(-1, -1, 3, 3).Add(image.Pt(int(u>>32), int(v>>32))))
		}
	}
	if p.warp.Fill != nil { // the kernel fills what lies outside its part of the input
		if in = in.Intersect(p.whole); in.Empty() {
			return image.Rect(0, 0, 1, 1), want
		}
	}
	if float64(in.Dx())*float64(in.Dy()) > float64(p.whole.Dx())*float64(p.whole.Dy()) {
		return p.whole, want
	}
	return in, want
}

func (p *warp) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	w, width, height := p.warp, job.Out.Dx(), job.Out.Dy()
	long4 := func(v [3]int64) [4]int64 { return [4]int64{v[0], v[1], v[2]} }
	each := p.samples(min(p.run, width)*min(p.block, height), 128, 16)
	return p.launch(ctx, job.Queue, "warp", p.grid(arith.CeilDiv(width, p.run), arith.CeilDiv(height, p.block), job.In.Slices.Len(), each),
		job.Dst, job.Src[0], width, height, job.In.Dx(), job.In.Dy(), job.In.Min.X, job.In.Min.Y,
		long4(w.Linear(job.Out.Min.X, job.Out.Min.Y)), long4(w.StepX), long4(w.StepY), p.fill)
}
