package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/urfave/cli/v2"
)

// filter opens the device first, since that takes longest. It leaves the closing
// to the end of the process, which a driver cannot make wait.
func (con *console) filter(c *cli.Context) error {
	ctx, begun := c.Context, time.Now()
	job, err := parseFilterJob(c)
	if err != nil {
		return err
	}
	waitForDevice := openUncollected(c)
	if job.chain, job.chainFiles, err = con.parseChain(ctx, c.String("chain"), job.reading...); err != nil {
		return err
	}
	e := newEngine(job, waitForDevice)
	if job.batch.OutDir != "" {
		return con.filterBatch(ctx, e, begun)
	}
	return con.filterSingle(ctx, e, begun)
}

// openUncollected is [openDevice] with no garbage collection until the device is
// open. The first image would set one off, and while a driver is being loaded
// it holds up the decoder for tens of milliseconds.
func openUncollected(c *cli.Context) (wait func() (device, error)) {
	percent := debug.SetGCPercent(-1)
	wait = openDevice(c)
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
	fileReport
	Passes []passEntry `json:"passes,omitempty"`
	Steps  []string    `json:"steps,omitempty"`
}

func (con *console) filterSingle(ctx context.Context, e *engine, begun time.Time) error {
	job := e.job
	// OUT may be the input or a second picture, as when a result is built up in one file.
	if err := con.keepApart(filesAs("OUT", job.out), filesAs("the weights", job.chainFiles.weights...)); err != nil {
		return err
	}
	if err := job.checkOutputs(); err != nil {
		return err
	}
	results := con.resultsBeside(job.out)
	bar := con.newProgress(1)
	task := &fileTask{
		engine: e, con: con, in: job.in, out: job.out, extension: job.extension, begun: begun,
		onWarning: con.warn,
		onPage:    bar.forPages(),
		onPasses: func(passes []passEntry) {
			if !con.json {
				writePasses(results, passes)
			}
		},
	}
	err := task.run(ctx)
	bar.close()
	if err != nil {
		return err
	}
	dev, err := e.device()
	if err != nil {
		return err
	}
	report, verified := task.report, ""
	if report.Verified {
		verified = ", verified,"
	}
	con.summarise(dev, "%s (%v) → %s (%v)%s in %.2f s", task.inputName(), report.Input, streamName(job.out, "standard output"), report.Output, verified, report.Seconds.Total)
	if con.json {
		return writeJSON(results, filterReport{dev.name(), job.chain.String(), report, task.passes, task.steps})
	}
	return nil
}

func timed[T any](seconds *float64, work func() (T, error)) (T, error) {
	begun := time.Now()
	result, err := work()
	*seconds = time.Since(begun).Seconds()
	return result, err
}

func streamName(path, stream string) string {
	if path == standardStream {
		return stream
	}
	return path
}

// counted writes a number with its noun, as in "1 file" and "2 files".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
