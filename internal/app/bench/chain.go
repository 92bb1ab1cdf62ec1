package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/pipeline"
)

// checkedRows is the height of the band on which a chain is compared with the
// Go form, which would take far longer on a whole image than the timing does.
const checkedRows = 160

type chainBenchmark struct {
	Config
	Case
	in    *imageops.Image
	src   *pipeline.DeviceImage // nil on the host
	first *imageops.Image       // the first output that passed its check
	// checkPart is the check of a first output, where that of the whole would take long.
	checkPart func(ctx context.Context, runner *pipeline.Runner, out *imageops.Image) error
}

func (c Case) pipeline() (*pipeline.Pipeline, error) {
	if c.Pipeline != nil {
		return c.Pipeline, nil
	}
	return pipeline.Parse(c.Chain)
}

func (c *Config) runner(p *pipeline.Pipeline) (*pipeline.Runner, error) {
	return work.Device{CL: c.Device}.Runner(p)
}

func (c *Config) prepareChain(ctx context.Context, one Case) error {
	p, err := one.pipeline()
	if err != nil {
		return err
	}
	prepare := func(p *pipeline.Pipeline) error {
		runner, err := c.runner(p)
		if err != nil {
			return err
		}
		return errors.Join(runner.Prepare(ctx, one.Input.shape(c.Width, c.Height)), runner.Close())
	}
	if one.Kind == Fusion {
		err = prepare(p.Unfused())
	}
	return errors.Join(err, prepare(p))
}

func newChainBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	if c.onHost {
		config.Device = nil
	}
	b := &chainBenchmark{Config: config, Case: c}
	b.checkPart = b.checkBand
	if b.Pipeline, err = c.pipeline(); err != nil {
		return nil, err
	}
	if b.in, err = c.Input.load(ctx, config.Data, config.Width, config.Height); err != nil {
		return nil, err
	}
	if config.Device != nil && c.Kind != FirstRun {
		b.src, err = pipeline.Upload(ctx, config.Device.Queue(), b.in)
	}
	return b, err
}

func (b *chainBenchmark) Close() error { return b.src.Close() }

func (b *chainBenchmark) run(ctx context.Context, result *Result) error {
	result.Shape = b.in.String()
	if b.Kind == FirstRun {
		return b.firstRun(ctx, result)
	}
	pipelines := []*pipeline.Pipeline{b.Pipeline}
	if b.Kind == Fusion {
		pipelines = append(pipelines, b.Pipeline.Unfused())
	}
	var out *imageops.Image
	var calls []func() error
	for _, p := range pipelines {
		c := &contender{}
		defer c.close()
		if err := b.enter(ctx, p, c); err != nil && out != nil {
			return fmt.Errorf("with --no-fuse: %w", err)
		} else if err != nil {
			return err
		}
		if calls = append(calls, c.call); out == nil {
			out, result.Passes = c.out, c.passes
		}
	}
	times, err := timing.MeasureInTurn(ctx, b.queue(), calls...)
	if err != nil {
		return err
	}
	result.Seconds = times[0].Seconds()
	result.Rate, result.Unit = float64(b.Width)*float64(b.Height)/result.Seconds/1e6, "Mpx/s"
	result.Bytes = float64(b.in.NumBytes() + out.NumBytes())
	if b.Kind == Fusion {
		result.Baseline, result.BaselineSeconds = "no-fuse", times[1].Seconds()
	}
	if b.Results == "" || b.Kind != Chain {
		return nil
	}
	result.File = b.resultPath(b.Name + result.Tune)
	return atomicfile.Write(ctx, result.File, func(w io.Writer) error {
		_, err := w.Write(out.Pix)
		return err
	})
}

// contender is a pipeline that has run once, been checked, and is ready to be timed.
type contender struct {
	runner *pipeline.Runner
	dst    *pipeline.DeviceImage
	passes int
	out    *imageops.Image
	call   func() error
}

func (c *contender) close() { _, _ = c.dst.Close(), closeIfMade(c.runner) }

