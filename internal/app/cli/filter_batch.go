package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// batchReport is what --json prints for a batch.
type batchReport struct {
	Device       string     `json:"device"`
	Chain        string     `json:"chain"`
	Shard        string     `json:"shard,omitempty"`
	Done         int        `json:"done"`
	Skipped      int        `json:"skipped"`
	Failed       int        `json:"failed"`
	Unfinished   int        `json:"unfinished"`
	OtherFiles   int        `json:"other_files"`
	OtherFolders int        `json:"other_folders"`
	Files        []batchRow `json:"files"`
	Seconds      struct {
		Total float64 `json:"total"`
	} `json:"seconds"`
}

type batchRow struct {
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	fileReport
}

// The statuses of a batch's files.
const (
	fileDone       = "done"
	fileSkipped    = "skipped"
	fileFailed     = "failed"
	fileUnfinished = "unfinished" // the batch stopped first
)

func (con *console) filterBatch(ctx context.Context, e *engine, begun time.Time) error {
	request := e.job.batch
	request.AlsoRead = slices.Concat(e.job.chainFiles.pictures, e.job.chainFiles.weights)
	for _, file := range con.traceFile {
		request.AlsoWritten = file.path
	}
	plan, err := request.Plan(ctx)
	if errors.As(err, new(batch.RefusedError)) {
		return wrongCall("%w", err)
	} else if err != nil {
		return err
	}
	if err := checkFolder(request.OutDir); err != nil {
		return fmt.Errorf("--out-dir %s: %w", request.OutDir, err)
	}
	if err := os.MkdirAll(request.OutDir, 0o777); err != nil {
		return err
	}
	rows, stopped := con.filterFiles(ctx, e, plan.Files)
	if errors.As(stopped, new(deviceError)) {
		return stopped
	}
	dev, err := e.device()
	if err != nil {
		return err
	}

	report := newBatchReport(e.job, plan, rows)
	report.Device, report.Seconds.Total = dev.name(), time.Since(begun).Seconds()
	con.summarise(dev, "%s in %.2f s", report.summary(e.job), report.Seconds.Total)
	if con.json {
		if err := writeJSON(con.stdout, report); err != nil {
			return err
		}
	}
	switch {
	case stopped != nil:
		return fmt.Errorf("the batch stopped, since the other files would fail too: %w", stopped)
	case report.Failed > 0:
		return fmt.Errorf("%d of %s failed", report.Failed, counted(len(rows), "file"))
	}
	return nil
}

// filterFiles returns a row for each file, and the error that stopped the batch, if one did.
func (con *console) filterFiles(ctx context.Context, e *engine, files []batch.File) ([]batchRow, error) {
	rows := make([]batchRow, len(files))
	var todo []int
	for i, file := range files {
		rows[i].Status, rows[i].Input.Path, rows[i].Output.Path = fileSkipped, file.In, file.Out
		if !file.Skip {
			rows[i].Status, todo = fileUnfinished, append(todo, i)
		}
	}
	settings := schedule.From(ctx)
	workers := settings.Int("batch.files", batch.Workers())
	// Pinning takes as long as many transfers save, so it needs files to come that will reuse it.
	const reusesToRepay = 16
	lastToPin := len(todo) - settings.Int("batch.pin", reusesToRepay*workers) - 1
	if lastToPin >= 0 {
		go e.pinOnceOpen()
	}

	bar, warnings := con.newProgress(len(todo)), newWarningCounter(con)
	defer warnings.close()
	defer bar.close()
	err := batch.Run(ctx, len(todo), workers, func(ctx context.Context, turn int) error {
		if turn > lastToPin {
			e.memory.StopPinning()
		}
		file, step := files[todo[turn]], bar.forFile()
		task := &fileTask{
			engine: e, con: con, in: file.In, out: file.Out, extension: filepath.Ext(file.Out), begun: time.Now(),
			onWarning: func(message string) { warnings.add(file.In, message) },
			onPage:    step.page,
		}
		defer step.finish()
		ctx, end := trace.Apart(ctx, "file", file.In)
		defer end()
		return con.filterRow(ctx, task, file.Err, &rows[todo[turn]])
	})
	return rows, err
}

// filterRow reports a bad file and goes on. It returns only what stops the batch.
func (con *console) filterRow(ctx context.Context, task *fileTask, err error, row *batchRow) error {
	if err == nil {
		err = guard(func() error { return task.run(ctx) })
		row.fileReport = task.report
	}
	switch {
	case err == nil:
		row.Status = fileDone
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if !strings.Contains(err.Error(), task.in) && !errors.As(err, new(deviceError)) {
		err = naming(task.in, err)
	}
	row.Status, row.Error = fileFailed, err.Error()
	if batch.Stops(err) || errors.As(err, new(deviceError)) {
		return err
	}
	con.printLine(err.Error())
	return nil
}

// pinOnceOpen pins the images' memory if the device has to copy it.
func (e *engine) pinOnceOpen() {
	if dev, err := e.device(); err == nil && dev.cl != nil && !dev.cl.Info().UnifiedMemory {
		e.memory.PinOn(dev.cl)
	}
}

func newBatchReport(job *filterJob, plan batch.Plan, rows []batchRow) batchReport {
	count := map[string]int{}
	for _, row := range rows {
		count[row.Status]++
	}
	report := batchReport{
		Chain: job.chain.String(), Files: rows, OtherFiles: plan.OtherFiles, OtherFolders: plan.OtherFolders,
		Done: count[fileDone], Skipped: count[fileSkipped], Failed: count[fileFailed], Unfinished: count[fileUnfinished],
	}
	if job.batch.Shard.Count > 0 {
		report.Shard = job.batch.Shard.String()
	}
	return report
}

// summary accounts for all that was found, as in "9 files → out (1 failed, 2 other files passed over)".
func (r batchReport) summary(job *filterJob) string {
	var notes []string
	note := func(n int, text string) {
		if n > 0 {
			notes = append(notes, text)
		}
	}
	note(r.Failed, fmt.Sprint(r.Failed, " failed"))
	note(r.Unfinished, fmt.Sprint(r.Unfinished, " unfinished"))
	note(r.Skipped, fmt.Sprint(r.Skipped, " skipped as done"))
	note(r.OtherFiles, counted(r.OtherFiles, "non-image")+" passed over")
	note(r.OtherFolders, counted(r.OtherFolders, "folder")+" not entered")
	text := fmt.Sprintf("%s → %s", counted(r.Done, "file"), job.batch.OutDir)
	if r.Shard != "" {
		text = fmt.Sprintf("shard %s: %s", r.Shard, text)
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	if job.verify && r.Done > 0 {
		text += ", verified,"
	}
	return text
}
