package execute

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/plan"
)

// applyInBands runs each pass a band at a time, and keeps the images between
// passes in host memory. That works for every kind of pass, even one that
// needs the whole of its input first.
func (e *Executor) applyInBands(ctx context.Context, m Memory, steps []plan.Step, out, in *imageops.Image) error {
	images := map[*plan.Slot]*imageops.Image{e.Input: in, e.Output: out}
	measured := map[*plan.Slot][]float32{}
	for i, step := range steps {
		b := banding{Executor: e, memory: m, step: step, tables: tablesOf(step, measured)}
		for _, s := range step.Src {
			if s.Picture != nil {
				images[s] = s.Picture
			}
			b.src = append(b.src, images[s])
		}
		var err error
		switch run := step.Pass.(type) {
		case pass.Measure:
			measured[step.Dst], err = run.Measure(ctx, func(visit func(pass.Job) error) error {
				itself := func(want image.Rectangle) (in, out image.Rectangle) { return want, image.Rectangle{} }
				return b.each(ctx, bounds(step.Src[0]), itself, func(job pass.Job, _ image.Rectangle) error { return visit(job) })
			})
		case pass.Filter:
			if step.Dst != e.Output {
				if images[step.Dst], err = imageops.NewImage(step.Dst.Shape); err != nil {
					return err
				}
			}
			err = b.filter(ctx, run, images[step.Dst])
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

// banding is one step, run in bands.
type banding struct {
	*Executor
	memory Memory
	step   plan.Step
	src    []*imageops.Image
	tables []float32
}

func (b banding) filter(ctx context.Context, run pass.Filter, whole *imageops.Image) error {
	pixel := pixelBytes(whole.Shape)
	var part []byte
	return b.each(ctx, whole.Bounds(), run.Cover, func(job pass.Job, want image.Rectangle) error {
		size := area(job.Out) * pixel
		part = slices.Grow(part[:0], size)[:size]
		err := b.fromDevice(ctx, b.memory, part, func(dst *cl.Buffer[byte]) error {
			job.Dst = dst
			_, err := run.Launch(ctx, job)
			return err
		})
		if err != nil {
			return err
		}
		for y := want.Min.Y; y < want.Max.Y; y++ {
			from := (y-job.Out.Min.Y)*job.Out.Dx() + want.Min.X - job.Out.Min.X
			copy(whole.Pix[(y*whole.Width+want.Min.X)*pixel:], part[from*pixel:][:want.Dx()*pixel])
		}
		return nil
	})
}

type coverFunc = func(want image.Rectangle) (in, out image.Rectangle)

// each halves want until a part fits on the device, and visits every part with
// its inputs there. Parts are bands of whole rows as long as that helps.
func (b banding) each(ctx context.Context, want image.Rectangle, cover coverFunc, visit func(pass.Job, image.Rectangle) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	largest, total := b.bytes(cover(want))
	if largest <= b.Target.LargestBuffer() && total <= int(b.memory.Room) {
		// The part passes through buffers of the same sizes on the host.
		if err := hostmem.Check(float64(total)); err == nil {
			return b.visitPart(ctx, want, cover, visit)
		} else if area(want) == 1 {
			return fmt.Errorf("the smallest band: %w", err)
		}
	}
	if area(want) == 1 {
		return fmt.Errorf("%w: the smallest band of %s needs %d bytes, with a buffer of %d; there is room for %d, and the device's largest buffer has %d",
			cl.ErrOutOfMemory, b.step.Stages[len(b.step.Stages)-1], total, largest, b.memory.Room, b.Target.LargestBuffer())
	}
	upper, lower, left, right := want, want, want, want
	upper.Max.Y = want.Min.Y + (want.Dy()+1)/2
	left.Max.X = want.Min.X + (want.Dx()+1)/2
	lower.Min.Y, right.Min.X = upper.Max.Y, left.Max.X
	_, byRows := b.bytes(cover(upper))
	_, byColumns := b.bytes(cover(left))
	halves := []image.Rectangle{upper, lower}
	if lower.Empty() || !right.Empty() && byRows > byColumns+byColumns/4 {
		halves = []image.Rectangle{left, right}
	}
	for _, half := range halves {
		if err := b.each(ctx, half, cover, visit); err != nil {
			return err
		}
	}
	return nil
}

// bytes returns the size of a part's largest buffer, and of all of them.
func (b banding) bytes(in, out image.Rectangle) (largest, total int) {
	sizes := []int{area(out) * pixelBytes(b.step.Dst.Shape)}
	for _, src := range b.src {
		sizes = append(sizes, area(in)*pixelBytes(src.Shape))
	}
	for _, size := range sizes {
		total += size
	}
	return slices.Max(sizes), total
}

func (b banding) visitPart(ctx context.Context, want image.Rectangle, cover coverFunc, visit func(pass.Job, image.Rectangle) error) error {
	job := pass.Job{Queue: b.memory.Queue, Pool: b.memory.Pool, Tables: b.tables}
	job.In, job.Out = cover(want)
	for _, src := range b.src {
		buffer, err := b.toDevice(ctx, b.memory, crop(src, job.In, b.Target.Border))
		if err != nil {
			return err
		}
		defer buffer.Close()
		job.Src = append(job.Src, buffer)
	}
	return visit(job, want)
}

// crop returns the samples of a part of img as the border rule extends it.
func crop(img *imageops.Image, part image.Rectangle, rule border.Rule) []byte {
	if part.In(img.Bounds()) && part.Dx() == img.Width {
		return img.Pix[part.Min.Y*img.RowBytes() : part.Max.Y*img.RowBytes()]
	}
	pixel := pixelBytes(img.Shape)
	pix := make([]byte, area(part)*pixel)
	for y := part.Min.Y; y < part.Max.Y; y++ {
		fromY := rule.Index(y, img.Height)
		if fromY < 0 {
			continue
		}
		dst, src := pix[(y-part.Min.Y)*part.Dx()*pixel:], img.Pix[fromY*img.RowBytes():]
		for x := part.Min.X; x < part.Max.X; {
			from, run := rule.Index(x, img.Width), 1
			if x >= 0 && x < img.Width {
				run = min(part.Max.X, img.Width) - x
			}
			if from >= 0 {
				copy(dst[(x-part.Min.X)*pixel:], src[from*pixel:][:run*pixel])
			}
			x += run
		}
	}
	return pix
}

func area(r image.Rectangle) int      { return r.Dx() * r.Dy() }
func pixelBytes(s imageops.Shape) int { return s.Channels * s.Depth.Size() }
