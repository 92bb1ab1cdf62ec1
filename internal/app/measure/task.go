package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/pipeline"
)

// A task measures one file.
type task struct {
	*engine.Engine
	engine.Listener
	job   *Job
	paths Paths

	// These follow from the headers.
	file               *imageio.Reader
	views              []*view
	frameCount, places int         // the file's frames, and the slices of them all
	objects            *objectFile // nil if the chain finds them
	variant            engine.Variant

	// These are the results.
	rows   *rows
	levels engine.LevelLog
	report Report
}

// Run measures one file, whose rows get this place among the table's files if all goes well.
// Its errors name the input, unless they are about an output or the device.
func (job *Job) Run(ctx context.Context, e *engine.Engine, paths Paths, listener engine.Listener, table *Table, place int) (Report, error) {
	t := &task{Engine: e, Listener: listener, job: job, paths: paths, rows: table.newRows(paths.In)}
	t.report.Path = work.Legible(paths.In)
	if err := t.run(ctx); err != nil {
		return Report{Path: t.report.Path, Warnings: t.report.Warnings}, engine.Blame(err, paths.In, paths.Labels.Out, paths.Overlay.Out)
	}
	if err := errors.Join(paths.Labels.Record(), paths.Overlay.Record()); err != nil {
		t.warn("a second run will take its outputs for originals: " + err.Error())
	}
	table.files[place] = t.rows
	t.report.Images, t.report.Levels = len(t.views), t.levels.Levels()
	t.report.Labels, t.report.Overlay = work.Legible(paths.Labels.Out), work.Legible(paths.Overlay.Out)
	return t.report, nil
}

func (t *task) open(ctx context.Context, path string) (*imageio.Reader, io.Closer, error) {
	in, err := engine.OpenInput(ctx, path, t.job.Stdin)
	if err != nil {
		return nil, nil, err
	}
	file, err := imageio.NewReader(in.Reader, t.job.Reading...)
	if err != nil {
		return nil, nil, errors.Join(engine.AdviseOnLimit(err), in.Close())
	}
	return file, in, nil
}

func (t *task) run(ctx context.Context) error {
	file, in, err := t.open(ctx, t.paths.In)
	if err != nil {
		return err
	}
	defer in.Close()
	t.file = file
	if err := t.findViews(); err != nil {
		return err
	}
	if path := t.paths.Objects; path != "" {
		objects, in, err := t.open(ctx, path)
		if err != nil {
			return fmt.Errorf("--objects: %w", work.Naming(path, err))
		}
		defer in.Close()
		t.objects = &objectFile{Reader: objects, path: path}
		if err := t.matchObjects(ctx, t.objects); err != nil {
			return err
		}
	} else if err := t.fitChain(ctx); err != nil {
		return err
	}
	if first := t.views[0].input(); first.IsVolume() {
		t.report.Spacing = cmp.Or(first.Spacing, 1)
	}
	return t.withLabels(ctx, func(labels sink) error {
		return t.withOverlay(ctx, func(overlay sink) error { return t.measureViews(ctx, labels, overlay) })
	})
}

// fitChain refuses, before any work, a chain that cannot take the views or that moves their pixels.
func (t *task) fitChain(ctx context.Context) (err error) {
	if t.variant.Units, t.report.Units, err = t.SettleUnits(ctx, t.file, t.views[0].input(), 0); err != nil {
		return err
	}
	stack.WarnOfBlackObjects(t.file, t.job.Chain, t.warn)
	p := t.job.Configure(t.job.Chain, t.variant)
	for i, v := range t.views {
		in := v.input()
		if i > 0 && in == t.views[i-1].input() {
			continue
		}
		out, err := p.Output(in)
		if errors.Is(err, imageops.ErrRange) {
			return work.WrongCall("%w", err)
		} else if err != nil {
			return err
		}
		if g, _ := p.Geometry(in); out.Width != in.Width || out.Height != in.Height || g != (pipeline.Geometry{StepX: [2]float64{1, 0}, StepY: [2]float64{0, 1}}) {
			return work.WrongCall("%w: the chain moves the pixels (%v → %v), so the objects would not lie on the input that is measured; "+
				"resize or turn the input first, with clkit filter", imageops.ErrShape, in, out)
		}
	}
	return nil
}

// warn passes on a warning, once however often it arises.
func (t *task) warn(message string) {
	if !slices.Contains(t.report.Warnings, message) {
		t.report.Warnings = append(t.report.Warnings, message)
		t.OnWarning(message)
	}
}
