package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/clkit-go/clkit/internal/app/userkernel"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// checkRunOutputs finds a file that cannot be written, and creates nothing. An
// output such as /dev/stdout becomes "-", and so is printed in its turn.
func (con *console) checkRunOutputs(job *userkernel.Job, sweepFolder string) error {
	for i, out := range job.Outputs {
		switch {
		case !con.isStandardOutput(out.Value):
		case isBareStream(out.Value):
			job.Outputs[i].Value = standardStream
		default:
			return wrongCall("--out %s=%s is also standard output, where the kernel and --json print", out.Name, out.Value)
		}
		if err := checkOutput(job.Outputs[i].Value); err != nil {
			return err
		}
	}
	if sweepFolder != "" {
		if err := checkFolder(sweepFolder); err != nil {
			return err
		}
	}
	return con.keepRunFilesApart(job, sweepFiles{}, []string{job.File})
}

// keepRunFilesApart lets an --out replace the file of an --arg, and nothing else.
func (con *console) keepRunFilesApart(job *userkernel.Job, sweep sweepFiles, sources []string) error {
	swept := filesAs("the sweep's", sweep.table, sweep.plot)
	outputs := slices.Concat(swept, filesOf("--out", job.Outputs))
	kept := slices.Concat(filesAs("the source", sources...), filesOf("--expect", job.Expected))
	return cmp.Or(con.keepApart(outputs, kept), con.keepApart(swept, filesOf("--arg", job.Args)))
}

func filesOf(flag string, settings []userkernel.Setting) (files []usedFile) {
	for _, setting := range settings {
		files = append(files, filesAs(flag, setting.Value)...)
	}
	return files
}

func saveRunOutputs(ctx context.Context, outputs []userkernel.Output) error {
	defer trace.Span(ctx, "write")()
	for _, out := range outputs {
		if out.Path == standardStream {
			continue
		}
		err := atomicfile.Write(ctx, out.Path, func(w io.Writer) error {
			_, err := w.Write(out.Content)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sweepFiles holds the paths that --sweep writes.
type sweepFiles struct{ table, plot string }

func sweepFilesIn(folder string) sweepFiles {
	return sweepFiles{filepath.Join(folder, "sweep.csv"), filepath.Join(folder, "sweep.svg")}
}

func (f sweepFiles) save(ctx context.Context, report *userkernel.Report) error {
	if err := os.MkdirAll(filepath.Dir(f.table), 0o777); err != nil {
		return err
	}
	return errors.Join(atomicfile.Write(ctx, f.table, report.WriteSweepCSV), atomicfile.Write(ctx, f.plot, report.WriteSweepSVG))
}
