package measurecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/imagecmd"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/measure"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/pipeline"
)

// A command has the action, and the console on which it prints.
type command struct{ *console.Console }

// report is what --json prints, for one file as for many.
type report struct {
	Device   string `json:"device"`
	Chain    string `json:"chain,omitempty"`
	Table    string `json:"table,omitempty"`
	Objects  int    `json:"objects"`
	Verified bool   `json:"verified"`
	imagecmd.Tally
	Files   []measure.Row `json:"files"`
	Seconds struct {
		Total float64 `json:"total"`
	} `json:"seconds"`
}

func (cmd command) measure(c *cli.Context) error {
	ctx, begun := c.Context, clock.Now()
	job, err := parseCall(c)
	if err != nil {
		return err
	}
	var plan batch.Plan
	waitForDevice := imagecmd.OpenDevice(c, job.isBatch, func() float64 {
		if job.isBatch {
			return job.SecondsInGo(plan.Due())
		}
		return job.SecondsInGo(job.request.Inputs)
	})
	if job.objects != "" {
		job.Chain, err = pipeline.New()
	} else {
		job.Chain, job.chainFiles, err = imagecmd.ParseChain(ctx, cmd.Console, c.String("chain"), &job.Settings)
	}
	if err != nil {
		return err
	}
	plan, paths, err := cmd.plan(ctx, job)
	if err != nil {
		return err
	}
	job.Stdin = cmd.Stdin
	e, table := engine.New(&job.Settings, waitForDevice), measure.NewTable(ctx, len(paths), job.separator)
	defer table.Close()

	r := report{Chain: job.Chain.String(), Tally: imagecmd.NewTally(job.request.Shard, plan)}
	var stopped error
	if r.Files, stopped = cmd.run(ctx, job, e, plan, paths, table); stopped != nil && !job.isBatch || errors.As(stopped, new(engine.DeviceError)) {
		return stopped
	}
	dev, err := e.Device()
	if err != nil {
		return err
	}
	var findings []engine.Findings
	for _, row := range r.Files {
		r.Add(row.Outcome)
		r.Objects, findings = r.Objects+row.Objects, append(findings, row.Findings)
	}
	// A table of no file would say that there are no objects, and take the place of a good one.
	if stopped == nil && (r.Done > 0 || r.Failed == 0) && job.out != "" {
		if err := cmd.writeTable(ctx, job, table); err != nil {
			return err
		}
		r.Table = work.Legible(job.out)
	}
	r.Device, r.Verified, r.Seconds.Total = dev.Name(), job.Verify && r.Done > 0, clock.Since(begun).Seconds()
	cmd.Summarise(dev, "%s%s in %.2f s", r.summary(job), imagecmd.Remarks(r.Verified, nil, findings...), r.Seconds.Total)
	if cmd.JSON {
		err = console.WriteJSON(cmd.ResultsBeside(job.out), r)
	}
	return cmp.Or(err, r.Err(stopped))
}

// summary is as in "cells.tif → cells.csv with 96 objects".
func (r report) summary(job *call) string {
	result := console.Counted(r.Objects, "object")
	if r.Table != "" {
		result = work.StreamName(r.Table, "standard output") + " with " + result
	} else if job.out != "" {
		result = "no table"
	}
	if job.isBatch {
		return r.Summary(result)
	}
	return work.StreamName(job.request.Inputs[0], "standard input") + " → " + result
}

// run measures under a progress bar. Outside a batch, a bad file's error is the command's.
func (cmd command) run(ctx context.Context, job *call, e *engine.Engine, plan batch.Plan, paths []measure.Paths, table *measure.Table) ([]measure.Row, error) {
	if job.isBatch {
		watcher, end := imagecmd.Watch(cmd.Console, plan)
		defer end()
		return job.RunBatch(ctx, e, plan, paths, table, watcher)
	}
	bar := cmd.NewProgress(1)
	defer bar.Close()
	found, err := job.Run(ctx, e, paths[0], engine.Listener{OnWarning: cmd.Warn, OnPage: bar.ForPages()}, table, 0)
	return []measure.Row{{Outcome: engine.Outcome{Status: engine.Done}, Report: found}}, err
}

