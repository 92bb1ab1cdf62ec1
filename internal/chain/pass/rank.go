package pass

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank/rankcl"
	"github.com/clkit-go/clkit/internal/chain/target"
)

type rank struct {
	*rankcl.Kernel
	windowed
}

// Rank returns the pass that runs a rank filter on samples as they are stored.
func Rank(t target.Target, r graph.Rank, shape imageops.Shape) (Filter, error) {
	kernel, err := rankcl.New(t, rankcl.Filter{
		Op: r.Op, Size: r.Size, Border: t.Border, Depth: shape.Depth, Channels: shape.Channels,
	})
	if err != nil {
		return nil, err
	}
	return rank{kernel, newWindowed(t, shape, image.Pt(r.Size/2, r.Size/2))}, nil
}

func (p rank) Method() string { return p.Describe() }
func (p rank) Close()         {}

func (p rank) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.Kernel.Launch(ctx, job.Queue, job.Pool, job.Dst, job.Src[0], job.In.Dx(), job.In.Dy())
}
