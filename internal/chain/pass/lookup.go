package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed lookup.cl
var lookupSource string

type lookup struct {
	streamed
	windowed
	levels int
}

func init() { registerPass("lookup", newLookup) }

// newLookup returns the pass that maps colour samples through a measured table.
func newLookup(w Work, h graph.Histogram) Pass {
	t, in := w.Target, w.In[0]
	p := &lookup{windowed: newWindowed(t, in, image.Point{}), levels: graph.HistogramLevels}
	if in.Depth == imageops.Uint8 && !h.Signed {
		p.levels = 256
	}
	p.initStream(t, "a table of levels", lookupSource, in, w.Out, launch.Int("LEVELS", p.levels), launch.Bool("SIGNED_LEVELS", h.Signed))
	return p
}

func (p *lookup) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	entries := job.Tables
	if len(entries) > p.levels { // as a stack's are, whose pages may be deeper
		entries = make([]float32, p.levels)
		for level := range entries {
			entries[level] = job.Tables[level*(len(job.Tables)-1)/(p.levels-1)]
		}
	}
	table, err := cl.Get[float32](ctx, job.Pool, job.Queue, len(entries))
	if err != nil {
		return nil, err
	}
	defer table.Close()
	if err := table.Write(ctx, job.Queue, entries); err != nil {
		return nil, err
	}
	const mostAcross = 1 << 15 // PoCL would compile again for a dimension past 65535
	pixels := job.In.Pixels()
	chunks := arith.CeilDiv(pixels*p.channels, p.chunk)
	down := arith.CeilDiv(chunks, mostAcross)
	return p.launch(ctx, job.Queue, "lookup", groups{arith.CeilDiv(chunks, down), down, p.samples(pixels, 32, 8)}, job.Dst, job.Src[0], table, pixels*p.channels)
}
