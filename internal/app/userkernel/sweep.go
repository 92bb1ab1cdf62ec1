package userkernel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// sweepSizes bounds a sweep: a driver may compile the kernel again for each size.
const sweepSizes = 20

// Verdict is how a work-group size fared in a sweep.
type Verdict string

// The verdicts.
const (
	Correct Verdict = "ok"
	Wrong   Verdict = "wrong"   // not as expected, or it wrote out of bounds
	Differs Verdict = "differs" // from the first run, as a result for each group rightly does
	Crashed Verdict = "crashed"
	Refused Verdict = "refused" // by the device
)

// A Trial is a run of a sweep.
type Trial struct {
	Group   Sides
	Time    time.Duration // zero unless the kernel ran to its end
	Verdict Verdict
	Detail  string // of any verdict but Correct
}

// Items returns the number of work-items in a group.
func (t Trial) Items() int { return t.Group.items() }

// Fastest returns the fastest of the correct trials, or false if there is none.
func Fastest(trials []Trial) (best Trial, found bool) {
	for _, t := range trials {
		if t.Verdict == Correct && (!found || t.Time < best.Time) {
			best, found = t, true
		}
	}
	return best, found
}

func (s *session) sweep(ctx context.Context, c *call, first launched) (trials []Trial, _ error) {
	how, model := s.job.recipe(), c.group
	if model.items() == 1 {
		model = c.global
	}
	groups := sample(how.keepSuitable(c.limits().dividing(c.global), model), sweepSizes)
	if c.requiredGroup() != nil && !how.followsGroup() {
		s.job.Warn(fmt.Sprintf("%s requires work-groups of %v, so there is no other size to try", c.Kernel.Name, c.group))
		groups = nil
	}
	if c.group != nil && !slices.ContainsFunc(groups, func(group Sides) bool { return slices.Equal(group, c.group) }) {
		groups = append(groups, c.group)
		slices.SortFunc(groups, bySize)
	}
	for _, group := range groups {
		t, err := s.try(ctx, c, group, first)
		if err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// try checks a size before it times it. The error is for what no size could mend.
func (s *session) try(ctx context.Context, c *call, group Sides, first launched) (Trial, error) {
	ctx, end := trace.Nest(ctx, "groups of "+group.String())
	defer end()
	t := Trial{Group: group, Verdict: Correct}
	done, err := s.launch(ctx, c, group, c.results(), io.Discard)
	if err == nil {
		if difference := c.compareRuns(done, first); difference != nil {
			if t.Verdict, t.Detail = Wrong, difference.Error(); c.expected == nil {
				t.Verdict = Differs
			}
		}
		t.Time, _, err = s.time(ctx, c, group, done.Time, s.job.Runs)
	}
	switch {
	case err == nil:
		return t, nil
	case errors.As(err, new(crash)):
		t.Verdict = Crashed
	case errors.As(err, new(outOfBounds)):
		t.Verdict = Wrong
	case errors.As(err, new(*CallError)):
		t.Verdict = Refused
	default:
		return t, err
	}
	t.Detail = err.Error()
	return t, nil
}

// compareRuns holds a run to what is expected, or without that to the first run.
func (c *call) compareRuns(done, first launched) error {
	expected := c.expected
	if expected == nil {
		for _, param := range c.results() {
			tolerance := usualTolerance(c.buffers[param].scalar)
			if c.job.Tolerance != nil {
				tolerance = *c.job.Tolerance
			}
			expected = append(expected, expectation{param: param, want: c.result(first, param), tolerance: tolerance})
		}
	}
	for _, e := range expected {
		if err := compare(c.Kernel.Params[e.param].Name, c.result(done, e.param), e.want, e.tolerance); err != nil {
			return err
		}
	}
	return nil
}

// judgeSweep fails if a size gave a result that is known to be wrong.
func (c *call) judgeSweep(trials []Trial) error {
	failed := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return t.Verdict != Wrong && t.Verdict != Crashed })
	if len(failed) > 0 {
		return fmt.Errorf("%s goes wrong with %d of %d work-group sizes; --group %v --check in place of --sweep may show why", c.Kernel.Name, len(failed), len(trials), failed[0].Group)
	}
	if i := slices.IndexFunc(trials, func(t Trial) bool { return t.Verdict == Differs }); i >= 0 {
		c.job.Warn(fmt.Sprintf("the result depends on the work-group size: with %v, %s", trials[i].Group, trials[i].Detail))
	}
	return nil
}

// The files of a sweep have these marks in their first lines.
const (
	SweepTableMark = "group,work_items,seconds,"
	SweepPlotMark  = " by work-group size: "
)

// WriteSweepCSV writes a line for each trial.
func (r *Report) WriteSweepCSV(w io.Writer) error {
	var rows [][]plot.Cell
	for _, t := range r.Sweep {
		rows = append(rows, []plot.Cell{
			plot.Text(t.Group.String()), plot.Value(float64(t.Items())), plot.Value(t.seconds()),
			plot.Text(string(t.Verdict)), plot.Text(t.Detail), plot.Text(r.Kernel.Name), plot.Text(r.Device.Name),
		})
	}
	return plot.WriteCSV(w, []string{"group", "work_items", "seconds", "result", "detail", "kernel", "device"}, rows)
}

// WriteSweepSVG draws a bar for each trial that may be right.
func (r *Report) WriteSweepSVG(w io.Writer) error {
	chart := plot.Bars{
		Title: fmt.Sprintf("%s"+SweepPlotMark+"%v work-items on %s", r.Kernel.Name, r.Global, r.Device.Name),
		Axis:  plot.Axis{Name: "device time", Unit: "s"},
	}
	best, _ := Fastest(r.Sweep)
	for _, t := range r.Sweep {
		bar := plot.Bar{Label: "groups of " + t.Group.String(), Value: t.seconds(), Note: string(t.Verdict)}
		switch {
		case slices.Equal(t.Group, best.Group):
			bar.Tone = plot.Vivid
		case t.Verdict == Differs:
			bar.Label, bar.Tone = bar.Label+" (differs)", plot.Muted
		case t.Verdict != Correct:
			bar.Value = math.NaN()
		}
		chart.Bars = append(chart.Bars, bar)
	}
	_, err := io.WriteString(w, chart.SVG())
	return err
}

// seconds is NaN for a trial that has no time.
func (t Trial) seconds() float64 {
	if t.Time == 0 && t.Verdict != Correct {
		return math.NaN()
	}
	return t.Time.Seconds()
}
