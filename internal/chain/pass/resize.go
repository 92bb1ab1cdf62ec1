package pass

import (
	"context"
	_ "embed"
	"image"
	"math/bits"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	resizeTaps = stagesOperation.Declare(schedule.Setting{Name: "resize.taps", Help: "GPU: the most weights along an axis with which a resize is one pass",
		Default: 256, Max: 1024})
	resizeWidth = stagesOperation.Declare(schedule.Setting{Name: "resize.width", Help: "GPU: work-items of a group that lie side by side",
		Varies: "64; 128 if the windows are long", Min: 32, Max: 128, PowerOfTwo: true})
	resizeRun = stagesOperation.Declare(schedule.Setting{Name: "resize.run", Help: "GPU: pixels of a row that a work-item makes",
		Varies: "4; fewer if the windows are long", Min: 1, Max: 4, PowerOfTwo: true})
	resizeAhead = stagesOperation.Declare(schedule.Setting{Name: "resize.ahead", Help: "GPU: rows that are prefetched",
		Default: 3, Min: 1, Max: 8})
	resizeRegisters = stagesOperation.Declare(schedule.Setting{Name: "resize.cap", Help: "NVIDIA: the most registers that the compiler may use",
		Default: 128, Min: 64, Max: launch.MostRegisters})
)

//go:embed resize.cl
var resizeSource string

type resize struct {
	gridded
	columns, rows *resizeAxis
	width, runs   int // the work-items in a line of a group, and the runs that they make
}

// newResize returns the one pass that filters both axes, or nil where that cannot serve. It
// adds weights together and multiplies by zeros, which is wrong for an infinite sample, and
// a group must hold all that a pixel reads of a row, which wrap takes from both ends.
func newResize(w Work, r graph.Resample, weighted bool) []Part {
	t, in := w.Target, w.In[0]
	longest := func(taps graph.Taps) int {
		if taps.In/taps.Out > t.Settings.Get(resizeTaps) {
			return taps.In // which spares making the weights
		}
		_, weights := taps.At(0)
		return len(weights)
	}
	samples := 16 / in.Depth.Size()
	if in.Depth.Size() > 2 || t.Border == border.Wrap || max(longest(r.X), longest(r.Y)) > t.Settings.Get(resizeTaps) {
		return nil
	}
	for 16*(samples+1)*t.GroupSize(128) > t.Limits.LocalMemory-64 {
		t.Limits.Items = t.GroupSize(128) / 2
	}
	pixelsOf := func(width int) int { return ((width-1)*samples + 1) / in.Channels } // wherever the first lies
	width := 64
	if 12*longest(r.X) > pixelsOf(width) {
		width = 128
	}
	width = t.GroupSize(t.Settings.GetOr(resizeWidth, width))
	run := 4
	for run > 1 && 2*pixelsOf(width)*r.X.Out < run*width*r.X.In { // half a group would have no run
		run /= 2
	}
	run, ahead := t.Settings.GetOr(resizeRun, run), t.Settings.Get(resizeAhead)
	p := &resize{columns: newResizeAxis(r.X, t.Border, run, 1), rows: newResizeAxis(r.Y, t.Border, 4, ahead)}
	if p.columns == nil || p.rows == nil || 2*p.columns.longest > pixelsOf(width) {
		return nil
	}
	p.width, p.runs = width, min(p.columns.blocksWithin(pixelsOf(width)), 8*width)
	p.init(t, "columns filtered into local memory, and then rows", resizeSource, in, w.Out, 128, launch.Bool("WEIGHTED", weighted), launch.Int("AHEAD", ahead))
	p.code.Registers = t.Settings.Get(resizeRegisters)
	return []Part{{Pass: p}}
}

func (p *resize) Cover(want image.Rectangle) (in, out image.Rectangle) {
	inX, outX := p.columns.cover(want.Min.X, want.Max.X)
	inY, outY := p.rows.cover(want.Min.Y, want.Max.Y)
	return image.Rect(inX.From, inY.From, inX.To, inY.To), image.Rect(outX.From, outY.From, outX.To, outY.To)
}

func (p *resize) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	args := []any{job.Dst, job.Src[0]}
	for _, axis := range []*resizeAxis{p.columns, p.rows} {
		blocks, err := axis.blocks.on(ctx, job.Queue)
		if err != nil {
			return nil, err
		}
		weights, err := axis.weights.on(ctx, job.Queue)
		if err != nil {
			return nil, err
		}
		args = append(args, blocks, weights)
	}
	int4 := func(b Box) [4]int32 { return [4]int32{int32(b.Min.X), int32(b.Min.Y), int32(b.Dx()), int32(b.Dy())} }
	across, rows := arith.CeilDiv(job.Out.Dx(), p.runs*p.columns.run), 4*p.items/p.width
	tiles, slices := across*arith.CeilDiv(job.Out.Dy(), rows), job.Out.Slices.Len()
	each := launch.Each(p.items*16*p.rows.longest, 12, 1)
	second := p.samples(rows*p.runs*p.columns.run, 3*p.columns.longest+8, 4)
	each.Ops, each.Bytes = each.Ops+second.Ops, each.Bytes+second.Bytes
	args = append(args, int4(job.In), int4(job.Out), bits.TrailingZeros(uint(p.width)), p.columns.run, p.runs, across)
	return p.launch(ctx, job.Queue, "resize", groups{tiles, slices, each.Times(tiles * slices)}, args...)
}

func (p *resize) Close() {
	p.columns.close()
	p.rows.close()
}
