package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed warp.cl
var warpSource string

type warp struct {
	gridded
	warp  graph.Warp
	whole image.Point // the input's size
	block int
}

func init() { registerPass("warp", newWarp) }

// newWarp returns the pass that turns an image.
func newWarp(work Work, w graph.Warp) Pass {
	t, in, out := work.Target, work.In[0], work.Out
	p := &warp{warp: w, whole: image.Pt(in.Width, in.Height), block: bySchedule(t, 1, 64)}
	method := "a blend of four pixels"
	if w.Nearest {
		method = "a copy of the nearest pixel"
	}
	p.init(t, method, warpSource, in, out, 16, launch.Int("BLOCK", p.block), launch.Bool("NEAREST", w.Nearest), launch.Bool("FILLS", w.Fill != nil))
	return p
}

// Cover takes the box around the places of want's corners.
func (p *warp) Cover(want image.Rectangle) (in, out image.Rectangle) {
	for _, x := range []int{want.Min.X, want.Max.X - 1} {
		for _, y := range []int{want.Min.Y, want.Max.Y - 1} {
			u, v := p.warp.At(x, y)
			in = in.Union(image.Rect(0, 0, 2, 2).Add(image.Pt(int(u>>32), int(v>>32))))
		}
	}
	if p.warp.Fill != nil { // the kernel fills what lies outside its part of the input
		if in = in.Intersect(image.Rectangle{Max: p.whole}); in.Empty() {
			return image.Rect(0, 0, 1, 1), want
		}
	}
	return in, want
}

func (p *warp) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	w, width, height := p.warp, job.Out.Dx(), job.Out.Dy()
	u, v := w.At(job.Out.Min.X, job.Out.Min.Y)
	u, v = u-int64(job.In.Min.X)*graph.WarpOne, v-int64(job.In.Min.Y)*graph.WarpOne
	var fill [4]uint32 // as bits, which a NaN keeps
	copy(fill[:], dtype.Cast[uint32](w.Fill))
	each := p.samples(min(p.block, width)*min(p.block, height), 128, 16)
	return p.launch(ctx, job.Queue, "warp", p.grid(arith.CeilDiv(width, p.block), arith.CeilDiv(height, p.block), job.In.Slices.Len(), each),
		job.Dst, job.Src[0], width, height, job.In.Dx(), job.In.Dy(), u, v, w.StepX[0], w.StepX[1], w.StepY[0], w.StepY[1], fill)
}
