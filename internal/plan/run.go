package plan

import (
	"context"
	"image"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/pass"
)

// Memory is where a run finds device memory.
type Memory struct {
	Queue *cl.Queue
	Pool  *cl.Pool
	// Picture returns a second picture's copy on the device, which stays its owner's.
	Picture func(context.Context, *imageops.Image) (*cl.Buffer[byte], error)
}

// Run enqueues the passes on whole images, and returns the last one's event.
// It waits for the device only where a pass measures something.
func (p *Plan) Run(ctx context.Context, m Memory, dst, src *cl.Buffer[byte]) (last *cl.Event, err error) {
	buffers := map[*slot]*cl.Buffer[byte]{p.input: src, p.output: dst}
	temporary := map[*slot]*cl.Buffer[byte]{}
	defer func() {
		for _, b := range temporary {
			_ = b.Close()
		}
	}()
	measured := map[*slot][]float32{}
	for i, step := range p.Steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		job := pass.Job{Queue: m.Queue, Pool: m.Pool, Tables: tablesOf(step, measured), In: bounds(step.src[0]), Out: bounds(step.dst)}
		for _, s := range step.src {
			if s.picture != nil {
				if buffers[s], err = m.Picture(ctx, s.picture); err != nil {
					return nil, err
				}
			}
			job.Src = append(job.Src, buffers[s])
		}
		switch run := step.Pass.(type) {
		case pass.Measure:
			measured[step.dst], err = run.Measure(ctx, only(job))
		case pass.Filter:
			if step.dst != p.output {
				if buffers[step.dst], err = cl.Get[byte](ctx, m.Pool, m.Queue, step.dst.shape.Bytes()); err != nil {
					return nil, err
				}
				temporary[step.dst] = buffers[step.dst]
			}
			job.Dst = buffers[step.dst]
			last, err = run.Launch(ctx, job)
		}
		if err != nil {
			return nil, err
		}
		// The pool may hand these to a later pass, which the queue runs after this one.
		for _, s := range p.lastUses(i) {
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

func bounds(s *slot) image.Rectangle { return image.Rect(0, 0, s.shape.Width, s.shape.Height) }

// Apply runs the plan on an image in host memory: whole if the device has the
// room, and in bands otherwise.
func (p *Plan) Apply(ctx context.Context, m Memory, in *imageops.Image) (*imageops.Image, error) {
	if err := p.Compile(ctx); err != nil {
		return nil, err
	}
	if p.Banded() {
		return p.applyInBands(ctx, m, in)
	}
	out, err := imageops.NewImage(p.Output())
	if err != nil {
		return nil, err
	}
	src, err := p.toDevice(ctx, m, in.Pix)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	return out, p.fromDevice(ctx, m, out.Pix, func(dst *cl.Buffer[byte]) error {
		_, err := p.Run(ctx, m, dst, src)
		return err
	})
}

// sharesMemory reports whether kernels can work on Go's memory in place.
func (p *Plan) sharesMemory() bool {
	return p.target.Info.Kind == cl.CPU && p.target.Info.UnifiedMemory
}

// toDevice returns a buffer with the bytes of pix, which must not change while it is in use.
func (p *Plan) toDevice(ctx context.Context, m Memory, pix []byte) (*cl.Buffer[byte], error) {
	if p.sharesMemory() {
		return cl.Borrow(p.target.Device, pix)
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
func (p *Plan) fromDevice(ctx context.Context, m Memory, pix []byte, write func(dst *cl.Buffer[byte]) error) (err error) {
	var dst *cl.Buffer[byte]
	if p.sharesMemory() {
		dst, err = cl.Borrow(p.target.Device, pix)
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
	if p.sharesMemory() {
		return dst.Sync(ctx, m.Queue)
	}
	return dst.Download(ctx, m.Queue, pix)
}
