package arraycmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/arrayop"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// arrayReport is what --json prints for files.
type arrayReport struct {
	Device   string             `json:"device"`
	Op       string             `json:"op"`
	Inputs   []arrayEntry       `json:"inputs"`
	Output   *arrayEntry        `json:"output,omitempty"`
	Value    any                `json:"value,omitempty"`
	Range    []float64          `json:"range,omitempty"` // of a histogram's bins, or of a picture's colours
	Verified bool               `json:"verified"`
	Warnings []string           `json:"warnings,omitempty"`
	Seconds  console.ArrayTimes `json:"seconds"`
}

type arrayEntry struct {
	Path   string `json:"path"`
	Format string `json:"format"`
	Shape  []int  `json:"shape"`
	Type   string `json:"type"`
}

func describeArray(path, format string, a *arrayfile.Array) arrayEntry {
	return arrayEntry{Path: path, Format: format, Shape: append([]int{}, a.Shape...), Type: a.Type().String()}
}

// runArrays is the action of every array command. The device opens while the
// files are read.
func (cmd command) runArrays(c *cli.Context, command declaration) error {
	ctx, begun := c.Context, clock.Now()
	job, err := parseCall(c, command)
	if err != nil {
		return err
	}
	job.Warn = cmd.Warn
	if job.random {
		return cmd.timeArrays(c, job)
	}
	if err := console.CheckOutput(job.out); err != nil {
		return err
	}
	var in []arrayop.Operand
	console.ExpectFewQueues()
	waitForDevice := console.OpenDevice(c, func() float64 { return job.SecondsInGo(in) })

	report := arrayReport{Op: job.Op}
	in, err = work.Timed(&report.Seconds.Read, work.Background(ctx, func() ([]arrayop.Operand, error) { return job.Read(ctx, cmd.Stdin) }))
	if err != nil {
		return err
	}
	job.Format = cmp.Or(job.Format, in[0].Format.String())
	compute, err := job.Plan(in)
	if err != nil {
		return err
	}
	var dev work.Device
	out, err := work.Timed(&report.Seconds.Compute, func() (_ arrayop.Outcome, err error) {
		if dev, err = waitForDevice(); err != nil {
			return arrayop.Outcome{}, err
		}
		if dev, err = job.FitDevice(dev, in[0].Type()); err != nil {
			return arrayop.Outcome{}, err
		}
		ctx, end := trace.Nest(ctx, "compute")
		defer end()
		return compute(ctx, dev)
	})
	if err != nil {
		return job.Blame(err)
	}
	if job.Verify && !out.Verified {
		cmd.Warn("--verify has nothing to compare: on host, this result is the exact Go form's")
	}

	var names []string
	for _, a := range in {
		names = append(names, a.String())
		report.Inputs = append(report.Inputs, describeArray(a.Path, a.Format.String(), a.Array))
	}
	summary, writing := fmt.Sprintf("%s of %s", job.Op, strings.Join(names, " and ")), clock.Now()
	if job.Constant != "" {
		summary += " and " + job.Constant
	}
	if job.hasOutput() {
		summary += fmt.Sprintf(" → %s (%v)", work.StreamName(job.out, "standard output"), out.Array)
		report.Output = new(describeArray(job.out, job.Format, out.Array))
		err = cmd.saveArray(ctx, job, out)
	} else {
		report.Value, err = cmd.printNumber(out.Array)
	}
	if err != nil {
		return err
	}
	if report.Range = out.Span; out.Span != nil {
		summary += fmt.Sprintf(", from %.7g to %.7g", out.Span[0], out.Span[1])
	}
	if report.Verified = out.Verified; out.Verified {
		summary += ", verified"
	}
	report.Seconds.Write, report.Seconds.Total = clock.Since(writing).Seconds(), clock.Since(begun).Seconds()
	cmd.Summarise(dev, "%s, in %.2f s", summary, report.Seconds.Total)
	if cmd.JSON {
		report.Device, report.Warnings = dev.Name(), cmd.Warnings
		err = console.WriteJSON(cmd.ResultsBeside(job.out), report)
	}
	return errors.Join(err, dev.Close())
}

func (cmd command) saveArray(ctx context.Context, job *call, out arrayop.Outcome) error {
	defer trace.Span(ctx, "write")()
	encode := out.Draw
	if encode == nil {
		encode = func(w io.Writer) error { return arrayfile.Write(w, out.Array, arrayfile.Formats[job.Format]) }
	}
	if job.out == work.StandardStream {
		return work.Await(ctx, func() error { return encode(cmd.Stdout) })
	}
	return atomicfile.Write(ctx, job.out, encode)
}

// printNumber prints a reduction's result, unless it goes into the JSON, for
// which it is returned.
func (cmd command) printNumber(a *arrayfile.Array) (inJSON any, err error) {
	var line strings.Builder
	if err := arrayfile.Write(&line, a, arrayfile.CSV); err != nil {
		return nil, err
	}
	if !cmd.JSON {
		_, err = io.WriteString(cmd.Stdout, line.String())
	}
	return console.JSONNumber(strings.TrimSpace(line.String())), err
}
