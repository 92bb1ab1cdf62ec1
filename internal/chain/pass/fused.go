package pass

import (
	"context"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/fuse"
	"github.com/clkit-go/clkit/internal/chain/target"
)

type fused struct {
	program
	windowed
	kernel *fuse.Kernel
}

// Fused returns the pass that runs a generated kernel on images of the given size.
func Fused(t target.Target, kernel *fuse.Kernel, shape imageops.Shape) Filter {
	return &fused{
		program:  program{target: t, method: kernel.Method(), code: kernel.Program(), items: kernel.GroupSize()},
		windowed: newWindowed(t, shape, kernel.Halo()),
		kernel:   kernel,
	}
}

func (p *fused) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	grid, args := p.kernel.Arguments(job.Dst, job.Src, job.Tables, fuse.Place{Part: job.In.Rectangle, Whole: p.whole, Slices: job.In.Slices.Len()})
	return p.launch(ctx, job.Queue, fuse.Name, groups{grid.X, grid.Y, p.kernel.Cost(job.In.Size()).Times(job.In.Slices.Len())}, args...)
}
