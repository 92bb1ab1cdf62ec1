package filter

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
)

// fitToInput settles what waited for the input's header: the output's format and shape.
func (t *Task) fitToInput(ctx context.Context) (err error) {
	if t.Extension == "" {
		format := batch.OutputFormat(t.reader)
		if t.Extension = format.Extension(); format == imageio.PNM && t.reader.Shape().Channels%2 == 0 {
			t.Extension = ".pam" // the one kind that holds alpha
		}
	}
	if t.format, err = imageio.ParseFormat(t.Extension); err != nil {
		return err
	}
	if err := t.job.CheckFormat(t.format); err != nil {
		return err
	}
	if t.job.Quality != 0 && t.format != imageio.JPEG && t.format != imageio.WebP || t.job.Lossless && t.format == imageio.GIF {
		t.warn(fmt.Sprintf("--quality has no effect on %v", t.format))
	}
	if t.job.Compression == imageio.Best && t.format != imageio.PNG && t.format != imageio.TIFF && t.format != imageio.WebP {
		t.warn(fmt.Sprintf("--compression has no effect on %v", t.format))
	}
	stack.WarnOfBlackObjects(t.reader, t.job.Chain, t.warn)
	if err := t.findVolumes(); err != nil {
		return err
	}
	if t.variant.Units, t.Report.Units, err = t.SettleUnits(ctx, t.reader, t.input, t.variant.Units); err != nil {
		return err
	}
	unconverted := t.job.Configure(t.job.Chain, engine.Variant{Units: t.variant.Units})
	own, err := t.resultOf(unconverted)
	if err != nil {
		return err
	}
	if t.variant.Depth, err = t.depthFor(ctx, unconverted, own, t.isOneBit(own.Depth)); err != nil {
		return err
	}
	t.ownDepth, t.pipeline = own.Depth, t.job.Configure(t.job.Chain, t.variant)
	if t.shape, err = t.resultOf(t.pipeline); err != nil {
		return err
	}
	t.shape = stack.Joined(t.shape, t.reader, t.job.Chain)
	decoded := t.reader
	if decoded.Pages() == 1 {
		decoded = decoded.Reduced(t.pipeline.Reduction(t.input))
	}
	if err := cmp.Or(t.shape.Check(), t.Memory.Check(decoded.Shape(), t.shape.WithSlices(1))); err != nil {
		return fmt.Errorf("%v → %v: %w", t.input, t.shape, err)
	}
	if t.isOneBit(t.ownDepth) && t.shape.NoData != (imageops.NoData{}) {
		t.warn("one bit has no no-data value: any cells without data are black; --depth 8 would keep them")
	}
	if t.route, err = t.stackJob().Route(decoded, t.input); err != nil {
		return err
	}
	return t.route.Check(t.shape.WithSlices(1), t.format)
}

// findVolumes settles what the chain gets for the first page.
func (t *Task) findVolumes() (err error) {
	if t.input = stack.Filtered(t.reader, t.job.Chain); !t.job.Volume {
		return nil
	}
	if t.volumes, err = t.job.Volumes(t.reader); err != nil {
		return err
	}
	first := slices.IndexFunc(t.volumes, func(v imageio.Volume) bool { return slices.Contains(v.Pages, 0) })
	t.input = stack.InDepth(t.input, t.volumes[first].Shape)
	t.Report.Spacing = cmp.Or(t.input.Spacing, 1)
	return nil
}
