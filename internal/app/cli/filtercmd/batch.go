package filtercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/filter"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
)

// batchReport is what --json prints for a batch.
type batchReport struct {
	Device       string       `json:"device"`
	Chain        string       `json:"chain"`
	Shard        string       `json:"shard,omitempty"`
	Done         int          `json:"done"`
	Skipped      int          `json:"skipped"`
	Failed       int          `json:"failed"`
	Unfinished   int          `json:"unfinished"`
	OtherFiles   int          `json:"other_files"`
	OtherFolders int          `json:"other_folders"`
	Files        []filter.Row `json:"files"`
	Seconds      struct {
		Total float64 `json:"total"`
	} `json:"seconds"`
}

func (cmd command) filterBatch(ctx context.Context, job *call, e *filter.Engine, begun time.Time) error {
	request := job.batch
	request.AlsoRead = slices.Concat(job.chainFiles.pictures, job.chainFiles.weights)
	request.AlsoWritten = cmd.TracePath
	plan, err := request.Plan(ctx)
	if errors.As(err, new(batch.RefusedError)) {
		return work.WrongCall("%w", err)
	} else if err != nil {
		return err
	}
	if err := console.CheckFolder(request.OutDir); err != nil {
		return fmt.Errorf("--out-dir %s: %w", request.OutDir, err)
	}
	rows, stopped := cmd.filterFiles(ctx, e, plan)
	if errors.As(stopped, new(filter.DeviceError)) {
		return stopped
	}
	dev, err := e.Device()
	if err != nil {
		return err
	}

	report := newBatchReport(job, plan, rows)
	report.Device, report.Seconds.Total = dev.Name(), clock.Since(begun).Seconds()
	cmd.Summarise(dev, "%s in %.2f s", report.summary(job), report.Seconds.Total)
	if cmd.JSON {
		if err := console.WriteJSON(cmd.Stdout, report); err != nil {
			return err
		}
	}
	switch {
	case stopped != nil:
		return fmt.Errorf("the batch stopped, since the other files would fail too: %w", stopped)
	case slices.ContainsFunc(rows, func(row filter.Row) bool { return row.WrongCall }):
		return work.WrongCall("%d of %s failed", report.Failed, console.Counted(len(rows), "file"))
	case report.Failed > 0:
		return fmt.Errorf("%d of %s failed", report.Failed, console.Counted(len(rows), "file"))
	}
	return os.MkdirAll(request.OutDir, 0o777) // an empty shard has made none
}

// filterFiles runs a batch under a progress bar.
func (cmd command) filterFiles(ctx context.Context, e *filter.Engine, plan batch.Plan) ([]filter.Row, error) {
	todo := slices.DeleteFunc(slices.Clone(plan.Files), func(file batch.File) bool { return file.Skip })
	bar, warnings := cmd.NewProgress(len(todo)), &warningCounter{con: cmd.Console, byKey: map[string]*warningKind{}}
	defer warnings.close()
	defer bar.Close()
	return e.RunBatch(ctx, plan, filter.Watcher{Begin: bar.ForFile, Warn: warnings.add, Failed: cmd.PrintLine})
}

func newBatchReport(job *call, plan batch.Plan, rows []filter.Row) batchReport {
	count := map[string]int{}
	for _, row := range rows {
		count[row.Status]++
	}
	report := batchReport{
		Chain: job.Chain.String(), Files: rows, OtherFiles: plan.OtherFiles, OtherFolders: plan.OtherFolders,
		Done: count[filter.Done], Skipped: count[filter.Skipped], Failed: count[filter.Failed], Unfinished: count[filter.Unfinished],
	}
	if job.batch.Shard.Count > 0 {
		report.Shard = job.batch.Shard.String()
	}
	return report
}

// summary accounts for all that was found, as in "9 files → out (1 failed, 2 other files passed over)".
func (r batchReport) summary(job *call) string {
	var notes []string
	note := func(n int, text string) {
		if n > 0 {
			notes = append(notes, text)
		}
	}
	note(r.Failed, fmt.Sprint(r.Failed, " failed"))
	note(r.Unfinished, fmt.Sprint(r.Unfinished, " unfinished"))
	note(r.Skipped, fmt.Sprint(r.Skipped, " skipped as done"))
	note(r.OtherFiles, console.Counted(r.OtherFiles, "non-image")+" passed over")
	note(r.OtherFolders, console.Counted(r.OtherFolders, "folder")+" not entered")
	text := fmt.Sprintf("%s → %s", console.Counted(r.Done, "file"), job.batch.OutDir)
	if r.Shard != "" {
		text = fmt.Sprintf("shard %s: %s", r.Shard, text)
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	var reports []filter.Report
	for _, row := range r.Files {
		reports = append(reports, row.Report)
	}
	return text + remarks(job.Verify != nil && r.Done > 0, reports...)
}

// namedWarnings is how many files are named for one kind of warning.
const namedWarnings = 3

// A warningCounter keeps a warning that holds for a thousand files to a few lines.
type warningCounter struct {
	con   *console.Console
	mutex sync.Mutex
	kinds []*warningKind // in the order of their first files
	byKey map[string]*warningKind
}

type warningKind struct {
	example string
	files   int
}

// add takes warnings that differ only in their numbers to be of one kind.
func (w *warningCounter) add(path, message string) {
	key := strings.Join(strings.FieldsFunc(message, unicode.IsDigit), "#")
	w.mutex.Lock()
	defer w.mutex.Unlock()
	kind := w.byKey[key]
	if kind == nil {
		kind = &warningKind{example: message}
		w.byKey[key], w.kinds = kind, append(w.kinds, kind)
	}
	if kind.files++; kind.files <= namedWarnings {
		w.con.Note("warning: %s: %s", path, message)
	}
}

// close counts the files that were not named.
func (w *warningCounter) close() {
	for _, kind := range w.kinds {
		if more := kind.files - namedWarnings; more > 0 {
			w.con.Note("warning: likewise for %s, which --json lists: %s", console.Counted(more, "more file"), kind.example)
		}
	}
}
