package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed pick.cl
var pickSource string

type pick struct {
	gridded
	columns, rows table[int32]
	run           int
}

func init() { registerPass("pick", newPick) }

func newPick(w Work, from graph.Pick) Pass {
	p := &pick{run: bySchedule(w.Target, 1, 4096)}
	for x := range w.Out.Width {
		p.columns.values = append(p.columns.values, int32(from.X(x)))
	}
	for y := range w.Out.Height {
		p.rows.values = append(p.rows.values, int32(from.Y(y)))
	}
	p.init(w.Target, "a copy of the nearest pixel", pickSource, w.In[0], w.Out, 64, launch.Int("RUN", p.run))
	return p
}

func (p *pick) Cover(want image.Rectangle) (in, out image.Rectangle) {
	columns, rows := p.columns.values, p.rows.values
	return image.Rect(int(columns[want.Min.X]), int(rows[want.Min.Y]), int(columns[want.Max.X-1])+1, int(rows[want.Max.Y-1])+1), want
}

func (p *pick) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	columns, err := p.columns.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	rows, err := p.rows.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	in, out := job.In, job.Out
	return p.launch(ctx, job.Queue, "pick", p.grid(arith.CeilDiv(out.Dx(), p.run), out.Dy(), out.Slices.Len(), p.samples(min(p.run, out.Dx()), 16, launch.Line)),
		job.Dst, job.Src[0], columns, rows, out.Dx(), out.Dy(), out.Min.X, out.Min.Y, in.Dx(), in.Dy(), in.Min.X, in.Min.Y)
}

func (p *pick) Close() {
	p.columns.close()
	p.rows.close()
}
