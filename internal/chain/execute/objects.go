package execute

import (
	"context"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
)

// SweepResult runs the plan on in, and visits jobs whose inputs are the result and then the other
// images, which have its size. If all fit on the device, there is one job, and the result leaves
// the device only for out, which may be nil. isCopy says that the result is in as it stands.
func (e *Executor) SweepResult(ctx context.Context, m Memory, out, in *imageops.Image, isCopy bool, others []*imageops.Image, visit func(pass.Job) error) (err error) {
	if m.Room == whole && e.hasRoomFor(in, others) {
		return e.visitResult(ctx, m, out, in, isCopy, others, visit)
	}
	if isCopy {
		out = in
	} else {
		if out == nil {
			if out, err = imageops.NewImage(e.Output.Shape); err != nil {
				return err
			}
		}
		if err := e.Apply(ctx, m, out, in); err != nil {
			return err
		}
	}
	if m.Room == whole {
		m.Room = Room(e.room() / 2)
	}
	b := banding{Executor: e, memory: m, step: plan.Step{Stages: []string{"measuring"}, Src: []*plan.Slot{e.Output}}}
	return b.Sweep(ctx, append([]*imageops.Image{out}, others...)...)(visit)
}

// hasRoomFor reports whether the input, the result and the other images fit on the device together.
func (e *Executor) hasRoomFor(in *imageops.Image, others []*imageops.Image) bool {
	total := in.NumBytes() + e.Output.Shape.NumBytes()
	for _, img := range others {
		if img.NumBytes() > e.Target.LargestBuffer() {
			return false
		}
		if !sameMemory(img, in) {
			total += img.NumBytes()
		}
	}
	return total <= e.room()
}

func sameMemory(a, b *imageops.Image) bool { return &a.Pix[0] == &b.Pix[0] && len(a.Pix) == len(b.Pix) }

func (e *Executor) visitResult(ctx context.Context, m Memory, out, in *imageops.Image, isCopy bool, others []*imageops.Image, visit func(pass.Job) error) error {
	src, err := e.toDevice(ctx, m, in.Pix)
	if err != nil {
		return err
	}
	defer src.Close()
	visitWith := func(result *cl.Buffer[byte]) error {
		job := pass.Job{Queue: m.Queue, Pool: m.Pool, In: pass.BoxOf(e.Output.Shape), Src: slices.Repeat([]*cl.Buffer[byte]{src}, 1+len(others))}
		job.Src[0] = result
		for i, img := range others {
			if sameMemory(img, in) {
				continue
			}
			if job.Src[1+i], err = e.toDevice(ctx, m, img.Pix); err != nil {
				return err
			}
			defer job.Src[1+i].Close()
		}
		return visit(job)
	}
	if isCopy {
		return visitWith(src)
	}
	runAndVisit := func(result *cl.Buffer[byte]) error {
		if _, err := e.run(ctx, m, e.Steps, result, src, ctx.Err); err != nil {
			return err
		}
		return visitWith(result)
	}
	if out != nil {
		return e.fromDevice(ctx, m, out.Pix, runAndVisit)
	}
	result, err := cl.Get[byte](ctx, m.Pool, m.Queue, e.Output.Shape.NumBytes())
	if err != nil {
		return err
	}
	defer result.Close()
	return runAndVisit(result)
}
