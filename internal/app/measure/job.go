// Package measure does the work of clkit measure. [Job.Run] finds the objects of one file
// and gives their rows to a [Table], which joins those of all files.
package measure

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
)

// A Job says what is measured in each file.
type Job struct {
	engine.Settings
	Channel        int // that the chain sees, or AsItIs
	Slices, Frames Range
	Verify         bool
	MakeFolders    bool // an output's folder is created if it is missing
}

// AsItIs stands for no choice of a channel.
const AsItIs = -1

// A Range is some slices or frames, counted from 0. The zero Range is all of them.
type Range struct {
	From int
	End  int // just past the last, or 0 for as many as there are
}

// ParseRange reads "A-B", "A-" or "A".
func ParseRange(text string) (r Range, err error) {
	first, last, isPair := strings.Cut(text, "-")
	if !isPair {
		last = first
	}
	if r.From, err = strconv.Atoi(first); err == nil && last != "" {
		r.End, err = strconv.Atoi(last)
		r.End++
	}
	if err != nil || last != "" && r.End <= r.From {
		return Range{}, fmt.Errorf("a range is A-B, A- or A, counted from 0 and in that order, as in 0-9, not %q", text)
	}
	return r, nil
}

func (r Range) has(i int) bool { return i >= r.From && (r.End == 0 || i < r.End) }

// check refuses a range that passes the end of n things.
func (r Range) check(flag string, n int, things string) error {
	if last := max(r.From, r.End-1); last >= n {
		return work.WrongCall("%s reaches %d, and the file's %s count from 0 to %d", flag, last, things, n-1)
	}
	return nil
}

// Paths names what is read and written for one input. All but In may be empty.
type Paths struct {
	In, Objects     string
	Labels, Overlay batch.File // only Out is needed outside a batch
}

// Report is what --json says of one file.
type Report struct {
	Path    string `json:"path"`
	Objects int    `json:"objects"`
	Images  int    `json:"images"` // the pictures or volumes in which they were sought
	Labels  string `json:"labels,omitempty"`
	Overlay string `json:"overlay,omitempty"`
	engine.Findings
	Warnings []string `json:"warnings,omitempty"`
}

// A Row is what became of one file.
type Row struct {
	engine.Outcome
	Report
}

// RunBatch measures the files of a plan, which have these paths, into the table. It returns
// a row for each, and the error that stopped the batch, if one did.
func (job *Job) RunBatch(ctx context.Context, e *engine.Engine, plan batch.Plan, paths []Paths, table *Table, watcher engine.Watcher) ([]Row, error) {
	rows := make([]Row, len(paths))
	outcomes, err := e.RunBatch(ctx, plan, watcher, func(ctx context.Context, i int, listener engine.Listener) (err error) {
		rows[i].Report, err = job.Run(ctx, e, paths[i], listener, table, i)
		return err
	})
	for i, outcome := range outcomes {
		rows[i].Outcome, rows[i].Path = outcome, work.Legible(paths[i].In)
	}
	return rows, err
}
