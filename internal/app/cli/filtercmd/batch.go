package filtercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/cli/imagecmd"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/filter"
	"github.com/clkit-go/clkit/internal/base/clock"
)

// batchReport is what --json prints for a batch.
type batchReport struct {
	Device string `json:"device"`
	Chain  string `json:"chain"`
	imagecmd.Tally
	Skipped int          `json:"skipped"`
	Files   []filter.Row `json:"files"`
	Seconds struct {
		Total float64 `json:"total"`
	} `json:"seconds"`
}

func (cmd command) filterBatch(ctx context.Context, job *call, e *engine.Engine, begun time.Time) error {
	request := job.batch
	request.AlsoRead, request.AlsoWritten = slices.Concat(job.chainFiles.Pictures, job.chainFiles.Weights), []string{cmd.TracePath}
	plan, err := imagecmd.Plan(ctx, request)
	if err != nil {
		return err
	}
	if err := console.CheckFolder(request.OutDir); err != nil {
		return fmt.Errorf("--out-dir %s: %w", request.OutDir, err)
	}
	job.inputs = plan.Due()
	watcher, end := imagecmd.Watch(cmd.Console, plan)
	rows, stopped := job.RunBatch(ctx, e, plan, watcher)
	if end(); errors.As(stopped, new(engine.DeviceError)) {
		return stopped
	}
	dev, err := e.Device()
	if err != nil {
		return err
	}

	report := batchReport{Device: dev.Name(), Chain: job.Chain.String(), Tally: imagecmd.NewTally(request.Shard, plan), Files: rows}
	var reports []filter.Report
	for _, row := range rows {
		report.Add(row.Outcome)
		reports = append(reports, row.Report)
	}
	report.Skipped, report.Seconds.Total = len(rows)-report.Done-report.Failed-report.Unfinished, clock.Since(begun).Seconds()
	cmd.Summarise(dev, "%s%s in %.2f s", report.Summary(request.OutDir), remarks(job.Verify != nil && report.Done > 0, reports...), report.Seconds.Total)
	if cmd.JSON {
		err = console.WriteJSON(cmd.Stdout, report)
	}
	if err = cmp.Or(err, report.Err(stopped)); err != nil {
		return err
	}
	return os.MkdirAll(request.OutDir, 0o777) // an empty shard has made none
}
