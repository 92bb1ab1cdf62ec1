package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/pipeline"
)

// timedOnce is the time of a call past which it is not repeated. bench/analysis_peer.py has the same.
const timedOnce = 2 * time.Second

type analysisBenchmark struct {
	Config
	Case
	in, intensity     *imageops.Image       // intensity is nil unless objects are measured, and may be in
	src, srcIntensity *pipeline.DeviceImage // nil on the host, and under a budget
}

func newAnalysisBenchmark(ctx context.Context, config Config, c Case) (_ benchmark, err error) {
	b := &analysisBenchmark{Config: config, Case: c}
	if c.Chain == "" {
		b.Pipeline, err = pipeline.New()
	} else {
		b.Pipeline, err = c.pipeline()
	}
	if err != nil {
		return nil, err
	}
	if b.in, err = config.analysisInput(ctx, c); err != nil {
		return nil, err
	}
	if depth := c.analysis.intensity; depth == b.in.Depth {
		b.intensity = b.in
	} else if depth != 0 {
		shape := b.in.Shape
		shape.Depth, shape.Labels = depth, false
		if b.intensity, err = noise(ctx, shape); err != nil {
			return nil, err
		}
	}
	if config.Device == nil || c.analysis.budgets > 0 {
		return b, nil
	}
	if b.src, err = pipeline.Upload(ctx, b.queue(), b.in); err == nil && b.intensity != nil {
		b.srcIntensity, err = pipeline.Upload(ctx, b.queue(), b.intensity)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *analysisBenchmark) Close() error { return errors.Join(b.src.Close(), b.srcIntensity.Close()) }

// An outcome is an image or a table, and the call that makes it again.
type outcome struct {
	image *imageops.Image
	table *pipeline.Objects
	call  func() error
}

func (b *analysisBenchmark) run(ctx context.Context, result *Result) (err error) {
	c := &contender{}
	defer c.close()
	if c.runner, err = b.runner(b.Pipeline); err != nil {
		return err
	}
	got, err := b.firstOutcome(ctx, c)
	if err != nil {
		return err
	}
	if err := b.check(ctx, c.runner, got); err != nil {
		return fmt.Errorf("wrong result: %w", err)
	}
	if b.Device != nil && b.analysis.budgets > 0 {
		err = b.timeInBudget(ctx, got, result)
	} else {
		result.Seconds, err = timeCall(ctx, b.queue(), got.call)
	}
	if err != nil {
		return err
	}
	b.seconds[b.Name+result.Tune] = result.Seconds
	result.Shape, result.Bytes = b.in.String(), float64(b.in.NumBytes())
	result.Rate, result.Unit = float64(b.in.NumPixels())/result.Seconds/1e6, "Mpx/s"
	if got.table == nil {
		result.Bytes += float64(got.image.NumBytes())
	} else if b.intensity != b.in {
		result.Bytes += float64(b.intensity.NumBytes())
	}
	if err := b.setBaseline(ctx, result); err != nil || b.Results == "" {
		return err
	}
	return b.save(ctx, got, result)
}

func timeCall(ctx context.Context, q *cl.Queue, call func() error) (float64, error) {
	t, err := timing.Batch(ctx, q, 1, call)
	if err == nil && t < timedOnce {
		t, err = timing.Measure(ctx, q, call)
	}
	return t.Seconds(), err
}

// firstOutcome runs the case once, on the device's copy of the data if it has one.
func (b *analysisBenchmark) firstOutcome(ctx context.Context, c *contender) (*outcome, error) {
	switch q := b.queue(); {
	case b.src == nil:
		return b.fromHostMemory(ctx, c.runner)
	case b.intensity == nil:
		err := c.runOnce(ctx, q, b.src)
		return &outcome{image: c.out, call: c.call}, err
	default:
		table, err := c.runner.RunObjects(ctx, q, b.src, b.srcIntensity)
		if err != nil {
			return nil, err
		}
		defer table.Close()
		got := &outcome{call: func() error {
			table, err := c.runner.RunObjects(ctx, q, b.src, b.srcIntensity)
			if err != nil {
				return err
			}
			defer table.Close()
			if b.Chain != "" { // a whole job ends with its table on the host
				_, err = table.Download(ctx, q)
			}
			return err
		}}
		got.table, err = table.Download(ctx, q)
		return got, err
	}
}

func (b *analysisBenchmark) fromHostMemory(ctx context.Context, runner *pipeline.Runner) (got *outcome, err error) {
	got = &outcome{}
	if b.intensity != nil {
		got.call = func() (err error) {
			got.table, err = runner.Objects(ctx, b.in, b.intensity)
			return err
		}
		return got, got.call()
	}
	got.call = func() error { return runner.ApplyInto(ctx, got.image, b.in) }
	got.image, err = runner.Apply(ctx, b.in)
	return got, err
}

func (b *analysisBenchmark) check(ctx context.Context, runner *pipeline.Runner, got *outcome) (err error) {
	if (b.Verify || b.analysis.whole) && got.image != nil {
		return runner.Verify(ctx, b.in, got.image)
	}
	if b.analysis.reach > 0 {
		return checkWindows(ctx, b.Pipeline, b.analysis.reach, b.in, got.image)
	}
	if err := checkOnCorner(ctx, runner, b.in, b.intensity); err != nil {
		return err
	}
	if b.analysis.check != nil {
		return b.analysis.check(ctx, b.in, got.image)
	}
	if got.table == nil {
		return nil
	}
	labels := b.in
	if b.Chain != "" {
		if labels, err = runner.Apply(ctx, b.in); err != nil {
			return err
		}
	}
	return checkTotals(ctx, got.table, labels, b.intensity)
}

// timeInBudget times the case from host memory and back, where it must give what it gave without
// a budget. The device is opened again, so that its peak of memory is this case's alone.
func (b *analysisBenchmark) timeInBudget(ctx context.Context, want *outcome, result *Result) error {
	dev, err := cl.Open(strconv.Itoa(b.Device.Info().Index))
	if err != nil {
		return err
	}
	defer dev.Close()
	budget := int64(b.in.NumBytes() / b.analysis.budgets)
	if err := dev.SetBudget(budget); err != nil {
		return err
	}
	runner, err := b.Pipeline.On(dev)
	if err != nil {
		return err
	}
	defer runner.Close()
	got, err := b.fromHostMemory(ctx, runner)
	if err != nil {
		return err
	}
	if got.table != nil && !sameObjects(got.table, want.table) || got.image != nil && !bytes.Equal(got.image.Pix, want.image.Pix) {
		return errors.New("wrong result: it differs from that without a budget")
	}
	if result.Seconds, err = timeCall(ctx, nil, got.call); err != nil {
		return err
	}
	if result.BudgetUsed = float64(dev.Stats().PeakBytes) / float64(budget); result.BudgetUsed > 1 {
		return fmt.Errorf("it took %d bytes of the device, under a budget of %d", dev.Stats().PeakBytes, budget)
	}
	return nil
}

// setBaseline sets the case against its usual one, which it runs if need be.
// Measuring alone is set against a copy that moves as many bytes.
func (b *analysisBenchmark) setBaseline(ctx context.Context, result *Result) error {
	a := b.analysis
	if a.usual == "" && b.Chain == "" && b.Device != nil {
		return b.besideCopy(ctx, result)
	} else if a.usual == "" {
		return nil
	}
	if _, isTimed := b.seconds[a.usual+result.Tune]; !isTimed {
		config := b.Config
		config.Results = ""
		usual, err := newAnalysisBenchmark(ctx, config, Select(a.usual)[0])
		if err == nil {
			err = errors.Join(usual.run(ctx, &Result{Tune: result.Tune}), usual.Close())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", a.usual, err)
		}
	}
	result.Baseline, result.BaselineSeconds = path.Base(a.usual), a.scale*b.seconds[a.usual+result.Tune]
	if a.scale != 1 {
		result.Baseline = "in step with size " + result.Baseline
	}
	return nil
}

// besideCopy sets a result against the fastest copy that moves as many bytes.
func (c *Config) besideCopy(ctx context.Context, result *Result) error {
	values, err := generate(ctx, max(int(result.Bytes)/8, 1), 1, uniform[float32])
	if err != nil {
		return err
	}
	src, err := cl.Upload(ctx, c.queue(), values)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := cl.Alloc[float32](ctx, c.Device, len(values))
	if err != nil {
		return err
	}
	defer dst.Close()
	fastest, err := fastestCopy(ctx, c.queue(), dst, src, make([]float32, len(values)), values)
	if err != nil {
		return err
	}
	result.Baseline = fastest.name
	result.BaselineSeconds, err = timeCall(ctx, c.queue(), fastest.call)
	return err
}