// enter makes c the contender for p.
func (b *chainBenchmark) enter(ctx context.Context, p *pipeline.Pipeline, c *contender) (err error) {
	if c.runner, err = b.runner(p); err != nil {
		return err
	}
	passes, err := c.runner.Explain(ctx, b.in.Shape)
	if err != nil {
		return err
	}
	if c.passes = len(passes); b.Device == nil {
		c.call = func() (err error) {
			c.out, err = c.runner.Apply(ctx, b.in)
			return err
		}
		return c.call()
	}
	if err := c.runOnce(ctx, b.Device.Queue(), b.src); err != nil {
		return err
	}
	return b.check(ctx, c.runner, c.out)
}

// runOnce sets call, and out to what that makes of src. It poisons dst first: even
// fresh device memory may still hold the right answer from an earlier run.
func (c *contender) runOnce(ctx context.Context, q *cl.Queue, src *pipeline.DeviceImage) error {
	shape, err := c.runner.Pipeline().Output(src.Shape())
	if err == nil && c.dst == nil {
		c.dst, err = pipeline.NewDeviceImage(ctx, q.Device(), shape)
	}
	if err != nil {
		return err
	}
	if err := c.dst.Write(ctx, q, &imageops.Image{Shape: shape, Pix: bytes.Repeat([]byte{0x5a}, shape.NumBytes())}); err != nil {
		return err
	}
	c.call = func() error {
		_, err := c.runner.Run(ctx, q, c.dst, src)
		return err
	}
	if err := c.call(); err != nil {
		return err
	}
	c.out, err = c.dst.Download(ctx, q)
	return err
}

// check compares the first run of a case with the Go form on a band of rows,
// and each later one, unfused or with other settings, with the whole of the first.
func (b *chainBenchmark) check(ctx context.Context, runner *pipeline.Runner, out *imageops.Image) (err error) {
	switch {
	case b.first != nil && agree(ctx, b.first, out):
		return nil
	case b.first != nil || b.Verify || b.Height <= checkedRows:
		// A stage such as threshold may rightly disagree by more: the Go form decides.
		err = b.Pipeline.Verify(ctx, b.in, out)
	default:
		err = b.checkPart(ctx, runner, out)
	}
	if err == nil && b.first == nil {
		b.first = out
	}
	if err == nil && !agree(ctx, b.first, out) {
		if err := b.Pipeline.Verify(ctx, b.in, b.first); err != nil {
			return fmt.Errorf("this output is right, but the one timed before it was not: %w", err)
		}
	}
	return err
}

func (b *chainBenchmark) checkBand(ctx context.Context, runner *pipeline.Runner, out *imageops.Image) error {
	band := *b.in
	band.Height = checkedRows
	band.Pix = band.Pix[:band.NumBytes()]
	if _, err := b.Pipeline.Output(band.Shape); err != nil {
		return b.Pipeline.Verify(ctx, b.in, out) // the chain holds a picture of the whole size
	}
	got, err := runner.Apply(ctx, &band)
	if err != nil {
		return err
	}
	return b.Pipeline.Verify(ctx, &band, got)
}

// agree reports whether two images of one shape are within a level of each
// other, or for floats within 1e-5 of the larger of 1 and the sample.
func agree(ctx context.Context, a, b *imageops.Image) bool {
	switch a.Depth {
	case imageops.Uint8:
		return within(ctx, a.Pix, b.Pix, 1, 0)
	case imageops.Uint16:
		return within(ctx, dtype.Cast[uint16](a.Pix), dtype.Cast[uint16](b.Pix), 1, 0)
	default:
		return within(ctx, dtype.Cast[float32](a.Pix), dtype.Cast[float32](b.Pix), 1e-5, 1e-5)
	}
}

func within[T imageops.Sample](ctx context.Context, a, b []T, absolute, relative float64) bool {
	var differ atomic.Bool
	err := parallel.For(ctx, len(a), 1<<18, func(from, to int) {
		for i := from; i < to; i++ {
			if x, y := float64(a[i]), float64(b[i]); x != y && !(math.Abs(x-y) <= max(absolute, relative*math.Abs(x))) {
				differ.Store(true)
				return
			}
		}
	})
	return err == nil && !differ.Load()
}
