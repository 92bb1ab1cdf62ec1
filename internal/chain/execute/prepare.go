package execute

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
	"github.com/clkit-go/clkit/internal/opencl/budget"
)

// Prepare compiles the passes and runs each on a pixel of zeros, because PoCL
// leaves most of its compiling to a kernel's first launch.
func (e *Executor) Prepare(ctx context.Context, m Memory) error {
	if err := e.Compile(ctx); err != nil {
		return err
	}
	measured := map[*plan.Slot][]float32{}
	for _, step := range e.Steps {
		err := new(budget.Need).Run(ctx, e.Target.Device, 0, func(ctx context.Context) error {
			return rehearse(ctx, m, step, measured)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func rehearse(ctx context.Context, m Memory, step plan.Step, measured map[*plan.Slot][]float32) error {
	pixel := pass.Box{Rectangle: image.Rect(0, 0, 1, 1), Slices: pass.Span{To: 1}}
	job := pass.Job{Queue: m.Queue, Pool: m.Pool, Tables: tablesOf(step, measured), In: pixel, Out: pixel}
	filter, isFilter := step.Pass.(pass.Filter)
	if isFilter {
		job.In, job.Out = pass.Covering(filter, pixel)
	}
	for i, s := range step.Src {
		part := pass.PartOf(filter, i, job.In)
		src, err := cl.Get[byte](ctx, m.Pool, m.Queue, part.Pixels()*pixelBytes(s.Shape))
		if err != nil {
			return err
		}
		defer src.Close()
		if _, err := src.Fill(m.Queue, 0); err != nil {
			return err
		}
		job.Src, job.Parts = append(job.Src, src), append(job.Parts, part.Rectangle)
	}
	var err error
	if measure, isMeasure := step.Pass.(pass.Measure); isMeasure {
		measured[step.Dst], err = measure.Measure(ctx, only(job))
		return err
	}
	if job.Dst, err = cl.Get[byte](ctx, m.Pool, m.Queue, job.Out.Pixels()*pixelBytes(step.Dst.Shape)); err != nil {
		return err
	}
	defer job.Dst.Close()
	done, err := filter.Launch(ctx, job)
	if err != nil {
		return err
	}
	return done.Wait(ctx)
}
