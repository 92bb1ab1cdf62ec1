package arraycmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/bench"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// timingReport is what --json prints for random data.
type timingReport struct {
	Device   string   `json:"device"`
	Op       string   `json:"op"`
	Type     string   `json:"type"`
	Rows     int      `json:"rows"`
	Cols     int      `json:"cols"`
	Variant  string   `json:"variant,omitempty"`
	Value    any      `json:"value,omitempty"`
	Verified bool     `json:"verified"`
	Rate     float64  `json:"gb_per_second"`
	Flops    float64  `json:"gflop_per_second,omitempty"`
	SpeedUp  float64  `json:"speed_up"`
	Warnings []string `json:"warnings,omitempty"`
	Seconds  struct {
		Kernel        float64 `json:"kernel,omitempty"`
		WithTransfers float64 `json:"with_transfers,omitempty"`
		Go            float64 `json:"go"`
	} `json:"seconds"`
}

// inexact lists the operations whose Go form is itself held to a tolerance.
var inexact = []string{"sum", "dot", "scan", "matmul", "heat", "stencil"}

// timeArrays checks and times a job on random data.
func (cmd command) timeArrays(c *cli.Context, job *call) error {
	dev, err := console.OpenForTiming(c, nil)
	if err != nil {
		return err
	}
	if dev, err = job.FitDevice(dev, cmp.Or(job.Reading.Type, dtype.Float32)); err != nil {
		return err
	}
	t, err := bench.RunWorkload(c.Context, dev.CL, job.WorkloadSpec, job.Options...)
	if err != nil {
		return job.Blame(err)
	}

	report := timingReport{
		Device: dev.Name(), Op: job.Op, Type: job.Type.String(), Rows: max(job.Rows, 1), Cols: job.Cols, Value: console.JSONNumber(t.Value),
		Verified: dev.CL != nil || slices.Contains(inexact, job.Op), Warnings: cmd.Warnings,
	}
	report.Seconds.Go, report.Seconds.Kernel, report.Seconds.WithTransfers = t.Go.Seconds(), t.Kernel.Seconds(), t.WithTransfers.Seconds()
	// An amount a nanosecond is billions a second. A clock may be too coarse to see the work.
	per := func(amount float64, d time.Duration) float64 { return amount / float64(max(d, 1)) }
	best := cmp.Or(t.Kernel, t.Go)
	report.Rate, report.Flops, report.SpeedUp = per(t.Bytes, best), per(t.Flops, best), per(float64(t.Go), best)

	table := [][]string{{"", "TIME", "GB/S", "SPEED-UP"}}
	if t.Flops > 0 {
		table[0] = append(table[0], "GFLOP/S")
	}
	addLine := func(name string, d time.Duration) {
		line := []string{name, bench.Milliseconds(d.Seconds()), fmt.Sprintf("%.1f", per(t.Bytes, d)),
			fmt.Sprintf("%.2f ×", per(float64(t.Go), d)), fmt.Sprintf("%.1f", per(t.Flops, d))}
		table = append(table, line[:len(table[0])])
	}
	addLine("Go, all cores", t.Go)
	if dev.CL != nil {
		report.Variant = job.variant.String()
		addLine(report.Variant+" kernel", t.Kernel)
		addLine("with transfers", t.WithTransfers)
	}
	if cmd.JSON {
		err = console.WriteJSON(cmd.Stdout, report)
	} else {
		err = console.WriteTable(cmd.Stdout, table)
	}

	summary := fmt.Sprintf("%s of %d random %s", job.Op, job.Cols, job.Type)
	if job.Rows > 0 {
		summary = fmt.Sprintf("%s of %d × %d random %s", job.Op, job.Rows, job.Cols, job.Type)
	}
	if t.Value != "" {
		summary += " is " + t.Value
	}
	if report.Verified {
		summary += ", verified,"
	}
	cmd.Summarise(dev, "%s", summary)
	return errors.Join(err, dev.Close())
}