func (cmd command) writeTable(ctx context.Context, job *call, table *measure.Table) error {
	write := func(w io.Writer) error { return table.Write(w, job.Channel != measure.AsItIs) }
	if job.out == work.StandardStream { // it is whole already
		return work.Await(ctx, func() error { return write(cmd.Stdout) })
	}
	if job.tableAmongPictures() {
		if err := os.MkdirAll(filepath.Dir(job.out), 0o777); err != nil {
			return err
		}
	}
	return atomicfile.Write(ctx, job.out, write)
}

// tableAmongPictures reports whether the table lies in a folder that is an output, and need not exist yet.
func (job *call) tableAmongPictures() bool {
	return job.isBatch && slices.ContainsFunc(job.pictures(), func(p picture) bool { return console.SamePath(filepath.Dir(job.out), p.path) })
}

// plan names all files, and finds before any work an output that cannot be written or would replace an input.
func (cmd command) plan(ctx context.Context, job *call) (batch.Plan, []measure.Paths, error) {
	outputs, kept := console.FilesAs("the table", job.out), append(job.chainFiles.All(), console.FilesAs("--objects", job.objects)...)
	if !job.isBatch {
		outputs = slices.Concat(outputs, console.FilesAs("--labels", job.labels), console.FilesAs("--overlay", job.overlay))
		kept = append(kept, console.FilesAs("the input", work.StreamName(job.request.Inputs[0], "/dev/stdin"))...) // the shell may have opened a file for it
	}
	err := cmd.KeepApart(outputs, kept)
	if _, missing := os.Stat(filepath.Dir(job.out)); err == nil && (missing == nil || !job.tableAmongPictures()) {
		err = console.CheckOutput(job.out)
	}
	if err != nil {
		return batch.Plan{}, nil, err
	}
	if job.isBatch {
		return cmd.planBatch(ctx, job)
	}
	paths := measure.Paths{In: job.request.Inputs[0], Objects: job.objects, Labels: batch.File{Out: job.labels}, Overlay: batch.File{Out: job.overlay}}
	return batch.Plan{}, []measure.Paths{paths}, cmp.Or(console.CheckOutput(job.labels), console.CheckOutput(job.overlay))
}

// planBatch plans once for the inputs, and once more for each folder of outputs.
func (cmd command) planBatch(ctx context.Context, job *call) (batch.Plan, []measure.Paths, error) {
	request := job.request
	request.Once, request.PassOver = true, []string{job.objects, job.labels, job.overlay}
	request.AlsoRead = slices.Concat(job.chainFiles.Pictures, job.chainFiles.Weights)
	request.AlsoWritten = []string{cmd.TracePath, job.out}
	plan, err := imagecmd.Plan(ctx, request)
	if err != nil {
		return plan, nil, err
	}
	paths, inFolder := make([]measure.Paths, len(plan.Files)), isFolder(job.objects)
	for i, file := range plan.Files {
		if paths[i] = (measure.Paths{In: file.In, Objects: job.objects}); inFolder {
			paths[i].Objects = measure.ObjectsFor(job.objects, file.Stem)
		}
		request.AlsoRead = append(request.AlsoRead, paths[i].Objects)
	}
	if _, err := os.Stat(job.objects); err != nil && job.objects != "" {
		return plan, nil, fmt.Errorf("--objects: %w", err)
	}
	for _, p := range job.pictures() {
		request.OutDir, request.Extension = p.path, p.extension
		own, err := imagecmd.Plan(ctx, request)
		if err == nil {
			err = console.CheckFolder(p.path)
		}
		if err == nil && !slices.Equal(own.Inputs, plan.Inputs) {
			err = errors.New("the inputs changed while they were listed")
		}
		if err != nil {
			return plan, nil, fmt.Errorf("%s %s: %w", p.flag, p.path, err)
		}
		for i, file := range own.Files {
			*p.in(&paths[i]) = file
		}
	}
	return plan, paths, nil
}
