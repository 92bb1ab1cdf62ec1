package host

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/levels"
)

// Count adds to tally the colour samples that table measures, for one input.
func Count(ctx context.Context, table *graph.Node, input *imageops.Image, rule border.Rule, tally *levels.Tally) error {
	measured := table.In[0]
	p := lower(measured, input)
	if measured.HasAlpha() {
		p.outputs = p.outputs[:len(p.outputs)-1]
	}
	if err := checkMemory(p, 1, 0); err != nil {
		return err
	}
	_, byLevel := table.Kernel.(graph.Histogram)
	byLevel = byLevel || len(measured.In) == 0 && input.Depth != imageops.Float32
	m := newMachine(ctx, rule)
	return evaluate(p, m.evaluator(m.load, func(_ int, f graph.Field) error {
		for _, v := range f.Pix {
			tally.AddSample(v, byLevel)
		}
		return nil
	}))
}
