package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed gapmedian.cl
var gapMedianSource string

type gapMedian struct {
	gridded
	windowed
	gap uint32
	run int
}

func init() { registerPass("gap median", newGapMedian) }

// newGapMedian returns the pass that mends a median near cells without data. Its inputs are
// the image, its ordinary median, and a mask of the windows that hold a gap.
func newGapMedian(w Work, r graph.Rank) Pass {
	_, _, depth := r.Extent()
	p := &gapMedian{windowed: newWindowed(w.Target, w.Out, image.Pt(r.Size/2, r.Size/2)).reaching(depth / 2), gap: r.Gap, run: bySchedule(w.Target, 1, 256)}
	element := dtype.ForImages[w.In[0].Depth]
	p.init(w.Target, "radix selection beside gaps", gapMedianSource, w.In[0], w.Out, 32, launch.Int("RUN", p.run), launch.Bool("IS_CUBE", depth > 1),
		launch.Bool("IS_FLOAT", element.IsFloat()), launch.Bool("IS_SIGNED", element.Class() == dtype.Signed))
	return p
}

func (p *gapMedian) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	width, height, slices := job.In.Dx(), job.In.Dy(), job.In.Slices.Len()
	side := 2*p.halo.X + 1
	each := p.samples(min(p.run, width), 33*12*side*side*(2*p.reach+1), 16) // any pixel may be near a gap, and count its window 33 times
	return p.launch(ctx, job.Queue, "gap_median", p.grid(arith.CeilDiv(width, p.run), height, slices, each),
		job.Dst, job.Src[0], job.Src[1], job.Src[2], width, height, slices, p.halo.X, p.gap)
}
