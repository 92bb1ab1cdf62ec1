package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/hostmem"
	"github.com/clkit-go/clkit/pipeline"
)

// filterReport is what --json prints.
type filterReport struct {
	Device   string      `json:"device"`
	Chain    string      `json:"chain"`
	Input    fileEntry   `json:"input"`
	Output   fileEntry   `json:"output"`
	Passes   []passEntry `json:"passes,omitempty"`
	Steps    []string    `json:"steps,omitempty"`
	Verified bool        `json:"verified"`
	Warnings []string    `json:"warnings,omitempty"`
	Seconds  struct {
		Read   float64 `json:"read"`
		Start  float64 `json:"start"` // spent waiting for the device and the compiler after the read
		Filter float64 `json:"filter"`
		Write  float64 `json:"write"`
		Total  float64 `json:"total"`
	} `json:"seconds"`
}

type fileEntry struct {
	Path     string `json:"path"`
	Format   string `json:"format"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Channels int    `json:"channels"`
	Depth    string `json:"depth"`
}

func describeFile(path string, format imageio.Format, s imageops.Shape) fileEntry {
	entry := fileEntry{Path: path, Format: format.String(), Width: s.Width, Height: s.Height, Channels: s.Channels}
	for name, depth := range depths {
		if depth == s.Depth {
			entry.Depth = name
		}
	}
	return entry
}

type passEntry struct {
	Description string `json:"description"`
	Source      string `json:"source,omitempty"`
}

// verify is a variable so that a test can stand in for a device that is wrong.
var verify = (*pipeline.Pipeline).Verify

// filter does three slow things at once: the device opens from the start, and
// compiles for the shape in the file's header while the pixels are decoded.
func (con *console) filter(c *cli.Context) error {
	ctx, begun := c.Context, time.Now()
	job, err := parseFilterJob(c)
	if err != nil {
		return err
	}
	if err := job.checkOutputs(); err != nil {
		return err
	}
	waitForDevice := openDevice(c)

	in, err := background(ctx, func() (input, error) { return openInput(job.in, con.stdin) })()
	if err != nil {
		return err
	}
	defer in.Close()
	p, err := con.fitToInput(&job, in.Reader)
	if err != nil {
		return err
	}
	waitForImage := background(ctx, func() (*imageops.Image, error) { return in.decode(ctx) })
	waitForRunner := background(ctx, func() (*pipeline.Runner, error) {
		dev, err := waitForDevice()
		if err != nil {
			return nil, err
		}
		runner, err := dev.runner(p)
		if err != nil {
			return nil, err
		}
		return runner, runner.Prepare(ctx, in.Shape())
	})

	var result filterReport
	img, err := waitForImage()
	if err != nil {
		return err
	}
	result.Seconds.Read = time.Since(begun).Seconds()
	runner, err := timed(&result.Seconds.Start, waitForRunner)
	if err != nil {
		return err
	}
	dev, err := waitForDevice()
	if err != nil {
		return err
	}

	results := con.stdout
	if job.out == standardStream {
		results = con.stderr
	}
	if job.explain {
		if result.Passes, err = explain(ctx, runner, img.Shape, job.source); err != nil {
			return err
		}
		if !con.json {
			writePasses(results, result.Passes)
		}
	}
	out, err := timed(&result.Seconds.Filter, func() (*imageops.Image, error) { return runner.Apply(ctx, img) })
	if err != nil {
		return err
	}
	verified := ""
	if job.verify {
		if err := verify(p, ctx, img, out); err != nil {
			return fmt.Errorf("--verify failed on %s, so nothing was written: %w", dev.name(), err)
		}
		result.Verified, verified = true, ", verified,"
	}
	if job.steps != "" {
		if result.Steps, err = con.saveSteps(ctx, job, dev, img, out); err != nil {
			return err
		}
	}
	writing := time.Now()
	if err := con.save(ctx, job, job.out, out); err != nil {
		return err
	}
	result.Seconds.Write, result.Seconds.Total = time.Since(writing).Seconds(), time.Since(begun).Seconds()

	con.summarise(dev, "%s (%v) → %s (%v)%s in %.2f s", in.name, img.Shape, streamName(job.out, "standard output"), out.Shape, verified, result.Seconds.Total)
	if con.json {
		result.Device, result.Chain, result.Warnings = dev.name(), p.String(), con.warnings
		result.Input, result.Output = describeFile(job.in, in.Format(), img.Shape), describeFile(job.out, job.format, out.Shape)
		err = writeJSON(results, result)
	}
	return errors.Join(err, runner.Close(), dev.Close())
}

func timed[T any](seconds *float64, work func() (T, error)) (T, error) {
	begun := time.Now()
	result, err := work()
	*seconds = time.Since(begun).Seconds()
	return result, err
}

// fitToInput settles what waited for the input's header, the output's format
// and depth, and returns the pipeline to run.
func (con *console) fitToInput(job *filterJob, in *imageio.Reader) (*pipeline.Pipeline, error) {
	if !job.hasFormat {
		job.format = in.Format()
		if err := job.checkDepth(); err != nil {
			return nil, err
		}
	}
	if job.quality != 0 && job.format != imageio.JPEG {
		con.warn(fmt.Sprintf("--quality has no effect on %v", job.format))
	}
	out, err := job.configure(job.chain).Output(in.Shape())
	if err != nil {
		return nil, err
	}
	if !holds(job.format, out.Depth) {
		// The pipeline rounds straight to the file's depth: an encoder would round a second time.
		job.depth = imageops.Uint8
		if holds(job.format, imageops.Uint16) {
			job.depth = imageops.Uint16
		}
		loss := "rounded"
		if out.Depth == imageops.Float32 {
			loss = "clamped to 0…1 and rounded"
		}
		con.warn(fmt.Sprintf("%v cannot hold %v samples, so they are %s to %v; TIFF would keep them", job.format, out.Depth, loss, job.depth))
		out.Depth = job.depth
	}
	if err := hostmem.Check(float64(in.Shape().Bytes()) + float64(out.Bytes())); err != nil {
		return nil, fmt.Errorf("%v → %v: %w", in.Shape(), out, err)
	}
	return job.configure(job.chain), nil
}

// configure applies the flags to the chain, or to a part of it.
func (job *filterJob) configure(p *pipeline.Pipeline) *pipeline.Pipeline {
	p = p.WithBorder(job.border)
	if job.depth != 0 {
		p = p.WithDepth(job.depth)
	}
	if job.noFuse {
		p = p.Unfused()
	}
	return p
}

func explain(ctx context.Context, runner *pipeline.Runner, in imageops.Shape, withSource bool) ([]passEntry, error) {
	passes, err := runner.Explain(ctx, in)
	entries := make([]passEntry, len(passes))
	for i, pass := range passes {
		entries[i].Description = pass.Description
		if withSource {
			entries[i].Source = pass.Source
		}
	}
	return entries, err
}

func writePasses(w io.Writer, passes []passEntry) {
	for i, pass := range passes {
		fmt.Fprintf(w, "pass %d: %s\n", i+1, pass.Description)
		if pass.Source != "" {
			fmt.Fprintf(w, "\n%s\n", pass.Source)
		}
	}
}

// input is an image file whose header has been read.
type input struct {
	*imageio.Reader
	io.Closer
	name string
}

func openInput(path string, stdin io.Reader) (in input, err error) {
	file := io.NopCloser(stdin)
	if path != standardStream {
		if file, err = os.Open(path); err != nil {
			return in, err
		}
	}
	in = input{Closer: file, name: streamName(path, "standard input")}
	if in.Reader, err = imageio.NewReader(file); err != nil {
		return in, errors.Join(naming(in.name, err), file.Close())
	}
	return in, nil
}

func (in input) decode(ctx context.Context) (*imageops.Image, error) {
	img, err := in.Decode(ctx)
	if err != nil {
		return nil, naming(in.name, err)
	}
	return img, nil
}

func streamName(path, stream string) string {
	if path == standardStream {
		return stream
	}
	return path
}
