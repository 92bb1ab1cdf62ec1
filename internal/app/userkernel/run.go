package userkernel

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/compute/timing"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

const (
	// Unless told otherwise, a kernel is timed this often, or for this long if that is less.
	usualRuns  = 5
	timeToTime = 300 * time.Millisecond
)

// Run does a job, but for writing its outputs. If the kernel ran and its result
// is wrong, there is a report as well as an error. The error for a mistake in
// the call is a [*CallError].
func Run(ctx context.Context, job *Job) (*Report, error) {
	s, err := newSession(job)
	if err != nil {
		return nil, err
	}
	defer s.close()
	defer context.AfterFunc(ctx, s.removeFolder)() // reading an argument from a pipe may never return
	b, err := s.build(ctx)
	if err != nil {
		return nil, err
	}
	for _, warning := range s.source.warnings(b.Log) {
		job.Warn(warning)
	}
	c, err := newCall(ctx, job, b)
	if err != nil {
		return nil, err
	}
	if job.BeforeLaunch != nil {
		if err := job.BeforeLaunch(c.Kernel.Name, slices.Sorted(maps.Keys(s.source.Lines))); err != nil {
			return nil, err
		}
	}
	c.warnBeforeLaunch()
	report := &Report{
		Device: c.Device, Kernel: c.Kernel, Signatures: c.signatures(), Global: c.global, Group: c.group,
		LocalMemory: c.Kernel.LocalMemory + c.localArguments(c.group), Macros: job.recipe().describe(c.group),
	}
	first, err := s.launch(ctx, c, c.group, c.results(), job.Printf)
	if job.Check && ctx.Err() == nil {
		// The emulator may crash on the very mistake that it has reported.
		if found := s.check(c, report); found != nil {
			return report, found
		}
	}
	if err != nil {
		return nil, c.explain(err)
	}
	c.warnOfNaN(first)
	report.Swapped = c.describeSwaps(first)
	wrong := c.checkExpected(ctx, first, report)
	if err := s.measure(ctx, c, first, report); err != nil {
		return nil, c.explain(err)
	}
	if wrong == nil {
		wrong = c.judgeSweep(report.Sweep)
	}
	if wrong == nil {
		report.Outputs, wrong = c.encodeOutputs(ctx, first)
	}
	return report, wrong
}

// results returns the parameters that the user asked about. A sweep needs some to
// compare, and so takes all that have memory if there are none.
func (c *call) results() (params []int) {
	for _, out := range c.outputs {
		params = append(params, out.param)
	}
	for _, expect := range c.expected {
		params = append(params, expect.param)
	}
	if params == nil && c.job.Sweep {
		params = slices.Collect(maps.Keys(c.buffers))
	}
	slices.Sort(params)
	return slices.Compact(params)
}

// check reads what Oclgrind has found. It is an error if that is anything.
func (s *session) check(c *call, report *Report) error {
	log, err := os.ReadFile(s.logPath())
	if err != nil {
		return fmt.Errorf("the emulator left no log: %w", err)
	}
	var cutShort bool
	if report.Findings, cutShort = s.source.readFindings(string(log), len(c.global)); cutShort {
		s.job.Warn(fmt.Sprintf("Oclgrind stopped after %d reports, so there may be more to find", maxReports))
	}
	switch n := len(report.Findings); n {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("--check found 1 problem in %s", c.Kernel.Name)
	default:
		return fmt.Errorf("--check found %d problems in %s", n, c.Kernel.Name)
	}
}

func (c *call) result(done launched, param int) array {
	return c.buffers[param].result(done.Memory[param])
}

func (c *call) checkExpected(ctx context.Context, done launched, report *Report) error {
	defer trace.Span(ctx, "compare")()
	var wrong []error
	for _, expect := range c.expected {
		name := c.Kernel.Params[expect.param].Name
		if err := compare(name, c.result(done, expect.param), expect.want, expect.tolerance); err != nil {
			wrong = append(wrong, fmt.Errorf("--expect %s=%s: %w", name, expect.source, err))
		} else {
			report.Matches = append(report.Matches, fmt.Sprintf("%s matches %s %v", name, expect.source, expect.tolerance))
		}
	}
	return errors.Join(wrong...)
}

// measure fills in the times, which a check does without.
func (s *session) measure(ctx context.Context, c *call, first launched, report *Report) (err error) {
	if s.job.Check {
		return nil
	}
	runs := s.job.Runs
	if runs == 0 && strings.Contains(s.source.code(), "printf") {
		runs = 1 // the time is mostly the printing's
	}
	if c.Device.Kind == cl.Emulator {
		s.job.Warn(c.Device.Name + " is an emulator, so its times say nothing of the kernel")
	}
	if report.Time, report.Runs, err = s.time(ctx, c, c.group, first.Time, runs); err != nil || !s.job.Sweep {
		return err
	}
	report.Sweep, err = s.sweep(ctx, c, first)
	return err
}

// time runs a call again, in silence, until it has that many times with the first.
// With 0 runs, it stops after a few. It returns the median.
func (s *session) time(ctx context.Context, c *call, group Sides, first time.Duration, runs int) (median time.Duration, n int, err error) {
	times, err := timing.Repeat(func() (time.Duration, error) {
		again, err := s.launch(ctx, c, group, nil, io.Discard)
		return again.Time, err
	}, func(done int, spent time.Duration) bool {
		return done >= cmp.Or(runs, usualRuns) || runs == 0 && spent >= timeToTime
	}, first)
	return times.Median, times.Runs, err
}

// encodeOutputs makes every file's content, so that one that cannot be made stops them all.
func (c *call) encodeOutputs(ctx context.Context, done launched) (outputs []Output, _ error) {
	defer trace.Span(ctx, "encode")()
	for _, out := range c.outputs {
		name, a := c.Kernel.Params[out.param].Name, c.result(done, out.param)
		var content bytes.Buffer
		if err := out.encode(ctx, &content, a, func(message string) { c.job.Warn(out.path + ": " + message) }); err != nil {
			return nil, fmt.Errorf("--out %s=%s: %w", name, out.path, err)
		}
		output := Output{Name: name, Path: out.path, Shape: a.shape, Type: a.scalar.String(), Content: content.Bytes(), description: a.String()}
		if a.scalar == 0 {
			output.Type = "struct"
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}
