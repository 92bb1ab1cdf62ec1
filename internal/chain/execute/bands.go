package execute

import (
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
)

// applyInBands runs each pass a band at a time, and keeps the images between
// passes in host memory. That works for every kind of pass, even one that
// needs the whole of its input first.
func (e *Executor) applyInBands(ctx context.Context, m Memory, steps []plan.Step, out, in *imageops.Image) error {
	if err := e.checkBands(m); err != nil {
		return err
	}
	images := map[*plan.Slot]*imageops.Image{e.Input: in, e.Output: out}
	measured := map[*plan.Slot][]float32{}
	for i, step := range steps {
		b := banding{Executor: e, memory: m, step: step, tables: tablesOf(step, measured)}
		var (
			src []*imageops.Image
			err error
		)
		for _, s := range step.Src {
			if s.Picture != nil {
				images[s] = s.Picture
			}
			src = append(src, images[s])
		}
		if _, makesImage := step.Pass.(pass.Filter); makesImage && step.Dst != e.Output {
			if images[step.Dst], err = imageops.NewImage(step.Dst.Shape); err != nil {
				return err
			}
		}
		switch run := step.Pass.(type) {
		case pass.Measure:
			measured[step.Dst], err = run.Measure(ctx, b.Sweep(ctx, src...))
		case pass.Global:
			err = run.InBands(ctx, b, images[step.Dst], src)
		case pass.Filter:
			_, err = b.Filter(ctx, run, images[step.Dst], src...)
		}
		if err != nil {
			return err
		}
		for _, s := range e.LastUses(i) {
			delete(images, s)
		}
	}
	return nil
}

// checkBands refuses a plan before any work, if the host cannot hold what lies between
// its passes, or the device a pass's smallest band.
func (e *Executor) checkBands(m Memory) error {
	if err := hostmem.Check(float64(e.footprint.onHost)); err != nil {
		return fmt.Errorf("the images are too large for the device, and between passes the host holds them: %w", err)
	}
	for _, step := range e.Steps {
		filter, isFilter := step.Pass.(pass.Filter)
		if _, isGlobal := step.Pass.(pass.Global); !isFilter || isGlobal {
			continue
		}
		c := banding{Executor: e, memory: m, step: step}.cutter(filter, step.Dst.Shape, step.Src[0].Shape)
		for _, s := range step.Src[1:] {
			c.src = append(c.src, s.Shape)
		}
		if middle := middleOf(pass.BoxOf(step.Dst.Shape)); !c.fits(middle) {
			return c.refusal(middle)
		}
	}
	return nil
}

// banding is one step, run in bands. It is a [pass.Bands].
type banding struct {
	*Executor
	memory Memory
	step   plan.Step
	tables []float32
}

// cutter returns what finds the parts for a filter, or if that is nil for a sweep.
func (b banding) cutter(f pass.Filter, dst imageops.Shape, src ...imageops.Shape) cutter {
	c := cutter{
		stage: b.step.Stages[len(b.step.Stages)-1], filter: f, dst: dst, src: src,
		scratch: float64(b.step.Scratch) / float64(b.step.Src[0].Shape.NumPixels()),
		room:    int(b.memory.Room), largest: b.Target.LargestBuffer(),
		cover: func(want pass.Box) (in, out pass.Box) { return want, pass.Box{} },
	}
	if f != nil {
		c.cover = func(want pass.Box) (in, out pass.Box) { return pass.Covering(f, want) }
	}
	return c
}

func (b banding) Sweep(ctx context.Context, src ...*imageops.Image) pass.Sweep {
	return func(visit func(pass.Job) error) error {
		c := b.cutter(nil, imageops.Shape{}, shapesOf(src)...)
		return c.each(ctx, pass.BoxOf(src[0].Shape), func(want pass.Box) error { return b.visitPart(ctx, c, want, src, visit) })
	}
}

func (b banding) Filter(ctx context.Context, run pass.Filter, whole *imageops.Image, src ...*imageops.Image) (parts []pass.Box, err error) {
	var spare []byte
	c := b.cutter(run, whole.Shape, shapesOf(src)...)
	err = c.each(ctx, pass.BoxOf(whole.Shape), func(want pass.Box) error {
		parts = append(parts, want)
		return b.visitPart(ctx, c, want, src, func(job pass.Job) error {
			part := stretchOf(whole, want)
			inPlace := part != nil && job.Out == want
			if size := job.Out.Pixels() * pixelBytes(whole.Shape); !inPlace {
				spare = slices.Grow(spare[:0], size)[:size]
				part = spare
			}
			err := b.fromDevice(ctx, b.memory, part, func(dst *cl.Buffer[byte]) error {
				job.Dst = dst
				_, err := run.Launch(ctx, job)
				return err
			})
			if err == nil && !inPlace {
				paste(whole, want, part, job.Out)
			}
			return err
		})
	})
	return parts, err
}

// visitPart visits the job that makes want, with its inputs on the device.
func (b banding) visitPart(ctx context.Context, c cutter, want pass.Box, src []*imageops.Image, visit func(pass.Job) error) error {
	job := pass.Job{Queue: b.memory.Queue, Pool: b.memory.Pool, Tables: b.tables}
	job.In, job.Out = c.cover(want)
	for i, img := range src {
		part := c.partOf(i, job.In)
		buffer, err := b.toDevice(ctx, b.memory, crop(img, part, b.Target.Border))
		if err != nil {
			return err
		}
		defer buffer.Close()
		job.Src, job.Parts = append(job.Src, buffer), append(job.Parts, part.Rectangle)
	}
	return visit(job)
}

func shapesOf(images []*imageops.Image) (shapes []imageops.Shape) {
	for _, img := range images {
		shapes = append(shapes, img.Shape)
	}
	return shapes
}
