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

//go:embed overlay.cl
var overlaySource string

type overlay struct {
	gridded
	over    graph.Overlay
	copier  Filter
	picture image.Rectangle
}

func init() { registerPass("overlay", newOverlay) }

// newOverlay returns the pass that lays a small picture on a stored image.
func newOverlay(w Work, o graph.Overlay) Pass {
	top := w.In[1]
	p := &overlay{over: o, copier: newMove(w, graph.From(image.Point{})).(Filter), picture: BoxOf(top).Rectangle}
	p.init(w.Target, "a copy, and a blend where the picture lies", o.Source+"\n"+overlaySource, w.In[0], w.Out, 32,
		launch.Int("TOP_CHANNELS", top.Channels), launch.Bool("TOP_HAS_ALPHA", top.HasAlpha()), launch.Text("TOP_FORMAT", w.Format(top.Depth)))
	return p
}

func (p *overlay) Compile(ctx context.Context) error {
	if err := p.copier.Compile(ctx); err != nil {
		return err
	}
	return p.gridded.Compile(ctx)
}

func (p *overlay) Cover(want image.Rectangle) (in, out image.Rectangle) { return want, want }

func (p *overlay) CoverInput(i int, in image.Rectangle) image.Rectangle {
	if i == 0 {
		return in
	}
	return p.over.View.Reads(in, p.picture)
}

func (p *overlay) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	copied, err := p.copier.Launch(ctx, job)
	top := job.Parts[1].Sub(p.over.View.Origin)
	overlap := top.Intersect(job.Out.Rectangle)
	if err != nil || overlap.Empty() {
		return copied, err
	}
	inImage, inTop := overlap.Min.Sub(job.Out.Min), overlap.Min.Sub(top.Min)
	r := p.grid(arith.CeilDiv(overlap.Dx(), p.target.Lanes()), overlap.Dy(), job.Out.Slices.Len(), p.samples(p.target.Lanes(), 32, 12))
	return p.launch(ctx, job.Queue, "overlay", r, job.Dst, job.Src[0], job.Src[1], job.Out.Dx(), job.Out.Dy(), top.Dx(), top.Dy(),
		inImage.X, inImage.Y, inTop.X, inTop.Y, overlap.Dx(), overlap.Dy(), p.over.Opacity, p.over.Opaque)
}
