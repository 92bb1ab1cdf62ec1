package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// arrayReport is what --json prints for files.
type arrayReport struct {
	Device   string       `json:"device"`
	Op       string       `json:"op"`
	Inputs   []arrayEntry `json:"inputs"`
	Output   *arrayEntry  `json:"output,omitempty"`
	Value    any          `json:"value,omitempty"`
	Range    []float64    `json:"range,omitempty"` // of a histogram's bins, or of a picture's colours
	Verified bool         `json:"verified"`
	Warnings []string     `json:"warnings,omitempty"`
	Seconds  struct {
		Read    float64 `json:"read"`
		Compute float64 `json:"compute"` // with the wait for the device, the compiler and transfers
		Write   float64 `json:"write"`
		Total   float64 `json:"total"`
	} `json:"seconds"`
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
func (con *console) runArrays(c *cli.Context, command arrayCommand) error {
	ctx, begun := c.Context, time.Now()
	job, err := parseArrayJob(c, command)
	if err != nil {
		return err
	}
	if job.random {
		return con.timeArrays(c, job)
	}
	if err := checkOutput(job.out); err != nil {
		return err
	}
	waitForDevice := openDevice(c)

	report := arrayReport{Op: job.Op}
	in, err := timed(&report.Seconds.Read, background(ctx, func() ([]operand, error) { return con.readOperands(ctx, job) }))
	if err != nil {
		return err
	}
	job.format = cmp.Or(job.format, in[0].Format.String())
	work, err := con.plan(ctx, job, in)
	if err != nil {
		return err
	}
	var dev device
	out, err := timed(&report.Seconds.Compute, func() (_ outcome, err error) {
		if dev, err = waitForDevice(); err != nil {
			return outcome{}, err
		}
		if dev, err = con.fitDevice(job, dev, in[0].Type()); err != nil {
			return outcome{}, err
		}
		ctx, end := trace.Nest(ctx, "compute")
		defer end()
		return work(ctx, dev)
	})
	if err != nil {
		return job.blame(err)
	}
	if job.verify && !out.verified {
		con.warn("--verify has nothing to compare: on host, this result is the exact Go form's")
	}

	var names []string
	for _, a := range in {
		names = append(names, a.String())
		report.Inputs = append(report.Inputs, describeArray(a.path, a.Format.String(), a.Array))
	}
	summary, writing := fmt.Sprintf("%s of %s", job.Op, strings.Join(names, " and ")), time.Now()
	if job.constant != "" {
		summary += " and " + job.constant
	}
	if job.hasOutput() {
		summary += fmt.Sprintf(" → %s (%v)", streamName(job.out, "standard output"), out.array)
		report.Output = new(describeArray(job.out, job.format, out.array))
		err = con.saveArray(ctx, job, out)
	} else {
		report.Value, err = con.printNumber(out.array)
	}
	if err != nil {
		return err
	}
	if report.Range = out.span; out.span != nil {
		summary += fmt.Sprintf(", from %.7g to %.7g", out.span[0], out.span[1])
	}
	if report.Verified = out.verified; out.verified {
		summary += ", verified"
	}
	report.Seconds.Write, report.Seconds.Total = time.Since(writing).Seconds(), time.Since(begun).Seconds()
	con.summarise(dev, "%s, in %.2f s", summary, report.Seconds.Total)
	if con.json {
		report.Device, report.Warnings = dev.name(), con.warnings
		err = writeJSON(con.resultsBeside(job.out), report)
	}
	return errors.Join(err, dev.Close())
}

// fitDevice returns the device on which the job runs for elements of type t.
func (con *console) fitDevice(job *arrayJob, dev device, t arrayfile.Type) (device, error) {
	if dev.cl != nil {
		usable, err := con.canCompute(job, dev.cl.Info(), t)
		if err != nil || usable {
			return dev, err
		}
		if err := dev.Close(); err != nil {
			return dev, err
		}
		dev = device{}
	}
	if job.kernelFlags != "" {
		con.warn(job.kernelFlags + ": no effect on host")
	}
	return dev, nil
}

// canCompute reports false, and warns, if the host has to stand in for the device.
func (con *console) canCompute(job *arrayJob, info cl.Info, t arrayfile.Type) (bool, error) {
	switch {
	case t != arrayfile.Float64 || info.Float64 || job.elements == anyType:
		return true, nil
	case job.deviceNamed:
		return false, fmt.Errorf("%s has no float64: give --type float32, or --device host", info.Name)
	}
	con.warn(fmt.Sprintf("%s has no float64, so host does the work; --type float32 would run on it", info.Name))
	return false, nil
}

// blame makes a kernel's refusal of --variant or --group a wrong call. All its
// other arguments have been checked by then.
func (job *arrayJob) blame(err error) error {
	if errors.Is(err, cl.ErrArgument) && job.kernelFlags != "" {
		return wrongCall("%s: %w", job.kernelFlags, err)
	}
	return err
}

// An operand is an input that has been read.
type operand struct {
	*arrayfile.Array
	path string
}

func (a operand) name() string { return streamName(a.path, "standard input") }

func (a operand) String() string { return fmt.Sprintf("%s (%v)", a.name(), a.Array) }

func (con *console) readOperands(ctx context.Context, job *arrayJob) ([]operand, error) {
	defer trace.Span(ctx, "read")()
	in := make([]operand, len(job.inputs))
	for i, path := range job.inputs {
		a, options, source := &in[i], job.reading, con.stdin
		a.path = path
		options.Warn = func(message string) { con.warn(a.name() + ": " + message) }
		if path != standardStream {
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			source = file
		}
		var err error
		a.Array, err = arrayfile.Read(ctx, source, options)
		if err == nil && a.Type() == arrayfile.Half && !job.elements.takes(arrayfile.Half) {
			options.Warn("half is read as float32, with no loss")
			a.Array, err = a.As(arrayfile.Float32)
		}
		if err != nil {
			return nil, naming(a.name(), err)
		}
	}
	return in, nil
}

func (con *console) saveArray(ctx context.Context, job *arrayJob, out outcome) error {
	defer trace.Span(ctx, "write")()
	encode := out.draw
	if encode == nil {
		encode = func(w io.Writer) error { return arrayfile.Write(w, out.array, arrayFormats[job.format]) }
	}
	if job.out == standardStream {
		_, err := background(ctx, func() (struct{}, error) { return struct{}{}, encode(con.stdout) })()
		return err
	}
	return atomicfile.Write(ctx, job.out, encode)
}

// printNumber prints a reduction's result, unless it goes into the JSON, for
// which it is returned.
func (con *console) printNumber(a *arrayfile.Array) (inJSON any, err error) {
	var line strings.Builder
	if err := arrayfile.Write(&line, a, arrayfile.CSV); err != nil {
		return nil, err
	}
	if !con.json {
		_, err = io.WriteString(con.stdout, line.String())
	}
	return jsonNumber(strings.TrimSpace(line.String())), err
}
