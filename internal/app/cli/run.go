package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/userkernel"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

func runCommand(con *console) *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run, time and check a kernel of your own",
		ArgsUsage: "FILE.cl [KERNEL]",
		Description: help(`Arguments go by name, and their types are read from the kernel:
  int, float, float4    a number, or numbers with commas between; @step
  __global, __constant  an array or image file; random:N, zeros:N, ones:N, range:N; 1,2,3
  __local               a count of elements; @group is one for each work-item
  image2d_t, sampler_t  an image file; words such as linear,clamp
An --out buffer with no --arg starts as zeros, of the global size. After --steps
with --swap, the result is in the parameter that the kernel writes, for any count.`,
			"clkit run hello.cl --global 4",
			"clkit run scale.cl twice --global 1001 --arg a=a.npy --arg by=2.5 --out b=b.npy",
			"clkit run heat.cl --global 640x480 --arg now=in.png --arg alpha=0.2 --steps 100 --swap now,next --out next=out.png",
			"clkit run sum.cl --global 4096 --group 64 --arg a=random --arg tile=@group --arg total=zeros:1 --check"),
		Flags:  runFlags(),
		Action: con.runKernel,
	}
}

func (con *console) runKernel(c *cli.Context) error {
	ctx := c.Context
	if userkernel.IsWorker() {
		return userkernel.Serve(ctx, con.stdin, con.stdout)
	}
	job, err := parseRunJob(c)
	if err != nil {
		return err
	}
	if err := con.checkRunOutputs(job, c.String("out-dir")); err != nil {
		return err
	}
	var sweep sweepFiles
	job.BeforeLaunch = func(kernel string, sources []string) error {
		if job.Sweep {
			sweep = sweepFilesIn(cmp.Or(c.String("out-dir"), kernel+"-sweep"))
		}
		return con.keepRunFilesApart(job, sweep, sources)
	}
	if job.Check && job.Device != os.Getenv("CLKIT_DEVICE") && !strings.Contains("oclgrind emulator", strings.ToLower(job.Device)) {
		con.warn("--check runs on the Oclgrind emulator, not on --device " + job.Device)
	}
	if slices.ContainsFunc(slices.Concat(job.Args, job.Expected), func(s userkernel.Setting) bool { return s.Value == standardStream }) {
		if job.Stdin, err = background(ctx, func() ([]byte, error) { return hostmem.ReadAll(con.stdin, 0) })(); err != nil {
			return err
		}
	}
	var printed strings.Builder
	if job.Printf, job.Warn = con.stdout, con.warn; con.json {
		job.Printf = &printed
	}

	report, failure := userkernel.Run(ctx, job)
	if wrong, ok := errors.AsType[*userkernel.CallError](failure); ok {
		return wrongCallError{wrong}
	}
	if report == nil {
		// What a kernel printed before it went wrong may be the best clue.
		_, _ = io.WriteString(con.stderr, printed.String())
		return failure
	}
	result := runResult{job: job, Report: report, printed: printed.String(), failure: failure}
	if job.Sweep && report.Sweep != nil {
		if err := sweep.save(ctx, report); err != nil {
			return errors.Join(failure, err)
		}
		result.sweepFiles = []string{sweep.table, sweep.plot}
	}
	if err := saveRunOutputs(ctx, report.Outputs); err != nil {
		return err
	}
	return errors.Join(failure, con.printRun(result))
}
