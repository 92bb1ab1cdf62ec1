package pass

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed components.cl
var componentsSource string

type components struct {
	itemized
	wholeRows
	region.Components
	in imageops.Shape
}

func init() {
	register("components", func(w Work, c region.Components) ([]Part, error) {
		p := newComponents(w, c)
		return []Part{{Pass: p, Scratch: p.scratch()}}, nil
	})
}

func newComponents(w Work, c region.Components) *components {
	p := &components{wholeRows: wholeRows(w.Out.Width), Components: c, in: w.In[0]}
	p.init(w.Target, "a union-find over runs of pixels", componentsSource)
	return p
}

// mostRuns returns how many runs a word can have.
func mostRuns(width int) int { return min(16, arith.CeilDiv(width, 2)) }

func (p *components) scratch() int {
	return 4 * (2 + mostRuns(p.in.Width)) * wordsOf(sizeOf(BoxOf(p.in)))
}

func (p *components) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.find(ctx, job, p.Goal)
}

// find makes what the goal says of the components that the pass's own goal needs.
func (p *components) find(ctx context.Context, job Job, goal region.Goal) (*cl.Event, error) {
	size := sizeOf(job.In)
	words, extent := wordsOf(size), extentOf(size)
	if words >= 1<<28 {
		return nil, fmt.Errorf("%w: past the limit of 2³³ pixels that are labelled at once; a smaller budget of device memory would cut them up", cl.ErrOutOfMemory)
	}
	s := p.begin(ctx, job)
	mask, notes, parents := s.scratch(words), s.scratch(words), s.scratch(words*mostRuns(size.Width))
	totals := s.scratch(p.groupsFor(words)) // or, for a mask, whether there is any background
	if goal == region.Peaks {
		s.fill(totals, 0)
	}
	reading, searching := launch.Each(32, 4, 4), launch.Each(8, 64, launch.Line)
	s.over("pack_runs", words, reading, mask, parents, totals, job.Src[0], target.FormatNumber(p.in.Depth), p.Gap, arith.OneIf(p.Goal == region.Filled), extent)
	s.over("unite", words, searching.Times(4), parents, mask, arith.OneIf(p.Corners), extent)
	if goal != region.Numbered {
		s.over("mark_roots", words, searching, s.fill(notes, 0), parents, mask, job.Src[0], int(goal), extent)
		s.over("paint_mask", words, searching, job.Dst, parents, mask, notes, totals, int(goal), extent)
		return s.end()
	}
	pieces := bySchedule(p.target, 8, 1)
	s.over("count_roots", words, searching, notes, totals, parents, mask, extent)
	s.inGroups("sum_totals", 1, launch.Cost{}, totals, p.groupsFor(words))
	s.over("paint_labels", words*pieces, launch.Each(32/pieces, 32, 16), s.asWords(job.Dst), parents, mask, notes, totals, extent)
	return s.end()
}

// numbering is a components pass that stops at the labels, whatever its goal.
type numbering struct{ *components }

func (p numbering) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	return p.find(ctx, job, region.Numbered)
}

// InBands labels each band on the device, and then joins on the host the labels that meet at the cuts.
func (p *components) InBands(ctx context.Context, b Bands, dst *imageops.Image, src []*imageops.Image) (err error) {
	labels, size := dst, sizeOf(BoxOf(p.in))
	if p.Goal != region.Numbered {
		shape := dst.Shape
		shape.Depth = imageops.Uint32
		if labels, err = imageops.NewImage(shape); err != nil {
			return err
		}
	}
	parts, err := b.Filter(ctx, numbering{p}, labels, src[0])
	if err != nil {
		return err
	}
	var starts []int
	for _, part := range parts {
		starts = append(starts, part.Slices.From*size.Height+part.Min.Y)
	}
	if err := p.Stitch(ctx, labelsIn(labels), size, starts); err != nil || p.Goal == region.Numbered {
		return err
	}
	kept := p.Kept(labelsIn(labels), size, func(i int) bool { return src[0].Pix[i] == 0xff })
	for i, label := range labelsIn(labels) {
		dst.Pix[i] = 0xff * byte(arith.OneIf(kept[label]))
	}
	return nil
}

func (p *components) HostScratch() int {
	if p.Goal == region.Numbered {
		return 0
	}
	return 4 * p.in.NumPixels()
}
