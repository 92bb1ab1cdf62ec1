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

//go:embed lookup.cl
var lookupSource string

type lookup struct {
	gridded
	windowed
	run int
}

func init() { registerPass("lookup", newLookup) }

// newLookup returns the pass that maps colour samples through a measured table.
func newLookup(w Work, h graph.Histogram) Pass {
	t, in, out := w.Target, w.In[0], w.Out
	p := &lookup{windowed: newWindowed(t, in, image.Point{}), run: bySchedule(t, 1, 4096)}
	p.init(t, "a table of levels", lookupSource, in, out, 64, launch.Int("RUN", p.run), launch.Bool("SIGNED_LEVELS", h.Signed))
	return p
}

func (p *lookup) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	table, err := cl.Get[float32](ctx, job.Pool, job.Queue, len(job.Tables))
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if err := table.Write(ctx, job.Queue, job.Tables); err != nil {
		return nil, err
	}
	width, height := job.In.Dx(), job.In.Dy()
	r := p.grid(arith.CeilDiv(width, p.run), height, job.In.Slices.Len(), p.samples(min(p.run, width), 32, 8))
	return p.launch(ctx, job.Queue, "lookup", r, job.Dst, job.Src[0], table, width, height)
}
