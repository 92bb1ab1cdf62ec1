package host

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/border"
	"github.com/clkit-go/clkit/internal/graph"
	"github.com/clkit-go/clkit/internal/levels"
	"github.com/clkit-go/clkit/internal/sample"
)

// Count adds to tally the colour samples that table measures, for one input.
func Count(ctx context.Context, table *graph.Node, input *imageops.Image, rule border.Rule, tally *levels.Tally) error {
	measured := table.In[0]
	p := lower(measured, input)
	if measured.HasAlpha() {
		p.outputs = p.outputs[:len(p.outputs)-1]
	}
	if err := checkMemory(p, 1, len(input.Pix)); err != nil {
		return err
	}
	_, byLevel := table.Kernel.(graph.Histogram)
	byLevel = byLevel || len(measured.In) == 0 && input.Depth != imageops.Float32
	counts, query := [2][]int64{make([]int64, levels.Bins), make([]int64, levels.Bins)}, tally.Query()
	m := newMachine(ctx, rule)
	err := evaluate(p, m.evaluator(m.load, func(_ int, f graph.Field) error {
		for _, v := range f.Pix {
			if byLevel {
				counts[0][sample.Round16(v)]++
			} else {
				query.Count(counts, v, 1)
			}
		}
		return nil
	}))
	if byLevel {
		tally.AddLevels(counts[0])
	} else {
		tally.AddKeys(counts)
	}
	return err
}
