package evalcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/formula"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/arraytext"
	"github.com/clkit-go/clkit/internal/format/table"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// report is what --json prints.
type report struct {
	Device     string          `json:"device"`
	Expression string          `json:"expression"`
	Inputs     []formula.Input `json:"inputs"`
	Output     struct {
		Path   string     `json:"path,omitempty"`
		Format string     `json:"format,omitempty"`
		Shape  []int      `json:"shape"`
		Type   dtype.Type `json:"type"`
	} `json:"output"`
	Value    any                `json:"value,omitempty"`
	Explain  string             `json:"explain,omitempty"`
	Verified bool               `json:"verified"`
	Warnings []string           `json:"warnings,omitempty"`
	Seconds  console.ArrayTimes `json:"seconds"`
}

// A command is a call at work.
type command struct {
	*console.Console
	*call
	report report
	dev    work.Device
}

// run opens the device while the files are read.
func run(con *console.Console, c *cli.Context) error {
	ctx, begun := c.Context, clock.Now()
	job, err := parseCall(con, c)
	if err != nil {
		return err
	}
	if err := console.CheckOutput(job.out); err != nil {
		return err
	}
	cmd := &command{Console: con, call: job}
	r := &cmd.report
	console.ExpectFewQueues()
	waitForDevice := console.OpenDevice(c, func() float64 { return job.SecondsInGo(r.Inputs) })
	if r.Inputs, err = work.Timed(&r.Seconds.Read, work.Background(ctx, func() ([]formula.Input, error) { return cmd.read(ctx) })); err != nil {
		return err
	}
	result, err := work.Timed(&r.Seconds.Compute, func() (_ *arrayfile.Array, err error) {
		if cmd.dev, err = waitForDevice(); err != nil {
			return nil, err
		}
		return cmd.compute(c)
	})
	if err != nil {
		return err
	}
	writing := clock.Now()
	if err := cmd.write(ctx, result); err != nil {
		return err
	}
	r.Seconds.Write, r.Seconds.Total = clock.Since(writing).Seconds(), clock.Since(begun).Seconds()
	cmd.Summarise(cmd.dev, "%s, in %.2f s", cmd.summary(result), r.Seconds.Total)
	if cmd.JSON {
		r.Device, r.Expression, r.Warnings = cmd.dev.Name(), job.expression, con.Warnings
		r.Output.Shape, r.Output.Type = result.Shape, result.Type()
		err = console.WriteJSON(cmd.ResultsBeside(job.out), r)
	}
	return errors.Join(err, cmd.dev.Close())
}

func (cmd *command) read(ctx context.Context) (inputs []formula.Input, err error) {
	defer trace.Span(ctx, "read")()
	inputs = make([]formula.Input, len(cmd.Names))
	for i, name := range cmd.Names {
		if inputs[i], err = formula.Read(ctx, name, cmd.paths[name], cmd.Stdin, cmd.reading); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

func (cmd *command) compute(c *cli.Context) (*arrayfile.Array, error) {
	ctx, end := trace.Nest(c.Context, "compute")
	defer end()
	pending, err := cmd.prepare(ctx, console.Selector(c) != "")
	if err == nil && cmd.out != "" {
		err = cmd.format.Check(pending.Type(), pending.Shape())
	}
	if err == nil && c.Bool("explain") {
		if cmd.report.Explain, err = pending.Explain(ctx, c.Bool("source")); err == nil && !cmd.JSON {
			_, err = io.WriteString(cmd.ResultsBeside(cmd.out), cmd.report.Explain)
		}
	}
	if err != nil {
		return nil, err
	}
	result, err := pending.Compute(ctx)
	switch {
	case err != nil || !c.Bool("verify"):
	case cmd.dev.CL == nil:
		cmd.Warn("--verify has nothing to compare: on host, this result is the Go form's")
	default:
		if err := cmd.Verify(ctx, result, cmd.report.Inputs); err != nil {
			return nil, cmd.dev.FailedVerify(err)
		}
		cmd.report.Verified = true
	}
	return result, err
}

// prepare lets the host stand in for a default device that lacks the float64 that is needed.
func (cmd *command) prepare(ctx context.Context, deviceNamed bool) (formula.Result, error) {
	pending, err := cmd.On(ctx, cmd.dev, cmd.report.Inputs)
	switch {
	case !errors.Is(err, errors.ErrUnsupported) || cmd.dev.CL == nil || cmd.dev.CL.Info().Float64:
		return pending, err
	case deviceNamed:
		return pending, fmt.Errorf("%s has no float64: give --type float32, or --device host", cmd.dev.Name())
	}
	cmd.Warn(cmd.dev.Name() + " has no float64, so host does the work; --type float32 would run on it")
	if err := cmd.dev.Close(); err != nil {
		return pending, err
	}
	cmd.dev = work.Device{}
	return cmd.On(ctx, cmd.dev, cmd.report.Inputs)
}

func (cmd *command) write(ctx context.Context, result *arrayfile.Array) (err error) {
	defer trace.Span(ctx, "write")()
	if cmd.out == "" && cmd.JSON {
		cmd.report.Value, err = inJSON(result)
		return err
	}
	if cmd.out == "" {
		_, err = fmt.Fprintln(cmd.Stdout, arraytext.Format(result.Shape, result.Values))
		return err
	}
	cmd.report.Output.Path, cmd.report.Output.Format = cmd.out, cmd.format.String()
	encode := func(w io.Writer) error { return arrayfile.Write(w, result, cmd.format) }
	if cmd.out == work.StandardStream {
		return work.Await(ctx, func() error { return encode(cmd.Stdout) })
	}
	return atomicfile.Write(ctx, cmd.out, encode)
}

func (cmd *command) summary(result *arrayfile.Array) string {
	text := "eval"
	for i, in := range cmd.report.Inputs {
		text += [...]string{" of ", " and "}[min(i, 1)] + in.String()
	}
	if cmd.out == "" {
		text += " → " + result.String()
	} else {
		text += fmt.Sprintf(" → %s (%v)", work.StreamName(cmd.out, "standard output"), result)
	}
	if cmd.report.Verified {
		text += ", verified"
	}
	return text
}

// inJSON returns a number, or lists within lists. A complex number is a list of its two parts.
func inJSON(a *arrayfile.Array) (any, error) {
	const bytesEach = 200 // as text, a boxed string and indented JSON
	lists, shape, values := 1.0, a.Shape, a.Values
	for _, side := range shape {
		lists *= float64(max(side, 1))
	}
	if err := hostmem.Check(bytesEach * lists); err != nil {
		return nil, fmt.Errorf("the result as JSON: %w; give --out", err)
	}
	if t, data := dtype.Memory(values); t == dtype.Complex64 {
		shape, values = append(shape[:len(shape):len(shape)], 2), dtype.Cast[float32](data)
	}
	var text strings.Builder
	if err := table.Write(&text, nil, values, ""); err != nil {
		return nil, err
	}
	numbers := strings.Fields(text.String())
	var next func(shape []int) any
	next = func(shape []int) any {
		if len(shape) > 0 {
			list := make([]any, shape[0])
			for i := range list {
				list[i] = next(shape[1:])
			}
			return list
		}
		number := numbers[0]
		if numbers = numbers[1:]; a.Type() == dtype.Bool {
			return number == "1"
		}
		return console.JSONNumber(number)
	}
	return next(shape), nil
}
