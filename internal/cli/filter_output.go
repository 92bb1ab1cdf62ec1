package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/atomicfile"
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
	inNewFolder := err != nil && job.steps != "" && filepath.Dir(job.out) == filepath.Clean(job.steps)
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

// save writes img to path in the job's format, whole or not at all.
func (con *console) save(ctx context.Context, job filterJob, path string, img *imageops.Image) error {
	options := []imageio.Option{imageio.OnWarning(con.warn)}
	if job.quality != 0 {
		options = append(options, imageio.Quality(job.quality))
	}
	encode := func(w io.Writer) error { return imageio.Encode(ctx, w, img, job.format, options...) }
	if path != standardStream {
		return atomicfile.Write(ctx, path, encode)
	}
	var whole bytes.Buffer
	if err := encode(&whole); err != nil {
		return err
	}
	_, err := background(ctx, func() (int64, error) { return whole.WriteTo(con.stdout) })()
	return err
}

// saveSteps saves the picture after each stage, and returns the files' paths.
// Each is the chain up to there run on the input, so none suffers from the
// rounding of an earlier one.
func (con *console) saveSteps(ctx context.Context, job filterJob, dev device, in, out *imageops.Image) (paths []string, err error) {
	if err := os.MkdirAll(job.steps, 0o777); err != nil {
		return nil, err
	}
	extension := "." + strings.ToLower(job.format.String())
	if named, err := imageio.FormatOf(job.out); err == nil && named == job.format {
		extension = filepath.Ext(job.out)
	}
	steps := job.chain.Steps()
	for i, step := range steps {
		img := out
		if i < len(steps)-1 {
			if img, err = apply(ctx, dev, job.configure(step.Pipeline), in); err != nil {
				return nil, fmt.Errorf("--steps: after %s: %w", step.Stage, err)
			}
		}
		path := filepath.Join(job.steps, fmt.Sprintf("%02d-%s%s", i+1, step.Stage, extension))
		if err := con.save(ctx, job, path, img); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func apply(ctx context.Context, dev device, p *pipeline.Pipeline, in *imageops.Image) (*imageops.Image, error) {
	runner, err := dev.runner(p)
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return runner.Apply(ctx, in)
}
