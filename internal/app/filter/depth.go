package filter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/pipeline"
)

// CheckFormat refuses a depth or a quality that was asked for, and that the format does not have.
func (job *Job) CheckFormat(format imageio.Format) error {
	switch {
	case job.Lossless && format == imageio.JPEG:
		return work.WrongCall("JPEG cannot be lossless: choose another --quality, or save as WebP or PNG")
	case job.OneBit && (format == imageio.JPEG || format == imageio.WebP || format == imageio.PFM):
		return work.WrongCall("%v cannot hold 1-bit samples: choose another --depth, or save as PNG or TIFF", format)
	case job.Depth != 0 && !format.Keeps(job.Depth):
		return work.WrongCall("%v cannot hold %v samples: choose another --depth, or save as TIFF", format, job.Depth)
	}
	return nil
}

// resultOf returns the shape that p makes of the input. A level that would leave it blank is a wrong call.
func (t *Task) resultOf(p *pipeline.Pipeline) (imageops.Shape, error) {
	shape, err := p.Output(t.input)
	if errors.Is(err, imageops.ErrRange) {
		err = work.WrongCall("%w", err)
	}
	return shape, err
}

// isOneBit reports whether a result of this depth is parted into black and white after the chain.
func (t *Task) isOneBit(own imageops.Depth) bool {
	return t.job.OneBit || t.job.Depth == 0 && strings.EqualFold(t.Extension, ".pbm") && dtype.ForImages[own].IsCounts()
}

// depthFor returns the depth to which the pipeline is to bring a result, or 0 if it stays at
// its own. The pipeline rounds straight to it: an encoder would round a second time.
func (t *Task) depthFor(ctx context.Context, p *pipeline.Pipeline, result imageops.Shape, oneBit bool) (imageops.Depth, error) {
	own := result.Depth
	from, asked := dtype.ForImages[own], dtype.ForImages[t.job.Depth]
	switch {
	case result.Labels && t.job.Project == stack.Mean:
		return 0, work.WrongCall("--project mean would blend labels: use --project max")
	case result.Labels && !oneBit:
		return t.job.Depth, codec.CheckLabels(t.format.String()) // only the result tells which depth holds them
	case t.job.Depth != 0 && t.job.Project != stack.None && from != asked && !from.IsFloat() && !asked.IsFloat() && (from.IsCounts() || asked.IsCounts()):
		// A projection's pages are not rounded, so the pipeline cannot tell whether they fit.
		survey, err := t.Survey(ctx, t.reader)
		if err == nil && !survey.Fits(t.job.Depth) {
			err = survey.Refusal(t.job.Depth)
		}
		return t.job.Depth, err
	case t.job.Depth == 0 && t.format == imageio.NPY && own == imageops.Int16 && t.reader.Shape().NoData != (imageops.NoData{}):
		return imageops.Float32, nil // it holds every int16, and NaN for the cells without data
	case t.job.Depth == 0 && t.paints(p):
		return 0, nil
	case t.job.Depth != 0 || oneBit || t.format.Keeps(own):
		return t.job.Depth, nil
	case from.IsCounts():
		return t.smallestDepth(ctx, p)
	}
	choices := []imageops.Depth{imageops.Float32, imageops.Uint16, imageops.Uint8}
	return choices[slices.IndexFunc(choices, t.format.Keeps)], nil
}

// paints reports whether p's result is grey, and is written in the colours of ImageJ's table.
func (t *Task) paints(p *pipeline.Pipeline) bool {
	result, err := t.resultOf(p)
	merged := t.job.Project != stack.None && stack.MergesChannels(t.reader)
	return err == nil && result.Channels == 1 && !merged && stack.Paints(t.reader, p, t.format)
}

// smallestDepth goes by the input's range, so that a filter's overshoot saturates.
func (t *Task) smallestDepth(ctx context.Context, p *pipeline.Pipeline) (imageops.Depth, error) {
	effect, err := p.Effect(t.input)
	if err != nil {
		return 0, err
	}
	survey, err := t.Survey(ctx, t.reader)
	if err != nil {
		return 0, err
	}
	depth, err := survey.Smallest(func(depth imageops.Depth) bool {
		// The values of second pictures are for the pipeline to check, so they get all the room there is.
		return t.format.Keeps(depth) && (depth != imageops.Uint8 || !effect.Pictures || !t.format.Keeps(imageops.Uint16))
	})
	if err != nil {
		return 0, fmt.Errorf("as %v: %w", t.format, err)
	}
	return depth, nil
}

// warnOfRounding is for a result that the format, and not --depth, has made coarser.
func (t *Task) warnOfRounding() {
	own, kept := t.ownDepth, t.shape.Depth
	if t.job.Depth != 0 || dtype.ForImages[own].IsCounts() || kept.Size() >= own.Size() {
		return
	}
	loss := "rounded"
	if own == imageops.Float32 {
		loss = "clamped to 0…1 and rounded"
	}
	t.warn(fmt.Sprintf("%v cannot hold %v samples, so they are %s to %v; TIFF would keep them", t.format, own, loss, kept))
}

// warnOfRange tells of highlights that --depth 8 or 16 cuts off, when no stage brings them into 0…1.
func (t *Task) warnOfRange(src *imageops.Image) {
	samples, err := imageops.Samples[float32](src)
	if err != nil || t.job.Depth != imageops.Uint8 && t.job.Depth != imageops.Uint16 || stack.RemapsLevels(t.pipeline) {
		return
	}
	mark, marked := src.NoData.Value()
	if i := slices.IndexFunc(samples, func(v float32) bool { return (v < -1 || v > 2) && (!marked || v != float32(mark)) }); i >= 0 {
		t.warn(fmt.Sprintf("samples such as %g are clamped to 0…1 for %v output; normalize or gain would bring them into range", samples[i], t.job.Depth))
	}
}
