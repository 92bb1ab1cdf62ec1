package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// checkOutputs finds an output that cannot be written before any work is done for it.
func (job *filterJob) checkOutputs() error {
	if job.steps != "" {
		if err := checkFolder(job.steps); err != nil {
			return fmt.Errorf("--steps %s: %w", job.steps, err)
		}
	}
	// OUT may lie in the folder of the steps, which need not exist yet.
	_, err := os.Stat(job.steps)
	inNewFolder := err != nil && job.steps != "" && samePath(filepath.Dir(job.out), job.steps)
	if job.out == standardStream || inNewFolder {
		return nil
	}
	return atomicfile.Check(job.out)
}

// checkFolder tests, without creating it, that files could be written in dir.
func checkFolder(dir string) error {
	for {
		info, err := os.Stat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
			dir = filepath.Dir(dir)
		case err != nil:
			return err
		case !info.IsDir():
			return fmt.Errorf("%s is not a folder", dir)
		default:
			return atomicfile.Check(filepath.Join(dir, "01-step"))
		}
	}
}

// options returns how to encode, but for the metadata and the warnings.
func (t *fileTask) options() []imageio.WriteOption {
	options := []imageio.WriteOption{imageio.WithExtension(t.extension), imageio.WithCompression(t.job.compression)}
	if t.job.quality != 0 {
		options = append(options, imageio.WithQuality(t.job.quality))
	}
	return options
}

// save writes img, which p made of the input, to path.
func (t *fileTask) save(ctx context.Context, path string, img *imageops.Image, p *pipeline.Pipeline) error {
	defer trace.Span(ctx, "write")()
	options := append(t.options(), imageio.WithWarnings(t.warn))
	if !t.job.strip {
		metadata, err := stack.Carry(t.reader, p, t.format, t.warn)
		if err != nil {
			return err
		}
		options = append(options, imageio.WithMetadata(metadata))
	}
	return t.write(ctx, path, func(w io.Writer) error { return imageio.Encode(ctx, w, img, t.format, options...) })
}

// write gives path all that produce writes, or nothing.
func (t *fileTask) write(ctx context.Context, path string, produce func(io.Writer) error) error {
	if path != standardStream {
		if t.job.batch.Recursive {
			folder, _ := filepath.Split(path)
			if err := os.MkdirAll(folder, 0o777); err != nil {
				return err
			}
		}
		return atomicfile.Write(ctx, path, produce)
	}
	if t.reader.Pages() > 1 {
		return spool(ctx, t.con.stdout, produce)
	}
	return sendWhole(ctx, t.con.stdout, produce)
}

// nameSteps gives each step a file that the command has no other use for.
func (t *fileTask) nameSteps() error {
	if t.job.steps == "" {
		return nil
	}
	for i, step := range t.job.chain.Steps() {
		t.steps = append(t.steps, filepath.Join(t.job.steps, fmt.Sprintf("%02d-%s%s", i+1, step.Stage, t.extension)))
	}
	return t.con.keepApart(filesAs("the step", t.steps...), slices.Concat(filesAs("the input", t.in), filesAs("OUT", t.out), t.job.chainFiles.all()))
}

// saveSteps saves the picture after each stage. Each is the chain up to there
// run on the input, so none suffers from the rounding of an earlier one.
func (t *fileTask) saveSteps(ctx context.Context, dev device, in, out *imageops.Image) (err error) {
	if err := os.MkdirAll(t.job.steps, 0o777); err != nil {
		return err
	}
	steps := t.job.chain.Steps()
	for i, step := range steps {
		img, p := out, t.job.configure(step.Pipeline, out.Depth)
		if i < len(steps)-1 {
			if img, err = apply(ctx, dev, p, in); err != nil {
				return fmt.Errorf("--steps: after %s: %w", step.Stage, err)
			}
		}
		if err := t.save(ctx, t.steps[i], img, p); err != nil {
			return err
		}
	}
	return nil
}

func apply(ctx context.Context, dev device, p *pipeline.Pipeline, in *imageops.Image) (*imageops.Image, error) {
	runner, err := dev.runner(p)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return runner.Apply(ctx, in)
}
