package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/objects"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// DeviceObjects is a table of objects in a device's memory.
type DeviceObjects struct {
	layout objects.Layout
	parts  []*pass.ObjectTable
}

// RunObjects is [Runner.Objects] for images on the device, where the table stays too. It is to be
// closed. As with [Runner.Run], everything must fit there. It waits for the device, to see
// whether the table was large enough.
func (r *Runner) RunObjects(ctx context.Context, q *cl.Queue, src *DeviceImage, intensities ...*DeviceImage) (*DeviceObjects, error) {
	isElsewhere := func(m *DeviceImage) bool { return m == nil || m.pix.Device() != r.dev }
	switch {
	case r.dev == nil:
		return nil, fmt.Errorf("%w: RunObjects needs a runner on a device; one on the host has Objects", cl.ErrArgument)
	case q == nil || q.Device() != r.dev || isElsewhere(src) || slices.ContainsFunc(intensities, isElsewhere):
		return nil, fmt.Errorf("%w: RunObjects needs a queue and images that are on the runner's device", cl.ErrArgument)
	}
	r, err := r.labeller()
	if err != nil {
		return nil, err
	}
	units, err := r.unitsOnDevice(ctx, q, src)
	if err != nil {
		return nil, err
	}
	var table *DeviceObjects
	err = r.withPlan(ctx, src.shape, src.opacity.Load() == opaque, r.pipeline.meaning(units, src.profile), func(p *cachedPlan) error {
		return reportingLevels(ctx, p.graph, func(ctx context.Context) (err error) {
			table, err = budget.Whole(ctx, r.dev, func(ctx context.Context) (*DeviceObjects, error) {
				return r.runObjects(ctx, q, p, src, intensities)
			})
			return err
		})
	})
	return table, err
}

func (r *Runner) runObjects(ctx context.Context, q *cl.Queue, p *cachedPlan, src *DeviceImage, intensities []*DeviceImage) (*DeviceObjects, error) {
	job := pass.Job{Queue: q, Pool: r.pool, In: pass.BoxOf(p.graph.Output), Src: []*cl.Buffer[byte]{src.pix}}
	var shapes []imageops.Shape
	for _, m := range intensities {
		job.Src, shapes = append(job.Src, m.pix), append(shapes, m.shape)
	}
	layout, err := layoutOf(p.graph.Output, shapes)
	if err != nil {
		return nil, err
	}
	if !isCopy(p.graph) {
		if job.Src[0], err = cl.Get[byte](ctx, r.pool, q, p.graph.Output.NumBytes()); err != nil {
			return nil, err
		}
		defer job.Src[0].Close()
		if _, err := p.Run(ctx, r.memory(q), job.Src[0], src.pix); err != nil {
			return nil, err
		}
	}
	table := &DeviceObjects{layout: layout}
	if err := p.meter.Measure(ctx, job, layout, func(part *pass.ObjectTable) error {
		table.parts = append(table.parts, part)
		return nil
	}); err != nil {
		_ = table.Close()
		return nil, err
	}
	return table, nil
}

// Download returns a copy of the table.
func (t *DeviceObjects) Download(ctx context.Context, q *cl.Queue) (*Objects, error) {
	if t == nil {
		return nil, fmt.Errorf("%w: the table is nil", cl.ErrArgument)
	}
	table := objects.NewTable(t.layout)
	for _, part := range t.parts {
		if err := part.Read(ctx, q, table.Add); err != nil {
			return nil, err
		}
	}
	table.Finish()
	return &Objects{table}, nil
}

// Close frees the table.
func (t *DeviceObjects) Close() error {
	if t == nil {
		return nil
	}
	for _, part := range t.parts {
		part.Close()
	}
	return nil
}
