package pass

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank/rankcl"
)

type rank struct {
	*rankcl.Kernel
	windowed
}

func init() { register("rank", newRank) }

// newRank returns the pass that runs a rank filter on samples as they are stored.
func newRank(w Work, r graph.Rank) ([]Part, error) {
	in := w.In[0]
	kernel, err := rankcl.New(w.Target, rankcl.Filter{Op: r.Op, Size: r.Size, Border: w.Border, Depth: in.Depth, Channels: in.Channels})
	if err != nil {
		return nil, err
	}
	pass := rank{kernel, newWindowed(w.Target, in, image.Pt(r.Size/2, r.Size/2))}
	return []Part{{Pass: pass, Scratch: kernel.Scratch(in.Width, in.Height)}}, nil
}

func (p rank) Method() string { return p.Describe() }
func (p rank) Close()         {}

func (p rank) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.Kernel.Launch(ctx, job.Queue, job.Pool, job.Dst, job.Src[0], job.In.Dx(), job.In.Dy())
}
