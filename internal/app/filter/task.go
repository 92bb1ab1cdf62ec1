package filter

import (
	"context"
	"errors"
	"io"
	"slices"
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

// A Task takes one file from its input to its output, alone or in a batch.
type Task struct {
	*engine.Engine
	job       *Job
	In, Out   string
	Extension string // stands for the output's format; empty means the input's
	Begun     time.Time

	engine.Listener
	OnPasses func([]Pass)               // for --explain
	OnSteps  func(paths []string) error // may refuse the files for --steps

	byFrame bool                                      // each page has its own levels, as in a stream
	frame   int                                       // of a stream, counted from 0
	divert  func(produce func(io.Writer) error) error // takes the output of one frame of a stream

	// These follow from the input's header.
	reader   *imageio.Reader
	volumes  []imageio.Volume // nil without --volume
	input    imageops.Shape   // what the chain gets for the first page
	format   imageio.Format
	shape    imageops.Shape // the output's
	ownDepth imageops.Depth // the chain's result's, before it is converted
	variant  engine.Variant
	route    *stack.Route // the first page's
	pipeline *pipeline.Pipeline

	// These are the results.
	levels *engine.LevelLog
	Steps  []string // the paths for --steps
	Report Report
	Passes []Pass // for --explain
}

// Run fills in the report. Its errors name the input, unless they are about the
// output or the device.
func (t *Task) Run(ctx context.Context) error {
	err := t.filter(ctx)
	t.Report.Levels = t.levels.Levels()
	t.Report.Input.Path, t.Report.Output.Path = work.Legible(t.In), work.Legible(t.Out)
	t.Report.Seconds.Total = clock.Since(t.Begun).Seconds()
	return engine.Blame(err, t.In, t.Out)
}

// filterFile has the device compile for the shape in the header while the pixels are decoded.
func (t *Task) filterFile(ctx context.Context, in *imageio.Reader) error {
	t.reader = in
	for _, warning := range in.Warnings() {
		t.warn(warning)
	}
	t.Report.Input, t.Report.LeftOut = describeFile(t.In, in.Format(), asStored(in), in.Pages()), in.Attachments()
	if err := t.fitToInput(ctx); err != nil {
		return err
	}
	if in.Pages() > 1 || stack.Apart(in, t.job.Chain) {
		return t.filterStack(ctx)
	}
	if err := t.nameSteps(); err != nil {
		return err
	}
	waitForRunner := t.Prepare(ctx, t.route.In, t.variant)
	if t.format == imageio.JPEG && t.job.Verify == nil {
		t.PrepareEncoder(ctx, t.shape)
	}
	release, err := t.Memory.Reserve(ctx, t.route.In, t.route.Out(t.shape))
	if err != nil {
		return err
	}
	defer release()
	if done, err := t.decodeOnDevice(ctx, waitForRunner); done || err != nil {
		return err
	}
	return t.Memory.Lend(ctx, t.route.Out(t.shape), func(dst *imageops.Image) error {
		// The input's memory goes back before the encoding, for another file to take.
		saved := false
		err := t.Memory.Lend(ctx, t.route.In, func(src *imageops.Image) (err error) {
			saved, err = t.filterPicture(ctx, waitForRunner, dst, src)
			return err
		})
		if saved || err != nil {
			return err
		}
		return t.saveResult(ctx, dst)
	})
}

// filterPicture decodes the picture into src. It fills dst, unless the device encodes the result.
func (t *Task) filterPicture(ctx context.Context, waitForRunner func() (*pipeline.Runner, error), dst, src *imageops.Image) (saved bool, err error) {
	if err := trace.Do(ctx, "read", func() error { return t.route.DecodeInto(ctx, src) }); err != nil {
		return false, err
	}
	t.Report.Seconds.Read = clock.Since(t.Begun).Seconds()
	runner, dev, err := t.start(ctx, waitForRunner)
	if err != nil {
		return false, err
	}
	if t.encodesOnDevice(ctx) && !t.needsHost() {
		if saved, err := t.encodeOnDevice(ctx, runner, src); saved || err != nil {
			return saved, err
		}
	}
	if err := t.compute(ctx, runner, dst, src); err != nil || t.job.Steps == "" {
		return false, err
	}
	return false, t.saveSteps(ctx, dev, src, dst)
}

// compute fills dst, and checks it if asked to.
func (t *Task) compute(ctx context.Context, runner *pipeline.Runner, dst, src *imageops.Image) error {
	filtering := clock.Now()
	apply := func() error {
		if dst.Shape == src.Shape && len(t.job.Chain.Steps()) == 0 { // the runner would go through floats
			copy(dst.Pix, src.Pix)
			return nil
		}
		return runner.ApplyInto(t.levels.For(ctx, t.frame), dst, src)
	}
	if err := trace.Do(ctx, "filter", func() error { return t.Compute(ctx, src.Shape, dst.Shape, apply) }); err != nil {
		return err
	}
	t.Report.Seconds.Filter = clock.Since(filtering).Seconds()
	t.warnOfRounding()
	t.warnOfRange(src)
	if t.job.Verify != nil {
		check := func() error {
			defer trace.Span(ctx, "verify")()
			return t.job.Verify(runner, ctx, src, dst)
		}
		if err := t.Compute(ctx, src.Shape, dst.Shape, check); err != nil {
			dev, _ := t.Device() // the runner is on it
			return dev.FailedVerify(err)
		}
		t.Report.Verified = true
	}
	return nil
}

// start waits for the device and the compiler, and explains the passes if asked to.
func (t *Task) start(ctx context.Context, waitForRunner func() (*pipeline.Runner, error)) (*pipeline.Runner, work.Device, error) {
	defer trace.Span(ctx, "wait for the device and the compiler")()
	runner, err := work.Timed(&t.Report.Seconds.Start, waitForRunner)
	if err != nil {
		return nil, work.Device{}, err
	}
	if t.job.Explain && t.Passes == nil {
		if t.Passes, err = explain(ctx, runner, t.route.Filtered(), t.job.Source); err != nil {
			return nil, work.Device{}, err
		}
		t.OnPasses(t.Passes)
	}
	dev, err := t.Device()
	return runner, dev, err
}

// stackJob says how the input goes through the pipeline and into the output.
func (t *Task) stackJob() stack.Job {
	return stack.Job{
		In: t.reader, Volumes: t.volumes, Pipeline: t.pipeline, Format: t.format, Options: t.options(t.Out), Project: t.job.Project,
		LevelsByPage: t.job.LevelsByPage || t.byFrame, Strip: t.job.Strip, Verify: t.job.Verify != nil, Warn: t.warn,
		ForPage:   func(ctx context.Context, page int) context.Context { return t.levels.For(ctx, t.frame+page) },
		Extension: t.Extension, OwnDepth: t.ownDepth, OneBit: t.isOneBit(t.ownDepth), Unpack: t.job.Depth != 0,
	}
}

// stackPages is how many pages of input and output a stack is taken to hold at a time.
const stackPages = 3

func (t *Task) filterStack(ctx context.Context) error {
	switch pages := t.reader.Pages(); {
	case t.job.Steps != "" && pages > 1:
		return work.WrongCall("--steps is for one picture, and this is a stack of %d pages", pages)
	case t.job.Steps != "":
		return work.WrongCall("--steps is for one picture, and this file's %d channels are one each", t.reader.Shape().Channels)
	}
	done := 0
	job := t.stackJob()
	job.OnPage = func() { done++; t.OnPage(done, t.reader.Pages()) }
	if err := stack.Check(job); err != nil {
		return err
	}
	held := slices.Repeat([]imageops.Shape{t.reader.Shape(), t.shape.WithSlices(1)}, stackPages)
	if t.job.Volume {
		held = append(held, t.input, t.shape) // or less, if the chain streams
	}
	if t.job.Project != stack.None {
		const totalsInFloats = 2 // they are float64
		unrounded := t.shape.WithSlices(1)
		unrounded.Depth = imageops.Float32
		held = append(held, slices.Repeat([]imageops.Shape{unrounded}, stackPages+totalsInFloats)...)
	}
	release, err := t.Memory.Reserve(ctx, held...)
	if err != nil {
		return err
	}
	defer release()
	t.Report.Seconds.Read = clock.Since(t.Begun).Seconds()
	// Nothing is compiled ahead: a projection, or levels from the whole stack, change the kernels.
	runner, dev, err := t.start(ctx, t.Runner(t.variant))
	if err != nil {
		return err
	}
	job.Runner, job.Device = runner, dev.CL
	var result stack.Result
	err = t.write(ctx, t.Out, func(w io.Writer) (err error) {
		ctx, end := trace.Nest(ctx, "filter the stack")
		defer end()
		result, err = work.Timed(&t.Report.Seconds.Filter, func() (stack.Result, error) { return stack.Process(ctx, w, job) })
		return err
	})
	if errors.As(err, new(*pipeline.MismatchError)) {
		return dev.FailedVerify(err)
	}
	if err == nil {
		t.warnOfRounding()
		t.Report.Output, t.Report.Verified = t.describeOutput(result.Written, result.Pages), t.job.Verify != nil
	}
	return err
}

// warn passes on a warning, once however often it arises.
func (t *Task) warn(message string) {
	if !slices.Contains(t.Report.Warnings, message) {
		t.Report.Warnings = append(t.Report.Warnings, message)
		t.OnWarning(message)
	}
}
