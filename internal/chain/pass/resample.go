package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	//go:embed resample_gpu.cl
	resampleGPUSource string
	//go:embed resample_cpu.cl
	resampleCPUSource string
)

// resampleOutputs is the length of a work-item's block.
const resampleOutputs = target.CPULanes

type resample struct {
	gridded
	// alphaArgs say what to do about alpha. They are arguments on a CPU, where a
	// branch costs nothing and another program much, and constants on a GPU.
	alphaArgs []any
	// These are as in resampleTables.
	in, out, tallest int
	blocks           table[int32]
	weights          table[float32]
}

func init() { register("resample", newResampling) }

// newResampling returns a GPU's passes through local memory, where those serve. Otherwise it
// returns two passes, each of which filters its input's columns and writes them as rows.
// Together they filter both axes and turn the image back. Where the windows are too long
// for one launch, those two sum stretches of them, and two more add the sums.
func newResampling(w Work, r graph.Resample) ([]Part, error) {
	weighted := r.Weighted && w.In[0].HasAlpha() && !w.Opaque
	if w.Kind == schedule.GPU {
		tiled := newResize
		if r.X.Sliding && r.Y.Sliding {
			tiled = newSeparable
		}
		if parts := tiled(w, r, weighted); parts != nil {
			return parts, nil
		}
	}
	down, across := newResampleTables(r.Y), newResampleTables(r.X)
	axes := []resampleTables{down, across}
	if r.Y.IsLong() || r.X.IsLong() {
		down, addDown := down.split(r.Y)
		across, addAcross := across.split(r.X)
		axes = []resampleTables{down, across, addDown, addAcross}
	}
	parts, in := make([]Part, len(axes)), w.In[0]
	for i, tables := range axes {
		out, isLast := in, i == len(axes)-1
		if out.Width, out.Height, out.Depth = tables.out, in.Width, imageops.Float32; isLast {
			out = w.Out
		}
		parts[i] = Part{Pass: newResample(w.Target, tables, in, out, weighted && i == 0, weighted && isLast), Out: out}
		in = out
	}
	return parts, nil
}

// newResample returns one of them. It can weight colour by alpha before, and undo that after.
func newResample(t target.Target, tables resampleTables, in, out imageops.Shape, weight, unweight bool) Filter {
	p := &resample{in: tables.in, out: tables.out, tallest: tables.tallest}
	p.blocks.values, p.weights.values = tables.blocks, tables.weights
	defines := []launch.Define{launch.Int("OUTPUTS", resampleOutputs)}
	if t.Kind == schedule.CPU {
		p.alphaArgs = []any{arith.OneIf(weight), arith.OneIf(unweight)}
	} else {
		defines = append(defines, launch.Bool("WEIGHTS_COLOUR", weight), launch.Bool("UNWEIGHTS_COLOUR", unweight))
	}
	p.init(t, "columns filtered and written as rows", bySchedule(t, resampleGPUSource, resampleCPUSource), in, out, 32, defines...)
	return p
}

// Cover takes whole columns, each of which makes a whole row.
func (p *resample) Cover(want image.Rectangle) (in, out image.Rectangle) {
	return image.Rect(want.Min.Y, 0, want.Max.Y, p.in), image.Rect(0, want.Min.Y, p.out, want.Max.Y)
}

func (p *resample) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	blocks, err := p.blocks.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	weights, err := p.weights.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	width := job.In.Dx()
	each := p.samples(p.target.Lanes()*(p.tallest+resampleOutputs), 4*resampleOutputs, 4)
	r := p.grid(arith.CeilDiv(width, p.target.Lanes()), arith.CeilDiv(p.out, resampleOutputs), job.In.Slices.Len(), each)
	args := []any{job.Dst, job.Src[0], blocks, weights, width, p.in, p.out}
	return p.launch(ctx, job.Queue, "resample", r, append(args, p.alphaArgs...)...)
}

func (p *resample) Close() {
	p.blocks.close()
	p.weights.close()
}
