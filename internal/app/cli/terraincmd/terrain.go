// Package terraincmd has the flags and the output of clkit terrain. Package
// heightmap does the work.
package terraincmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/format/heightfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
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
	job, err := parseCall(c)
	if err != nil {
		return err
	}
	if err := cmd.checkOutputs(job); err != nil {
		return err
	}
	console.ExpectFewQueues()
	dev, err := console.OpenForTiming(c, func() float64 { return 7e-9 * float64(job.Width) * float64(job.Height) })
	if err != nil {
		return err
	}
	var info *cl.Info
	if dev.CL != nil {
		info = new(dev.CL.Info())
	}
	if err := job.CheckMemory(info, c.Bool("verify")); err != nil {
		return fmt.Errorf("a map of %d × %d: %w", job.Width, job.Height, err)
	}

	result := report{
		Device: dev.Name(), Algo: job.algo, N: job.n, Seed: job.seed, Preview: job.preview, Verified: c.Bool("verify"),
		Output: mapEntry{Path: job.out, Format: job.Format, Width: job.Width, Height: job.Height, Channels: 1, Depth: job.Depth},
	}
	heights := make([]float32, job.Width*job.Height)
	compute, whole, err := job.Compute(ctx, dev, heights)
	if err != nil {
		return err
	}
	result.Seconds.Kernel, result.Seconds.WithTransfers = compute.Seconds(), whole.Seconds()
	if result.Verified {
		oneCore, err := job.Verify(ctx, heights)
		if err != nil {
			return dev.FailedVerify(err)
		}
		result.Seconds.GoOneCore, result.SpeedUp = oneCore.Seconds(), oneCore.Seconds()/compute.Seconds()
	}

	result.Min, result.Max = float64(slices.Min(heights)), float64(slices.Max(heights))
	result.Range = cmd.levelRange(job, result.Min, result.Max)
	if result.Clipped, err = job.Save(ctx, cmd.Stdout, job.out, heights, result.Range); err != nil {
		return err
	}
	if result.Clipped > 0 {
		cmd.Warn(fmt.Sprintf("%d heights lie outside the range, and are clipped", result.Clipped))
	}
	if job.preview != "" {
		if err := cmd.savePreview(ctx, job, heights, job.previewStyle(c, result.Min, result.Max)); err != nil {
			return err
		}
	}
	result.Seconds.Total, result.Warnings = clock.Since(begun).Seconds(), cmd.Warnings

	cmd.Summarise(dev, "%s", result.summary(dev.CL != nil))
	if cmd.JSON {
		err = console.WriteJSON(cmd.ResultsBeside(job.out, job.preview), result)
	}
	return errors.Join(err, dev.Close())
}

func (r *report) summary(transferred bool) string {
	text := fmt.Sprintf("%d × %d heights from %v to %v → %s", r.Output.Width, r.Output.Height, float32(r.Min), float32(r.Max), work.StreamName(r.Output.Path, "standard output"))
	if r.Output.Depth != "float" {
		text += fmt.Sprintf(" (%s-bit, range %.9g,%.9g)", r.Output.Depth, r.Range[0], r.Range[1])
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

func (cmd command) checkOutputs(job call) error {
	if cmd.IsStandardOutput(job.out) && cmd.IsStandardOutput(job.preview) {
		return work.WrongCall("only one of OUT and --preview can go to standard output")
	}
	if err := cmd.KeepApart(slices.Concat(console.FilesAs("OUT", job.out), console.FilesAs("--preview", job.preview)), nil); err != nil {
		return err
	}
	return cmp.Or(console.CheckOutput(job.out), console.CheckOutput(job.preview))
}

// levelRange returns the heights that the file's lowest and highest levels stand for.
func (cmd command) levelRange(job call, lowest, highest float64) [2]float64 {
	switch {
	case job.Depth == "float":
		if job.levelRange != nil {
			cmd.Warn("--range has no effect on " + job.Format + " with float heights, which are saved unscaled")
		}
	case job.levelRange != nil:
		return [2]float64(job.levelRange)
	case job.isTile:
		low, high := job.Land.Bounds()
		return [2]float64{float64(low), float64(high)}
	}
	return [2]float64{lowest, highest}
}

// previewStyle spreads the colours over --range, or else the map's own range.
// Tiles must match, so theirs depend on the amplitude alone, with the coast at 0.
func (job *call) previewStyle(c *cli.Context, lowest, highest float64) heightfile.ReliefStyle {
	style := heightfile.ReliefStyle{Low: lowest, High: highest, Span: float64(int(1) << job.n), Hurst: 1 - c.Float64("roughness")}
	if c.IsSet("feature-size") {
		style.Span = float64(c.Int("feature-size"))
	}
	if job.levelRange != nil {
		style.Low, style.High = job.levelRange[0], job.levelRange[1]
	} else if spread := 2.5 * c.Float64("amplitude"); job.isTile && spread > 0 {
		style.Low, style.High = -heightfile.SeaLevel*spread, (1-heightfile.SeaLevel)*spread
	}
	return style
}

func (cmd command) savePreview(ctx context.Context, job call, heights []float32, style heightfile.ReliefStyle) error {
	defer trace.Span(ctx, "preview")()
	img, err := heightfile.DrawRelief(ctx, heights, job.Width, style)
	if err != nil {
		return err
	}
	return work.WriteWhole(ctx, cmd.Stdout, job.preview, func(w io.Writer) error { return imageio.Encode(ctx, w, img, job.previewFormat) })
}
