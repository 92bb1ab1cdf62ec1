package pass

import (
	"cmp"
	"context"
	_ "embed"
	"image"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed labels.cl
var labelsSource string

func init() {
	registerPass("narrow", newNarrowing)
	registerPass("mask labels", newMasking)
	registerPass("outline", newOutline)
	register("stored labels", newStoredLabels)
}

// labelling is a pass that runs labels.cl.
type labelling struct {
	itemized
	windowed
	launch func(s *sequence, job Job)
}

func newLabelling(w Work, method string, radius int, launch func(s *sequence, job Job)) *labelling {
	w.Border = border.Clamp
	p := &labelling{windowed: newWindowed(w.Target, w.Out, image.Pt(radius, radius)).reaching(radius), launch: launch}
	p.init(w.Target, method, labelsSource)
	return p
}

func (p *labelling) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	s := p.begin(ctx, job)
	p.launch(s, job)
	return s.end()
}

var perPixel = launch.Each(1, 32, 12)

// convert copies a job's integers, and waits for the least and the greatest that are not 0.
func convert(s *sequence, job Job, to, from imageops.Depth, gap uint32) (least, greatest uint32) {
	extremes := s.fill(s.scratch(2), 0)
	s.over("convert_labels", job.In.Pixels(), perPixel, job.Dst, target.FormatNumber(to), job.Src[0], target.FormatNumber(from), gap, extremes, job.In.Pixels())
	found := s.read(extremes, 2)
	return -found[0], found[1]
}

func newNarrowing(w Work, n graph.Narrowing) Pass {
	return newLabelling(w, "a copy at another depth", 0, func(s *sequence, job Job) {
		_, greatest := convert(s, job, w.Out.Depth, imageops.Uint32, 0)
		s.err = cmp.Or(s.err, n.Refusal(greatest))
	})
}

// newMasking returns the pass that keeps the labels within a mask, whose gaps have these bits.
func newMasking(w Work, gap uint32) Pass {
	return newLabelling(w, "a copy within a mask", 0, func(s *sequence, job Job) {
		s.over("mask_labels", job.In.Pixels(), perPixel, s.asWords(job.Dst), s.asWords(job.Src[0]), job.Src[1], target.FormatNumber(w.In[1].Depth), gap, job.In.Pixels())
	})
}

func newOutline(w Work, _ struct{}) Pass {
	return newLabelling(w, "a comparison with the neighbours", 1, func(s *sequence, job Job) {
		s.over("outline", job.In.Pixels(), perPixel.Times(4), job.Dst, s.asWords(job.Src[0]), extentOf(sizeOf(job.In)))
	})
}

// storedLabels copies an image's integers, and labels it instead if it turns out to be a mask.
type storedLabels struct {
	*components
	copying *labelling
	stored  region.Stored
}

func newStoredLabels(w Work, stored region.Stored) ([]Part, error) {
	p := storedLabels{newComponents(w, region.Components{Corners: true, Gap: stored.Gap}), newLabelling(w, "", 0, nil), stored}
	return []Part{{Pass: p, Scratch: p.scratch()}}, nil
}

func (p storedLabels) Method() string { return "the stored values, or for a mask " + p.method }

func (p storedLabels) Compile(ctx context.Context) error { return p.copying.Compile(ctx) }

func (p storedLabels) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	s := p.copying.begin(ctx, job)
	isMask, err := p.stored.IsMask(convert(s, job, imageops.Uint32, p.in.Depth, p.Gap))
	if s.err = cmp.Or(s.err, err); s.err != nil || !isMask {
		return s.end()
	}
	_, _ = s.end()
	return p.components.Launch(ctx, job)
}

func (p storedLabels) InBands(ctx context.Context, b Bands, dst *imageops.Image, src []*imageops.Image) error {
	least, greatest := uint32(math.MaxUint32), uint32(0)
	survey := newLabelling(Work{Target: p.target, Out: dst.Shape}, "", 0, func(s *sequence, job Job) {
		if low, high := convert(s, job, imageops.Uint32, p.in.Depth, p.Gap); high > 0 {
			least, greatest = min(least, low), max(greatest, high)
		}
	})
	if _, err := b.Filter(ctx, survey, dst, src...); err != nil {
		return err
	}
	if isMask, err := p.stored.IsMask(least, greatest); err != nil || !isMask {
		return err
	}
	return p.components.InBands(ctx, b, dst, src)
}
