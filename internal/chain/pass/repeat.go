package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed repeat.cl
var repeatSource string

type repeat struct {
	gridded
	windowed
	run int
}

func init() { registerPass("repeat", newRepeat) }

// newRepeat returns the pass that copies a picture into every slice of a volume.
func newRepeat(w Work, _ struct{}) Pass {
	p := &repeat{windowed: newWindowed(w.Target, w.Out, image.Point{}), run: bySchedule(w.Target, 1, 4096)}
	p.init(w.Target, "a copy for each slice", repeatSource, w.In[0], w.Out, 64, launch.Int("RUN", p.run))
	return p
}

func (p *repeat) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	width, height := job.Out.Dx(), job.Out.Dy()
	r := p.grid(arith.CeilDiv(width, p.run), height, job.Out.Slices.Len(), p.samples(min(p.run, width), 8, 8))
	return p.launch(ctx, job.Queue, "repeat", r, job.Dst, job.Src[0], width, height)
}
