package filter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// options returns how to encode the file at path, but for the metadata and the warnings.
func (t *Task) options(path string) []imageio.WriteOption {
	options := []imageio.WriteOption{imageio.WithExtension(t.Extension), imageio.WithCompression(t.job.Compression)}
	if t.job.Quality != 0 {
		options = append(options, imageio.WithQuality(t.job.Quality))
	} else if t.job.Lossless || t.reader.IsLosslessWebP() {
		options = append(options, imageio.WithLossless())
	}
	if t.keepsPrivate(path) {
		options = append(options, imageio.WithPrivate())
	}
	return options
}

func (t *Task) optionsWith(path string, metadata imageio.Metadata) []imageio.WriteOption {
	return append(t.options(path), imageio.WithWarnings(t.warn), imageio.WithMetadata(metadata))
}

// metadata returns what of the input's goes with the result of p.
func (t *Task) metadata(p *pipeline.Pipeline, format imageio.Format) (imageio.Metadata, error) {
	if t.job.Strip {
		return stack.Strip(t.reader, p, format, t.warn)
	}
	return stack.Carry(t.reader, p, format, t.warn)
}

// saveResult writes the task's output.
func (t *Task) saveResult(ctx context.Context, result *imageops.Image) error {
	writing := clock.Now()
	written, err := t.save(ctx, t.Out, t.format, result, t.pipeline, t.route)
	if err == nil {
		t.noteOutput(written, writing)
	}
	return err
}

func (t *Task) noteOutput(written stack.Written, begun time.Time) {
	t.Report.Seconds.Write, t.Report.Output = clock.Since(begun).Seconds(), t.describeOutput(written, 1)
}

// save writes a result, which p made of the input, to path.
func (t *Task) save(ctx context.Context, path string, format imageio.Format, result *imageops.Image, p *pipeline.Pipeline, route *stack.Route) (written stack.Written, err error) {
	defer trace.Span(ctx, "write")()
	metadata, err := t.metadata(p, format)
	if err != nil {
		return written, err
	}
	img, written, err := route.Finish(result, format, &metadata)
	if err != nil {
		return written, err
	}
	options := t.optionsWith(path, metadata)
	return written, t.write(ctx, path, func(w io.Writer) error { return imageio.Encode(ctx, w, img, format, options...) })
}

// write gives path all that produce writes, or nothing.
func (t *Task) write(ctx context.Context, path string, produce func(io.Writer) error) error {
	if t.divert != nil {
		return t.divert(produce)
	}
	if path == work.StandardStream && t.reader.Pages() > 1 {
		return work.Spool(ctx, t.job.Stdout, produce)
	}
	if err := t.makeFolder(path); err != nil {
		return err
	}
	return work.WriteWhole(ctx, t.job.Stdout, path, produce)
}

func (t *Task) makeFolder(path string) error {
	if folder, _ := filepath.Split(path); t.job.MakeFolders {
		return os.MkdirAll(folder, 0o777)
	}
	return nil
}

// nameSteps gives each step a file that the command has no other use for.
func (t *Task) nameSteps() error {
	if t.job.Steps == "" {
		return nil
	}
	for i, step := range t.job.Chain.Steps() {
		t.Steps = append(t.Steps, filepath.Join(t.job.Steps, fmt.Sprintf("%02d-%s%s", i+1, step.Stage, t.Extension)))
	}
	return t.OnSteps(t.Steps)
}

// saveSteps saves the picture after each stage. Each is the chain up to there
// run on the input, so none suffers from the rounding of an earlier one.
func (t *Task) saveSteps(ctx context.Context, dev work.Device, in, out *imageops.Image) error {
	// A result that is refused leaves no steps.
	if _, _, err := t.route.Finish(out, t.format, new(imageio.Metadata)); err != nil {
		return err
	}
	if err := os.MkdirAll(t.job.Steps, 0o777); err != nil {
		return err
	}
	steps := t.job.Chain.Steps()
	for i, step := range steps {
		var err error
		if i == len(steps)-1 {
			_, err = t.save(ctx, t.Steps[i], t.format, out, t.pipeline, t.route)
		} else {
			err = t.saveStep(ctx, dev, in, step.Pipeline, &t.Steps[i])
		}
		if err != nil {
			return fmt.Errorf("--steps: after %s: %w", step.Stage, err)
		}
	}
	return nil
}

// saveStep saves what a part of the chain makes. Values that the output's format or
// depth would flatten go into a TIFF file as they are, and path is changed to it.
func (t *Task) saveStep(ctx context.Context, dev work.Device, in *imageops.Image, part *pipeline.Pipeline, path *string) error {
	unconverted := t.job.Configure(part, engine.Variant{Units: t.variant.Units})
	own, err := unconverted.Output(t.reader.Shape())
	if err != nil {
		return err
	}
	var img *imageops.Image
	p, format := unconverted, t.format
	depth, err := t.depthFor(ctx, unconverted, own, false)
	if err == nil {
		p = t.job.Configure(part, engine.Variant{Depth: depth, Units: t.variant.Units})
		img, err = apply(ctx, dev, p, in)
	}
	if err == nil {
		_, _, err = t.route.InGrey().Finish(img, format, new(imageio.Metadata))
	}
	if errors.Is(err, imageops.ErrRange) {
		p, format, *path = unconverted, imageio.TIFF, strings.TrimSuffix(*path, t.Extension)+imageio.TIFF.Extension()
		if err = t.OnSteps([]string{*path}); err == nil {
			img, err = apply(ctx, dev, p, in)
		}
	}
	if err == nil {
		_, err = t.save(ctx, *path, format, img, p, t.route.InGrey())
	}
	return err
}

func apply(ctx context.Context, dev work.Device, p *pipeline.Pipeline, in *imageops.Image) (*imageops.Image, error) {
	runner, err := dev.Runner(p)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return runner.Apply(ctx, in)
}
