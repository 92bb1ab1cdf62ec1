package pass

import (
	"context"
	_ "embed"
	"math"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
)

//go:embed mean.cl
var meanSource string

// meanPart is how many pixels are summed as floats.
const meanPart = 512

// mean measures the mean of the finite colour samples.
type mean struct {
	itemized
	in imageops.Shape
}

func init() {
	registerPass("mean", func(w Work, _ struct{}) Pass {
		p := &mean{in: w.In[0]}
		p.init(w.Target, "sums of parts, which the host adds", meanSource, launch.Int("PART", meanPart))
		return p
	})
}

func (p *mean) Measure(ctx context.Context, sweep Sweep) ([]float32, error) {
	var sum, count float64
	err := sweep(func(job Job) error {
		parts := arith.CeilDiv(job.In.Pixels(), p.items*meanPart) * p.items
		s := p.begin(ctx, job)
		results := s.scratch(2 * parts)
		s.over("sum_parts", parts, launch.Each(meanPart*p.in.Channels, 16, 4),
			results, job.Src[0], target.FormatNumber(p.in.Depth), p.in.Channels, p.in.Channels-arith.OneIf(p.in.HasAlpha()), job.In.Pixels(), parts)
		for part := range slices.Chunk(s.read(results, 2*parts), 2) {
			sum, count = sum+float64(math.Float32frombits(part[0])), count+float64(part[1])
		}
		_, err := s.end()
		return err
	})
	return []float32{float32(sum / max(count, 1))}, err
}
