package pass

import (
	"context"
	"image"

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

// Fused returns the pass that runs a generated kernel, whose output has the given size.
func Fused(t target.Target, kernel *fuse.Kernel, shape imageops.Shape) Filter {
	return &fused{
		program:  program{target: t, method: kernel.Method(), code: kernel.Program(), items: kernel.GroupSize()},
		windowed: newWindowed(t, shape, kernel.Halo()),
		kernel:   kernel,
	}
}

func (p *fused) CoverInput(i int, in image.Rectangle) image.Rectangle { return p.kernel.Reads(i, in) }

func (p *fused) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	out := job.Out
	grid, args := p.kernel.Arguments(job.Dst, job.Src, job.Tables, fuse.Place{Part: out.Rectangle, Sources: job.Parts, Whole: p.whole, Slices: out.Slices.Len()})
	return p.launch(ctx, job.Queue, fuse.Name, groups{grid.X, grid.Y, p.kernel.Cost(out.Size()).Times(out.Slices.Len())}, args...)
}
