// Package filtercmd has the flags and the output of clkit filter and clkit stages.
// Package filter does the work.
package filtercmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/imagecmd"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/filter"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/pipeline"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// filter opens the device first, since that takes longest. It leaves the closing
// to the end of the process, which a driver cannot make wait.
func (cmd command) filter(c *cli.Context) error {
	ctx, begun := c.Context, clock.Now()
	job, err := parseCall(c)
	if err != nil {
		return err
	}
	var waitForDevice func() (work.Device, error)
	if c.IsSet("chain") {
		waitForDevice = imagecmd.OpenDevice(c, job.batch.OutDir != "", func() float64 { return job.SecondsInGo(job.inputs) })
		job.Chain, job.chainFiles, err = imagecmd.ParseChain(ctx, cmd.Console, c.String("chain"), &job.Settings)
	} else { // a conversion would be over before a driver had started
		waitForDevice = work.OpenDevice(ctx, work.Host)
		job.Chain, err = pipeline.New()
	}
	if err != nil {
		return err
	}
	job.Stdin, job.Stdout = cmd.Stdin, cmd.Stdout
	e := engine.New(&job.Settings, waitForDevice)
	if job.batch.OutDir != "" {
		return cmd.filterBatch(ctx, job, e, begun)
	}
	job.inputs = []string{job.in}
	return cmd.filterSingle(ctx, job, e, begun)
}

// filterReport is what --json prints for a single file.
type filterReport struct {
	Device string `json:"device"`
	Chain  string `json:"chain"`
	filter.Report
	Passes []filter.Pass `json:"passes,omitempty"`
	Steps  []string      `json:"steps,omitempty"`
}

func (cmd command) filterSingle(ctx context.Context, job *call, e *engine.Engine, begun time.Time) error {
	// OUT may be the input or a second picture, as when a result is built up in one file.
	if err := cmd.KeepApart(console.FilesAs("OUT", job.out), console.FilesAs("the weights", job.chainFiles.Weights...)); err != nil {
		return err
	}
	if err := job.checkOutputs(); err != nil {
		return err
	}
	results := cmd.ResultsBeside(job.out)
	bar := cmd.NewProgress(1)
	task := job.NewTask(e, job.in, job.out, job.extension)
	task.Begun, task.OnWarning, task.OnPage = begun, cmd.Warn, bar.ForPages()
	task.OnSteps = func(paths []string) error {
		in := work.StreamName(job.in, "/dev/stdin") // the shell may have opened a file for it
		return cmd.KeepApart(console.FilesAs("the step", paths...), slices.Concat(console.FilesAs("the input", in), console.FilesAs("OUT", job.out), job.chainFiles.All()))
	}
	task.OnPasses = func(passes []filter.Pass) {
		if !cmd.JSON {
			writePasses(results, passes)
		}
	}
	err := task.Run(ctx)
	bar.Close()
	if err != nil {
		return err
	}
	dev, err := e.Device()
	if err != nil {
		return err
	}
	report := task.Report
	cmd.Summarise(dev, "%s (%v) → %s (%v)%s in %.2f s", work.StreamName(job.in, "standard input"), report.Input, work.StreamName(job.out, "standard output"), report.Output, remarks(report.Verified, report), report.Seconds.Total)
	if cmd.JSON {
		return console.WriteJSON(results, filterReport{dev.Name(), job.Chain.String(), report, task.Passes, task.Steps})
	}
	return nil
}

// remarks ends the summary of these files.
func remarks(verified bool, reports ...filter.Report) string {
	var notes []string
	var findings []engine.Findings
	for _, report := range reports {
		for _, name := range report.LeftOut {
			notes = append(notes, name+" left out")
		}
		findings = append(findings, report.Findings)
	}
	return imagecmd.Remarks(verified, notes, findings...)
}

func writePasses(w io.Writer, passes []filter.Pass) {
	for i, pass := range passes {
		fmt.Fprintf(w, "pass %d: %s\n", i+1, pass.Description)
		if pass.Source != "" {
			fmt.Fprintf(w, "\n%s\n", pass.Source)
		}
	}
}

// checkOutputs finds an output that cannot be written before any work is done for it.
func (job *call) checkOutputs() error {
	if job.Steps != "" {
		if err := console.CheckFolder(job.Steps); err != nil {
			return fmt.Errorf("--steps %s: %w", job.Steps, err)
		}
	}
	// OUT may lie in the folder of the steps, which need not exist yet.
	_, err := os.Stat(job.Steps)
	if err != nil && console.SamePath(filepath.Dir(job.out), job.Steps) {
		return nil
	}
	return console.CheckOutput(job.out)
}
