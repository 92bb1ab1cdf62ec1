// Package runcmd has the flags and the output of clkit run. Package userkernel
// does the work.
package runcmd

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/userkernel"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A command has the actions, and the console on which they print.
type command struct{ *console.Console }

// Command declares clkit run.
func Command(con *console.Console) *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run, time and check a kernel of your own",
		ArgsUsage: "FILE.cl [KERNEL[,KERNEL...]]",
		Description: console.Help(`Arguments go by name, and their types are read from the kernel:
  int, float, float4    a number, or numbers with commas between; @step
  __global, __constant  an array or image file; random:N, zeros:N, ones:N, range:N; 1,2,3; null
  a struct              its members in order; in a file, a CSV row or a .npy record
  __local               a count of elements; @group is one for each work-item
  image2d_t, image3d_t  an image or array file, of the kind that the kernel reads
  sampler_t             words such as linear,clamp
Each step launches the named kernels in turn, and they share arguments by name.
An --out buffer with no --arg starts as zeros, of the global size. After --steps
with --swap, the result is in the parameter that the kernel writes, for any count.`,
			"clkit run hello.cl --global 4",
			"clkit run scale.cl twice --global 1001 --arg a=a.npy --arg by=2.5 --out b=b.npy",
			"clkit run heat.cl --global 640x480 --arg now=in.png --arg alpha=0.2 --steps 100 --swap now,next --out next=out.png",
			"clkit run sum.cl --global 4096 --group 64 --arg a=random --arg tile=@group --arg total=zeros:1 --check"),
		Flags:  flags(),
		Action: command{con}.runKernel,
	}
}

func (cmd command) runKernel(c *cli.Context) error {
	ctx := c.Context
	if userkernel.IsWorker() {
		return userkernel.Serve(ctx, cmd.Stdin, cmd.Stdout)
	}
	job, err := parseJob(c)
	if err != nil {
		return err
	}
	if err := cmd.checkOutputs(job, c.String("out-dir")); err != nil {
		return err
	}
	var sweep sweepFiles
	job.BeforeLaunch = func(kernel string, sources []string) error {
		if job.Sweep {
			sweep = sweepFilesIn(cmp.Or(c.String("out-dir"), kernel+"-sweep"))
		}
		return cmd.keepFilesApart(job, sweep, sources)
	}
	if job.Check && job.Device != "" && job.Device != os.Getenv("CLKIT_DEVICE") && !strings.Contains("oclgrind emulator", strings.ToLower(job.Device)) {
		cmd.Warn("--check runs on the Oclgrind emulator, not on --device " + job.Device)
	}
	if slices.ContainsFunc(slices.Concat(job.Args, job.Expected), func(s userkernel.Setting) bool { return s.Source() == work.StandardStream }) {
		if job.Stdin, err = work.Background(ctx, func() ([]byte, error) { return hostmem.ReadAll(cmd.Stdin, 0) })(); err != nil {
			return err
		}
	}
	var printed strings.Builder
	if job.Printf, job.Warn = cmd.Stdout, cmd.Warn; cmd.JSON {
		job.Printf = &printed
	}

	report, failure := userkernel.Run(ctx, job)
	if wrong, ok := errors.AsType[*userkernel.CallError](failure); ok {
		return work.WrongCall("%w", wrong)
	}
	if report == nil {
		// What a kernel printed before it went wrong may be the best clue.
		_, _ = io.WriteString(cmd.Stderr, printed.String())
		return failure
	}
	result := runResult{job: job, Report: report, printed: printed.String(), failure: failure}
	if job.Sweep && report.Sweep != nil {
		if err := sweep.save(ctx, report); err != nil {
			return errors.Join(failure, err)
		}
		result.sweepFiles = []string{sweep.table, sweep.plot}
	}
	if err := saveOutputs(ctx, report.Outputs); err != nil {
		return err
	}
	return errors.Join(failure, cmd.printRun(result))
}

// checkOutputs finds a file that cannot be written, and creates nothing. An
// output such as /dev/stdout becomes "-", and so is printed in its turn.
func (cmd command) checkOutputs(job *userkernel.Job, sweepFolder string) error {
	for i, out := range job.Outputs {
		switch {
		case !cmd.IsStandardOutput(out.Value):
		case console.IsBareStream(out.Value):
			job.Outputs[i].Value = work.StandardStream
		default:
			return work.WrongCall("--out %s=%s is also standard output, where the kernel and --json print", out.Name, out.Value)
		}
		if err := console.CheckOutput(job.Outputs[i].Value); err != nil {
			return err
		}
	}
	if sweepFolder != "" {
		if err := console.CheckFolder(sweepFolder); err != nil {
			return err
		}
	}
	return cmd.keepFilesApart(job, sweepFiles{}, []string{job.File})
}

// keepFilesApart lets an --out replace the file of an --arg, and nothing else.
func (cmd command) keepFilesApart(job *userkernel.Job, sweep sweepFiles, sources []string) error {
	swept := console.FilesAs("the sweep's", sweep.table, sweep.plot)
	outputs := slices.Concat(swept, filesOf("--out", job.Outputs))
	kept := slices.Concat(console.FilesAs("the source", sources...), filesOf("--expect", job.Expected))
	return cmp.Or(cmd.KeepApart(outputs, kept), cmd.KeepApart(swept, filesOf("--arg", job.Args)),
		console.KeepOriginal("--sweep", sweep.table, userkernel.SweepTableMark), console.KeepOriginal("--sweep", sweep.plot, userkernel.SweepPlotMark))
}

func filesOf(flag string, settings []userkernel.Setting) (files []console.UsedFile) {
	for _, setting := range settings {
		files = append(files, console.FilesAs(flag, setting.Source())...)
	}
	return files
}

func saveOutputs(ctx context.Context, outputs []userkernel.Output) error {
	defer trace.Span(ctx, "write")()
	for _, out := range outputs {
		if out.Path == work.StandardStream {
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
