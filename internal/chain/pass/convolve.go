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

//go:embed convolve.cl
var convolveSource string

type convolve struct {
	gridded
	windowed
	window  image.Point
	outputs int
	weights table[float32]
}

func init() { registerPass("convolve", newConvolve) }

// newConvolve returns the pass for weights that are too many to fuse.
func newConvolve(w Work, c graph.Convolution) Pass {
	t, in, out := w.Target, w.In[0], w.Out
	p := &convolve{window: image.Pt(c.Width, c.Height), outputs: bySchedule(t, 8, 4)}
	p.windowed, p.weights.values = newWindowed(t, in, p.window.Div(2)), c.Weights
	p.init(t, "a direct sum over the window", convolveSource, in, out, 32, launch.Bool("EXACT", c.Exact), launch.Int("OUTPUTS", p.outputs))
	return p
}

func (p *convolve) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	weights, err := p.weights.on(ctx, job.Queue)
	if err != nil {
		return nil, err
	}
	width, height := job.In.Dx(), job.In.Dy()
	each := p.samples(p.target.Lanes()*p.outputs, 4*len(p.weights.values), 8)
	r := p.grid(arith.CeilDiv(width, p.target.Lanes()), arith.CeilDiv(height, p.outputs), job.In.Slices.Len(), each)
	return p.launch(ctx, job.Queue, "convolve", r, job.Dst, job.Src[0], weights, p.window.X, p.window.Y, width, height)
}

func (p *convolve) Close() { p.weights.close() }
