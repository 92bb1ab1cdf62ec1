package pass

import (
	"context"
	_ "embed"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/region"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

var (
	//go:embed distance_rows.cl
	distanceRowsSource string
	//go:embed envelope.cl
	envelopeSource string
	//go:embed envelope_gpu.cl
	envelopeGPUSource string
	//go:embed envelope_cpu.cl
	envelopeCPUSource string
)

func init() { register("distance", newDistance) }

// mostAbreast is how many lines a work-item sweeps together on a CPU: a kilobyte of each row.
const mostAbreast = 256

// newDistance returns a pass for each axis. Each needs whole lines along its own and nothing
// else, so a distance transform of any size can run in bands.
func newDistance(w Work, d region.Distance) ([]Part, error) {
	between := w.In[0].Layout()
	between.Depth, between.Channels = imageops.Uint32, 1+arith.OneIf(d.Expands)
	source := distanceRowsSource + envelopeSource + bySchedule(w.Target, envelopeGPUSource, envelopeCPUSource)
	defines := []launch.Define{launch.Bool("EXPANDS", d.Expands), launch.Int("ABREAST", mostAbreast)}

	rows := &nearestInRows{wholeRows: wholeRows(d.Width), depth: w.In[0].Depth, gap: d.Gap}
	rows.init(w.Target, "the nearest site in each row", source, defines...)
	parts := []Part{{Pass: rows, Out: between, Scratch: 3 * 4 * wordsOf(d.Size)}}
	for i, axis := range d.Axes() {
		p := &envelopes{axis: axis, isDeep: i > 0}
		p.init(w.Target, "lower envelopes of parabolas "+[]string{"down the columns", "along z"}[i], source, defines...)
		parts = append(parts, Part{Pass: p, Out: between, Scratch: 4 * p.scratchWords(d.Pixels())})
	}
	return parts, nil
}

type nearestInRows struct {
	itemized
	wholeRows
	depth imageops.Depth
	gap   uint32
}

func (p *nearestInRows) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	size, s := sizeOf(job.In), p.begin(ctx, job)
	words, extent, pieces := wordsOf(size), extentOf(size), bySchedule(p.target, 8, 1)
	sites, before, after := s.scratch(words), s.scratch(words), s.scratch(words)
	rowsEach := max(p.run*size.Rows()/words, 1)
	s.over("pack_sites", words, launch.Each(32, 4, 4), sites, job.Src[0], target.FormatNumber(p.depth), p.gap, extent)
	s.inGroups("link_sites", arith.CeilDiv(size.Rows(), rowsEach*p.items), launch.Each(words, 32, launch.Line), before, after, sites, extent, rowsEach)
	s.over("nearest_in_row", words*pieces, launch.Each(32/pieces, 32, 12), s.asWords(job.Dst), sites, before, after, job.Src[0], extent)
	return s.end()
}

type envelopes struct {
	itemized
	axis   region.Axis
	isDeep bool // the lines run along z
}

func (p *envelopes) Cover(want image.Rectangle) (in, out image.Rectangle) {
	if !p.isDeep {
		want.Min.Y, want.Max.Y = 0, p.axis.Length
	}
	return want, want
}

func (p *envelopes) CoverSlices(want Span) Span {
	if p.isDeep {
		return Span{0, p.axis.Length}
	}
	return want
}

// scratchWords returns those for so many pixels: a link for each, or a word for each segment.
func (p *envelopes) scratchWords(pixels int) int {
	return bySchedule(p.target, pixels/p.axis.Length*arith.CeilDiv(p.axis.Length, 32), pixels)
}

func (p *envelopes) Launch(ctx context.Context, job Job) (*cl.Event, error) {
	a, pixels, stride := p.axis, job.In.Pixels(), job.In.Dx()
	if p.isDeep {
		stride *= job.In.Dy()
	}
	lines, s := pixels/a.Length, p.begin(ctx, job)
	scratch, dst := s.scratch(p.scratchWords(pixels)), s.asWords(job.Dst)
	axis := []any{scratch, s.asWords(job.Src[0]), a.Length, stride, lines / stride, a.Across, a.Along, arith.OneIf(a.Squares)}
	result := append(append([]any{dst}, axis...), a.Most, a.Spacing, arith.OneIf(a.IsLast))
	each := launch.Each(1, 128, 16)
	if p.target.Kind == schedule.CPU {
		abreast := min(arith.RoundUp(arith.CeilDiv(lines, 4*p.target.Info.ComputeUnits), 16), mostAbreast)
		s.inGroups("envelopes", lines/stride*arith.CeilDiv(stride, abreast), each.Times(pixels), append(result, abreast)...)
		return s.end()
	}
	segments := arith.CeilDiv(a.Length, 32)
	s.over("own_envelopes", lines*segments, each.Times(32), axis...)
	for stretch := 32; stretch < a.Length; stretch *= 2 {
		s.over("merge_envelopes", lines*((a.Length+stretch-1)/(2*stretch)), each.Times(stretch), append(axis, stretch)...)
	}
	s.over("read_envelopes", lines*segments, each.Times(32+segments/4), result...)
	return s.end()
}
