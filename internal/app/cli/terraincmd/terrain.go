// Package terraincmd has the flags and the output of clkit terrain. Package
// heightmap does the work.
package terraincmd

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/heightmap"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/format/heightfile"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// report is what --json prints.
type report struct {
	Device   string     `json:"device"`
	Algo     string     `json:"algo"`
	N        int        `json:"n"`
	Seed     uint64     `json:"seed"`
	Output   mapEntry   `json:"output"`
	Preview  string     `json:"preview,omitempty"`
	From     string     `json:"from,omitempty"`
	Normal   string     `json:"normal,omitempty"`
	Slope    string     `json:"slope,omitempty"`
	Flow     string     `json:"flow,omitempty"`
	Erode    float64    `json:"erode,omitempty"`
	Sea      *float64   `json:"sea,omitempty"` // its height
	Spacing  float64    `json:"spacing,omitempty"`
	Min      float64    `json:"min"`
	Max      float64    `json:"max"`
	Range    [2]float64 `json:"range"` // the heights of the lowest and the highest level
	Clipped  int64      `json:"clipped"`
	Verified bool       `json:"verified"`
	SpeedUp  float64    `json:"speed_up,omitempty"` // of kernel over go_one_core
	Warnings []string   `json:"warnings,omitempty"`
	Seconds  struct {
		Kernel        float64 `json:"kernel"`
		WithTransfers float64 `json:"with_transfers"`
		GoOneCore     float64 `json:"go_one_core,omitempty"`
		Total         float64 `json:"total"`
	} `json:"seconds"`
}

// A mapEntry has those keys of filter's input and output that a heightmap can have.
type mapEntry struct {
	Path     string `json:"path"`
	Format   string `json:"format"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Channels int    `json:"channels"`
	Depth    string `json:"depth"`
}

func (cmd command) terrain(c *cli.Context) error {
	ctx, begun := c.Context, clock.Now()
	bar := cmd.NewProgress(1)
	defer bar.Close()
	job, err := cmd.parseCall(c, bar.ForShare("eroding"))
	if err != nil {
		return err
	}
	console.ExpectFewQueues()
	dev, err := console.OpenForTiming(c, job.SecondsInGo)
	if err != nil {
		return err
	}
	var info *cl.Info
	if dev.CL != nil {
		info = new(dev.CL.Info())
	}
	if err := job.CheckMemory(info, c.Bool("verify"), job.out.Depth != "float"); err != nil {
		return fmt.Errorf("a map of %d × %d: %w", job.Width, job.Height, err)
	}

	result := report{
		Device: dev.Name(), Algo: job.algo, N: job.n, Seed: job.seed, Verified: c.Bool("verify"), Erode: c.Float64("erode"), Spacing: job.Spacing,
		From: c.String("from"), Preview: job.preview.path, Normal: job.normal.path, Slope: job.slope.Path, Flow: job.flow.Path,
		Output: mapEntry{Path: job.out.Path, Format: job.out.Format, Width: job.Width, Height: job.Height, Channels: 1, Depth: job.out.Depth},
	}
	if sea, ok := job.Land.SeaLevel(); ok {
		result.Sea = new(float64(sea))
	}
	maps, compute, whole, err := job.Compute(ctx, dev, result.Verified)
	if err != nil {
		return err
	}
	result.Seconds.Kernel, result.Seconds.WithTransfers = compute.Seconds(), whole.Seconds()
	if result.Verified {
		oneCore, err := job.Verify(ctx, maps)
		if err != nil {
			return dev.FailedVerify(err)
		}
		result.Seconds.GoOneCore, result.SpeedUp = oneCore.Seconds(), oneCore.Seconds()/compute.Seconds()
	}

	bar.Close()

	result.Min, result.Max = heightfile.Range(maps.Heights)
	result.Range = cmd.levelRange(job, result.Min, result.Max)
	saver := heightmap.Saver{Job: &job.Job, Stdout: cmd.Stdout, Warn: cmd.Warn}
	if result.Clipped, err = saver.SaveHeights(ctx, job.out, maps.Heights, result.Range); err != nil {
		return err
	}
	if result.Clipped > 0 {
		cmd.Warn(fmt.Sprintf("%d heights lie outside the range, and are clipped", result.Clipped))
	}
	if err := cmd.saveOthers(ctx, job, saver, maps, job.previewStyle(c, result.Min, result.Max)); err != nil {
		return err
	}
	result.Seconds.Total, result.Warnings = clock.Since(begun).Seconds(), cmd.Warnings

	cmd.Summarise(dev, "%s", result.summary(dev.CL != nil))
	if cmd.JSON {
		err = console.WriteJSON(cmd.ResultsBeside(job.paths()...), result)
	}
	return errors.Join(err, dev.Close())
}

func (r *report) summary(transferred bool) string {
	text := fmt.Sprintf("%d × %d heights from %v to %v → %s", r.Output.Width, r.Output.Height, float32(r.Min), float32(r.Max), work.StreamName(r.Output.Path, "standard output"))
	if depth := r.Output.Depth; (heightmap.File{Depth: depth}).IsScaled() {
		text += fmt.Sprintf(" (%s-bit, range %.9g,%.9g)", depth, r.Range[0], r.Range[1])
	} else if depth != "float" {
		text += " (" + depth + ")"
	}
	if r.Sea != nil {
		text += fmt.Sprintf(", sea at %v,", float32(*r.Sea))
	}
	if r.Spacing > 0 {
		text += fmt.Sprintf(" with a spacing of %.6g", r.Spacing)
	}
	text += fmt.Sprintf(" in %.3f ms", 1000*r.Seconds.Kernel)
	if transferred {
		text += fmt.Sprintf(" (%.3f ms with transfers)", 1000*r.Seconds.WithTransfers)
	}
	if r.Verified {
		text += fmt.Sprintf(", verified, %.1f × one Go core,", r.SpeedUp)
	}
	return text
}
