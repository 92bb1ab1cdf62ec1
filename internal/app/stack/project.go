package stack

import (
	"context"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec/describe"
)

// grain is the number of samples that are worth a goroutine.
const grain = 1 << 16

// A projector flattens float pages, which come group by group, and writes a page for each group.
type projector struct {
	*plan
	out    *output
	first  *imageio.Reader // of the present group
	taken  int             // its pages so far
	totals []float64       // their sums or maxima, in levels of the output
	result imageops.Image
}

func (p *projector) add(ctx context.Context, img *imageops.Image, page *imageio.Reader) error {
	shape, samples := p.outputs[p.out.pages], dtype.Cast[float32](img.Pix)
	if p.taken == 0 {
		p.first, p.totals = page, slices.Grow(p.totals[:0], len(samples))[:len(samples)]
	}
	err := parallel.For(ctx, len(samples), grain, func(from, to int) {
		p.accumulate(p.totals[from:to], samples[from:to], describe.White(shape.Depth))
	})
	if p.taken++; err != nil || p.taken < len(p.groups[p.out.pages]) {
		return err
	}
	reshape(&p.result, shape)
	if err := parallel.For(ctx, len(samples), grain, p.finish); err != nil {
		return err
	}
	p.taken = 0
	return p.out.add(ctx, &p.result, p.first)
}

func (p *projector) accumulate(totals []float64, samples []float32, white float64) {
	switch {
	case p.taken == 0:
		for i, v := range samples {
			totals[i] = level(v, white)
		}
	case p.Project == Max:
		for i, v := range samples {
			if v := float64(v) * white; v > totals[i] || math.IsNaN(v) { // NaN is the largest, as for dilate
				totals[i] = v
			}
		}
	default:
		for i, v := range samples {
			totals[i] += level(v, white)
		}
	}
}

// level returns v × white. Where v is a whole level as nearly as a float32 can
// be, it returns that level, so that the mean of stored samples is exact.
func level(v float32, white float64) float64 {
	exact := float64(v) * white
	if whole := math.RoundToEven(exact); white > 1 && math.Abs(exact-whole) <= whole*0x1p-23 {
		return whole
	}
	return exact
}

// finish rounds a range of the totals into the result.
func (p *projector) finish(from, to int) {
	count := 1.0
	if p.Project == Mean {
		count = float64(p.taken)
	}
	totals := p.totals[from:to]
	switch p.result.Depth {
	case imageops.Uint8:
		round(p.result.Pix[from:to], totals, count)
	case imageops.Uint16:
		round(dtype.Cast[uint16](p.result.Pix)[from:to], totals, count)
	default:
		dst := dtype.Cast[float32](p.result.Pix)[from:to]
		for i, total := range totals {
			dst[i] = float32(total / count)
		}
	}
}

// round clamps and rounds as a pipeline does: halves go up, and NaN gives 0.
func round[T uint8 | uint16](dst []T, totals []float64, count float64) {
	for i, total := range totals {
		if dst[i] = 0; total > 0 {
			dst[i] = T(min(total/count, float64(^T(0))) + 0.5)
		}
	}
}
