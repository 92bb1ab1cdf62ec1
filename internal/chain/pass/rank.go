package pass

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank/rankcl"
)

type rank struct {
	*rankcl.Kernel
	windowed
}

func init() {
	register("rank", newRank)
	register("rank along z", newRankAlongZ)
}

// newRank returns the pass that runs a rank filter on samples as they are stored.
func newRank(w Work, r graph.Rank) ([]Part, error) {
	in := w.In[0]
	kernel, err := rankcl.New(w.Target, rankcl.Filter{Window: r.Window, Border: w.Border, Depth: in.Depth, Channels: in.Channels})
	if err != nil {
		return nil, err
	}
	width, height, depth := r.Extent()
	pass := rank{kernel, newWindowed(w.Target, in, image.Pt(width/2, height/2)).reaching(depth / 2)}
	return []Part{{Pass: pass, Scratch: kernel.Scratch(in.Width, in.Height, in.Slices)}}, nil
}

// newRankAlongZ is newRank for a column that lies across the slices.
func newRankAlongZ(w Work, r graph.Rank) ([]Part, error) {
	parts, err := newRank(Work{Target: w.Target, In: []imageops.Shape{slicesAsRows(w.In[0])}}, r)
	if err != nil {
		return nil, err
	}
	parts[0].Pass = newAlongZ(w, parts[0].Pass.(Filter), r.Size/2)
	return parts, nil
}

func (p rank) Method() string { return p.Describe() }
func (p rank) Close()         {}

func (p rank) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.Kernel.Launch(ctx, job.Queue, job.Pool, job.Dst, job.Src[0], job.In.Dx(), job.In.Dy(), job.In.Slices.Len())
}
