package pass

import (
	"context"
	_ "embed"
	"fmt"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/local"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	//go:embed ridges.cl
	ridgesSource string
	//go:embed hysteresis.cl
	hysteresisSource string

	cannyRows = adaptive.Declare(schedule.Setting{Name: "canny.rows", Help: "rows that a work-item walks down",
		Varies: "32; 64 on a CPU", Min: 1, Max: 1024})
)

// canny finds ridges with one program, and joins them with another.
type canny struct {
	*components
	ridges gridded
	window windowed
	levels local.Canny
	owned  image.Point // by a work-item of ridges
}

func init() {
	register("canny", func(w Work, c local.Canny) ([]Part, error) {
		t, in := w.Target, w.In[0]
		p := &canny{window: newWindowed(t, in, image.Pt(2, 2)), levels: c}
		p.owned = image.Pt(bySchedule(t, 8, 512), t.Settings.GetOr(cannyRows, bySchedule(t, 32, 64)))
		p.ridges.init(t, "", ridgesSource, in, w.Out, 32, launch.Int("COLUMNS", p.owned.X))
		w.In = []imageops.Shape{w.Out}
		p.components = newComponents(w, region.Components{Goal: region.Marked, Corners: true})
		p.init(t, "ridges as bits, and a union-find over the weak ones", componentsSource+"\n"+hysteresisSource)
		return []Part{{Pass: p, Scratch: p.scratch() + p.scratch()/in.Height}}, nil
	})
}

func (p *canny) Source() string { return p.ridges.Source() + "\n" + p.components.Source() }

func (p *canny) Compile(ctx context.Context) error {
	if err := p.ridges.Compile(ctx); err != nil {
		return err
	}
	return p.components.Compile(ctx)
}

func (p *canny) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.edges(ctx, job, true)
}

// edges makes the mask, or without joining the marks of the weak and the strong ridges.
func (p *canny) edges(ctx context.Context, job Job, joins bool) (*cl.Event, error) {
	width, height := job.In.Dx(), job.In.Dy()
	size := region.Size{Width: width, Height: height + 1, Slices: 1} // with an empty row first
	words, extent := wordsOf(size), extentOf(size)
	if words >= 1<<28 {
		return nil, fmt.Errorf("%w: past the limit of 2³³ pixels whose edges are joined at once; a smaller budget of device memory would cut them up", cl.ErrOutOfMemory)
	}
	s := p.begin(ctx, job)
	weak, strong, parents := s.scratch(words), s.scratch(words), s.scratch(words*mostRuns(width))
	if s.err == nil {
		inside := job.In.Intersect(image.Rectangle{Max: p.window.whole}).Sub(job.In.Min)
		grid := p.ridges.grid(arith.CeilDiv(32*arith.CeilDiv(width, 32), p.owned.X), arith.CeilDiv(height, p.owned.Y), 1, launch.Each(p.owned.X*(p.owned.Y+4), 64, 4))
		_, s.err = p.ridges.launch(ctx, job.Queue, "ridges", grid, weak, strong, job.Src[0], p.levels.Low, p.levels.High,
			[4]int32{int32(inside.Min.X), int32(inside.Min.Y), int32(inside.Max.X), int32(inside.Max.Y)}, width, height, p.owned.Y)
	}
	searching := launch.Each(8, 64, launch.Line)
	if joins {
		s.over("seed_runs", words, searching, parents, weak, strong, extent)
		s.over("unite", words, searching.Times(4), parents, weak, 1, extent)
	}
	s.over("paint_edges", words, searching, job.Dst, parents, weak, strong, arith.OneIf(joins), extent)
	return s.end()
}

// marking is a canny pass that stops at the ridges, and so reads only near each pixel.
type marking struct{ *canny }

func (p marking) Cover(want image.Rectangle) (in, out image.Rectangle) { return p.window.Cover(want) }

func (p marking) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.edges(ctx, job, false)
}

// InBands marks the ridges band by band, and then keeps the components that have a strong one.
func (p *canny) InBands(ctx context.Context, b Bands, dst *imageops.Image, src []*imageops.Image) error {
	if _, err := b.Filter(ctx, marking{p}, dst, src...); err != nil {
		return err
	}
	return p.components.InBands(ctx, b, dst, []*imageops.Image{dst})
}
