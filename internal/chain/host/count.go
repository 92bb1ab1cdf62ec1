package host

import (
	"context"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/levels"
)

// Count adds to tally the colour samples that table measures, for one input.
func Count(ctx context.Context, table *graph.Node, input *imageops.Image, tally *levels.Tally) error {
	measured := table.In[0]
	p := lower(measured, input)
	if measured.Alpha {
		p.outputs = p.outputs[:len(p.outputs)-1]
	}
	if err := checkMemory(p, 1, 0); err != nil {
		return err
	}
	stored := dtype.Float32
	if len(measured.In) == 0 {
		stored = measured.Type
	}
	m := newMachine(ctx, table.Scope)
	return evaluate(p, m.evaluator(m.load, func(_ int, f graph.Field) error {
		return tally.Add(table.Kernel.Params, stored, f.Pix)
	}))
}
