package execute

import (
	"context"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/levels"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
)

// Memory is where a run finds device memory.
type Memory struct {
	Queue *cl.Queue
	Pool  *cl.Pool
	Room  Room // for Apply and Count, from Admit
	// Picture returns a second picture's copy on the device, which stays its owner's.
	Picture func(context.Context, *imageops.Image) (*cl.Buffer[byte], error)
}

// Run enqueues the passes on whole images, and returns the last one's event.
// It waits for the device only where a pass measures something.
func (e *Executor) Run(ctx context.Context, m Memory, dst, src *cl.Buffer[byte]) (last *cl.Event, err error) {
	if e.Target.Device.Budget() == 0 {
		return e.run(ctx, m, e.Steps, dst, src, ctx.Err)
	}
	err = e.reserve(ctx, &e.runNeed, e.footprint.between, func(ctx context.Context) (err error) {
		last, err = e.run(ctx, m, e.Steps, dst, src, ctx.Err)
		return err
	})
	return last, err
}

// run is Run for the given steps. It asks ready before each.
func (e *Executor) run(ctx context.Context, m Memory, steps []plan.Step, dst, src *cl.Buffer[byte], ready func() error) (last *cl.Event, err error) {
	buffers := map[*plan.Slot]*cl.Buffer[byte]{e.Input: src, e.Output: dst}
	temporary := map[*plan.Slot]*cl.Buffer[byte]{}
	defer func() {
		for _, b := range temporary {
			_ = b.Close()
		}
	}()
	measured := map[*plan.Slot][]float32{}
	for i, step := range steps {
		if err := ready(); err != nil {
			return nil, err
		}
		job := pass.Job{Queue: m.Queue, Pool: m.Pool, Tables: tablesOf(step, measured), In: pass.BoxOf(step.Src[0].Shape), Out: pass.BoxOf(step.Dst.Shape)}
		for _, s := range step.Src {
			if s.Picture != nil {
				if buffers[s], err = m.Picture(ctx, s.Picture); err != nil {
					return nil, err
				}
			}
			job.Src, job.Parts = append(job.Src, buffers[s]), append(job.Parts, pass.BoxOf(s.Shape).Rectangle)
		}
		switch run := step.Pass.(type) {
		case pass.Measure:
			measured[step.Dst], err = run.Measure(ctx, only(job))
		case pass.Filter:
			if step.Dst != e.Output {
				if buffers[step.Dst], err = cl.Get[byte](ctx, m.Pool, m.Queue, step.Dst.Shape.NumBytes()); err != nil {
					return nil, err
				}
				temporary[step.Dst] = buffers[step.Dst]
			}
			job.Dst = buffers[step.Dst]
			last, err = run.Launch(ctx, job)
		}
		if err != nil {
			return nil, err
		}
		// The pool may hand these to a later pass, which the queue runs after this one.
		for _, s := range e.LastUses(i) {
			if b := temporary[s]; b != nil {
				_ = b.Close()
				delete(temporary, s)
			}
		}
	}
	return last, nil
}

// only returns the sweep that is one job.
func only(job pass.Job) pass.Sweep {
	return func(visit func(pass.Job) error) error { return visit(job) }
}

// Apply runs the plan on images in host memory: whole or in bands, as m.Room says.
func (e *Executor) Apply(ctx context.Context, m Memory, out, in *imageops.Image) error {
	return e.apply(ctx, m, e.Steps, out, in)
}

// Count adds to tally the samples that the plan's root, a table, measures.
func (e *Executor) Count(ctx context.Context, m Memory, in *imageops.Image, tally *levels.Tally) error {
	steps := slices.Clone(e.Steps)
	last := &steps[len(steps)-1]
	last.Pass = last.Pass.(pass.Counter).Into(tally)
	return e.apply(ctx, m, steps, nil, in)
}

// apply runs the steps on in. out is nil if they end with a table.
func (e *Executor) apply(ctx context.Context, m Memory, steps []plan.Step, out, in *imageops.Image) error {
	if m.Room != whole {
		return e.applyInBands(ctx, m, steps, out, in)
	}
	src, err := e.toDevice(ctx, m, in.Pix)
	if err != nil {
		return err
	}
	defer src.Close()
	ready := ctx.Err
	if e.Target.SharesMemory() {
		// A queued pass cannot be called back, and would use the caller's memory.
		ready = func() error { return m.Queue.Finish(ctx) }
	}
	run := func(dst *cl.Buffer[byte]) error {
		_, err := e.run(ctx, m, steps, dst, src, ready)
		return err
	}
	if out == nil {
		return run(nil)
	}
	return e.fromDevice(ctx, m, out.Pix, run)
}

// toDevice returns a buffer with the bytes of pix, which must not change while it is in use.
func (e *Executor) toDevice(ctx context.Context, m Memory, pix []byte) (*cl.Buffer[byte], error) {
	if e.Target.SharesMemory() {
		return cl.BorrowInput(e.Target.Device, pix)
	}
	b, err := cl.Get[byte](ctx, m.Pool, m.Queue, len(pix))
	if err != nil {
		return nil, err
	}
	if err := b.Write(ctx, m.Queue, pix); err != nil {
		_ = b.Close()
		return nil, err
	}
	return b, nil
}

// fromDevice fills pix with what write enqueues to be written to a buffer.
func (e *Executor) fromDevice(ctx context.Context, m Memory, pix []byte, write func(dst *cl.Buffer[byte]) error) (err error) {
	var dst *cl.Buffer[byte]
	if e.Target.SharesMemory() {
		dst, err = cl.Borrow(e.Target.Device, pix)
	} else {
		dst, err = cl.Get[byte](ctx, m.Pool, m.Queue, len(pix))
	}
	if err != nil {
		return err
	}
	defer dst.Close()
	if err := write(dst); err != nil {
		return err
	}
	if e.Target.SharesMemory() {
		return dst.Sync(ctx, m.Queue)
	}
	return dst.Download(ctx, m.Queue, pix)
}
