package imagecmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
)

// Plan is [batch.Request.Plan], with a refusal as a wrong call.
func Plan(ctx context.Context, request batch.Request) (batch.Plan, error) {
	plan, err := request.Plan(ctx)
	if errors.As(err, new(batch.RefusedError)) {
		err = work.WrongCall("%w", err)
	}
	return plan, err
}

// Watch shows a batch's progress, warnings and failures, until end is called.
func Watch(con *console.Console, plan batch.Plan) (_ engine.Watcher, end func()) {
	todo := slices.DeleteFunc(slices.Clone(plan.Files), func(file batch.File) bool { return file.Skip })
	bar, warnings := con.NewProgress(len(todo)), &warningCounter{con: con, byKey: map[string]*warningKind{}}
	return engine.Watcher{Begin: bar.ForFile, Warn: warnings.add, Failed: con.PrintLine}, func() {
		bar.Close()
		warnings.close()
	}
}

// A Tally is what --json counts of a batch.
type Tally struct {
	Shard        string `json:"shard,omitempty"`
	Done         int    `json:"done"`
	Failed       int    `json:"failed"`
	Unfinished   int    `json:"unfinished"`
	OtherFiles   int    `json:"other_files"`
	OtherFolders int    `json:"other_folders"`

	skipped   int
	wrongCall bool
}

// NewTally returns one that has no file yet.
func NewTally(shard batch.Shard, plan batch.Plan) Tally {
	t := Tally{OtherFiles: plan.OtherFiles, OtherFolders: plan.OtherFolders}
	if shard.Count > 0 {
		t.Shard = shard.String()
	}
	return t
}

// Add counts a file.
func (t *Tally) Add(o engine.Outcome) {
	switch o.Status {
	case engine.Done:
		t.Done++
	case engine.Skipped:
		t.skipped++
	case engine.Failed:
		t.Failed++
	default:
		t.Unfinished++
	}
	t.wrongCall = t.wrongCall || o.WrongCall
}

// Summary accounts for all that was found, as in "9 files → out (1 failed, 2 other files passed over)".
func (t Tally) Summary(result string) string {
	var notes []string
	note := func(n int, text string) {
		if n > 0 {
			notes = append(notes, text)
		}
	}
	note(t.Failed, fmt.Sprint(t.Failed, " failed"))
	note(t.Unfinished, fmt.Sprint(t.Unfinished, " unfinished"))
	note(t.skipped, fmt.Sprint(t.skipped, " skipped as done"))
	note(t.OtherFiles, console.Counted(t.OtherFiles, "non-image")+" passed over")
	note(t.OtherFolders, console.Counted(t.OtherFolders, "folder")+" not entered")
	text := fmt.Sprintf("%s → %s", console.Counted(t.Done, "file"), result)
	if t.Shard != "" {
		text = fmt.Sprintf("shard %s: %s", t.Shard, text)
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	return text
}

// Err returns the batch's error, given the one that stopped it, if any did.
func (t Tally) Err(stopped error) error {
	files := console.Counted(t.Done+t.skipped+t.Failed+t.Unfinished, "file")
	switch {
	case stopped != nil:
		return fmt.Errorf("the batch stopped, since the other files would fail too: %w", stopped)
	case t.wrongCall:
		return work.WrongCall("%d of %s failed", t.Failed, files)
	case t.Failed > 0:
		return fmt.Errorf("%d of %s failed", t.Failed, files)
	}
	return nil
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
