package stack

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/chain/units"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// grain is the number of samples that are worth a goroutine.
const grain = 1 << 16

// A projector flattens unrounded pages, which come group by group, and writes a page for each group.
type projector struct {
	*plan
	out    *output
	first  *Route    // of the present group
	taken  int       // its pages so far
	totals []float64 // their sums or maxima, in levels of the output
	counts []uint32  // how many of them have data, for each sample, if any can lack it
	result imageops.Image
}

// unrounded returns the depth at which pages are filtered for a projection: float,
// unless that would round 32-bit integers that the chain only selects.
func (p *plan) unrounded() (imageops.Depth, error) {
	in := p.In.Shape()
	effect, err := p.Pipeline.Effect(InDepth(Filtered(p.In, p.Pipeline), p.whole(p.In, 0)))
	isWide := in.Depth == imageops.Int32 || in.Depth == imageops.Uint32
	differs := func(c *describe.Change) bool { return c.From.Depth != in.Depth }
	if isWide && effect.Selects && cmp.Or(p.OwnDepth, in.Depth) == in.Depth && !slices.ContainsFunc(p.changes, differs) {
		return in.Depth, err
	}
	return imageops.Float32, err
}

// white returns the level of the output that stands for 1 in an unrounded page.
func (p *projector) white(in, out imageops.Depth) float64 {
	own, as := dtype.ForImages[cmp.Or(p.OwnDepth, in)], dtype.ForImages[out]
	if own.IsCounts() || as.IsCounts() {
		return float64(own.FullScale()) // the stored values stay
	}
	return float64(as.FullScale())
}

func (p *projector) add(ctx context.Context, img *imageops.Image, route *Route) error {
	group := p.groups[p.out.pages]
	change, samples := p.changes[group[0]], img.Width*img.Height*img.Channels
	if p.taken == 0 {
		p.first, p.totals, p.counts = route, slices.Grow(p.totals[:0], samples)[:samples], nil
		if _, hasGaps := img.NoData.Value(); hasGaps {
			p.counts = make([]uint32, samples)
		}
	}
	white := p.white(change.From.Depth, change.To.Depth)
	err := parallel.For(ctx, samples, grain, func(from, to int) {
		switch img.Depth {
		case imageops.Int32:
			accumulate[int32](p, img, from, to, white)
		case imageops.Uint32:
			accumulate[uint32](p, img, from, to, white)
		default:
			accumulate[float32](p, img, from, to, white)
		}
	})
	if p.taken++; err != nil || p.taken < len(group) {
		return err
	}
	reshape(&p.result, change.To)
	if err := parallel.For(ctx, samples, grain, p.finish); err != nil {
		return err
	}
	if cmp.Or(p.OwnDepth, change.From.Depth) == imageops.Float32 && change.To.Depth != imageops.Float32 {
		if err := p.checkFlat(white); err != nil {
			return err
		}
	}
	p.taken = 0
	return p.out.add(ctx, &p.result, p.first)
}

func accumulate[T int32 | uint32 | float32](p *projector, img *imageops.Image, from, to int, white float64) {
	samples := dtype.Cast[T](img.Pix)
	mark, _ := img.NoData.Value()
	for i := from; i < to; i++ {
		v, isFirst := float64(samples[i]), p.taken == 0
		if p.counts != nil {
			if isAlpha := img.HasAlpha() && i%img.Channels == img.Channels-1; !isAlpha && (samples[i] == T(mark) || math.IsNaN(v)) {
				continue
			}
			isFirst = p.counts[i] == 0
			p.counts[i]++
		}
		switch v = level(v, white); {
		case isFirst, p.Project == Max && (v > p.totals[i] || math.IsNaN(v)): // NaN is the largest, as for dilate
			p.totals[i] = v
		case p.Project == Mean:
			p.totals[i] += v
		}
	}
}

// level returns v × white. Where v is a whole level as nearly as a float32 can
// be, it returns that level, so that the mean of stored samples is exact.
func level(v, white float64) float64 {
	exact := v * white
	if whole := math.RoundToEven(exact); white > 1 && math.Abs(exact-whole) <= whole*0x1p-23 {
		return whole
	}
	return exact
}

// value returns a sample of the result before its rounding, and whether any page had data for it.
func (p *projector) value(i int) (v float64, hasData bool) {
	count := p.taken
	if p.counts != nil {
		count = int(p.counts[i])
	}
	if p.Project == Mean {
		return p.totals[i] / float64(count), count > 0
	}
	return p.totals[i], count > 0
}

// finish rounds a range of the totals into the result, as a pipeline does: NaN gives 0, and
// halves go up in 8 and 16 bits and otherwise to even.
func (p *projector) finish(from, to int) {
	as := dtype.ForImages[p.result.Depth]
	least, most := as.Range()
	mark, marked := p.result.NoData.Value()
	for i := from; i < to; i++ {
		v, hasData := p.value(i)
		switch {
		case !hasData:
			v = mark
		case as.IsFloat():
		case math.IsNaN(v):
			v = 0
		case as.IsCounts():
			v = math.RoundToEven(min(max(v, least), most))
		default:
			v = math.Floor(min(max(v, least), most) + 0.5)
		}
		if isAlpha := p.result.HasAlpha() && i%p.result.Channels == p.result.Channels-1; marked && hasData && v == mark && !isAlpha {
			v = beside(mark, as)
		}
		codec.Store(&p.result, i, v)
	}
}

// beside returns the nearest value that does not pass for the mark of no data.
func beside(mark float64, as dtype.Type) float64 {
	if _, most := as.Range(); as.IsFloat() {
		return float64(math.Nextafter32(float32(mark), float32(most)))
	} else if mark == most {
		return mark - 1
	}
	return mark + 1
}

// checkFlat refuses floats that were counts, if rounding has left little but the output's limits.
func (p *projector) checkFlat(white float64) error {
	values := units.Survey{Low: math.Inf(1), High: math.Inf(-1)}
	if s := units.Of(&p.result); !s.IsMostlySaturated() && s.Zeros < s.Count {
		return nil
	}
	for i := range p.totals {
		if v, hasData := p.value(i); hasData && !math.IsNaN(v) {
			values.Low, values.High = min(values.Low, v/white), max(values.High, v/white)
		}
	}
	if !values.PassesOvershoot() {
		return nil
	}
	return values.Refusal(p.result.Depth)
}
