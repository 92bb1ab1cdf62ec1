// Package filtercmd has the flags and the output of clkit filter and clkit stages.
// Package filter does the work.
package filtercmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/filter"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/chain/stage"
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
	waitForDevice := openUncollected(c)
	if job.Chain, job.chainFiles, err = ParseChain(ctx, cmd.Console, c.String("chain"), job.Reading...); err != nil {
		return err
	}
	job.Stdin, job.Stdout = cmd.Stdin, cmd.Stdout
	e := filter.NewEngine(&job.Job, waitForDevice)
	if job.batch.OutDir != "" {
		return cmd.filterBatch(ctx, job, e, begun)
	}
	return cmd.filterSingle(ctx, job, e, begun)
}

// openUncollected is [console.OpenDevice] with no garbage collection until the device is
// open. The first image would set one off, and while a driver is being loaded
// it holds up the decoder for tens of milliseconds.
func openUncollected(c *cli.Context) (wait func() (work.Device, error)) {
	percent := debug.SetGCPercent(-1)
	wait = console.OpenDevice(c)
	go func() {
		if _, _ = wait(); percent >= 0 {
			debug.SetGCPercent(percent)
		}
	}()
	return wait
}

// filterReport is what --json prints for a single file.
type filterReport struct {
	Device string `json:"device"`
	Chain  string `json:"chain"`
	filter.Report
	Passes []filter.Pass `json:"passes,omitempty"`
	Steps  []string      `json:"steps,omitempty"`
}

func (cmd command) filterSingle(ctx context.Context, job *call, e *filter.Engine, begun time.Time) error {
	// OUT may be the input or a second picture, as when a result is built up in one file.
	if err := cmd.KeepApart(console.FilesAs("OUT", job.out), console.FilesAs("the weights", job.chainFiles.weights...)); err != nil {
		return err
	}
	if err := job.checkOutputs(); err != nil {
		return err
	}
	results := cmd.ResultsBeside(job.out)
	bar := cmd.NewProgress(1)
	task := &filter.Task{
		Engine: e, In: job.in, Out: job.out, Extension: job.extension, Begun: begun,
		OnWarning: cmd.Warn,
		OnPage:    bar.ForPages(),
		OnSteps: func(paths []string) error {
			in := work.StreamName(job.in, "/dev/stdin") // the shell may have opened a file for it
			return cmd.KeepApart(console.FilesAs("the step", paths...), slices.Concat(console.FilesAs("the input", in), console.FilesAs("OUT", job.out), job.chainFiles.all()))
		},
		OnPasses: func(passes []filter.Pass) {
			if !cmd.JSON {
				writePasses(results, passes)
			}
		},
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

// remarks ends a summary, as in ", dark.tif taken as counts, verified,".
func remarks(verified bool, reports ...filter.Report) (text string) {
	var notes []string
	for _, report := range reports {
		for _, u := range report.Units {
			notes = append(notes, fmt.Sprintf(", %s taken as %s", u.Picture, u.Units))
		}
		for _, name := range report.LeftOut {
			notes = append(notes, fmt.Sprintf(", %s left out", name))
		}
	}
	slices.Sort(notes)
	text = strings.Join(slices.Compact(notes), "")
	if verified {
		text += ", verified"
	}
	if text != "" {
		text += ","
	}
	return text
}

// chainFiles holds the paths that a chain names.
type chainFiles struct{ pictures, weights []string }

func (f chainFiles) all() []console.UsedFile {
	return slices.Concat(console.FilesAs("the second picture", f.pictures...), console.FilesAs("the weights", f.weights...))
}

// ParseChain lets a chain name files, as one typed by the user may. It reads the
// second pictures with the options.
func ParseChain(ctx context.Context, con *console.Console, text string, options ...imageio.ReadOption) (*pipeline.Pipeline, chainFiles, error) {
	var files chainFiles
	p, err := pipeline.Parse(text,
		pipeline.WithImageReader(func(path string) (*imageops.Image, error) {
			files.pictures = append(files.pictures, path)
			return filter.LoadPicture(ctx, path, options)
		}),
		pipeline.WithFileReader(func(path string) ([]byte, error) {
			files.weights = append(files.weights, path)
			return readWeights(path)
		}))
	// A chain that fails has its trace too, so that is checked first.
	return p, files, cmp.Or(con.KeepApart(nil, files.all()), err)
}

// readWeights reads just enough of a large file, or of an endless one, for the parser to refuse it.
func readWeights(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, stage.MaxWeightsFile+1))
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
