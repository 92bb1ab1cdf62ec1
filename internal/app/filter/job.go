// Package filter does the work of clkit filter. A [Task] takes one file from its input
// to its output, and [Job.RunBatch] runs many of them side by side.
package filter

import (
	"context"
	"image"
	"path/filepath"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/pipeline"
)

// A Job says what is done to each file.
type Job struct {
	engine.Settings
	Depth  imageops.Depth // 0 keeps the result's own
	OneBit bool           // --depth 1
	Steps  string         // a folder for the picture after each stage, or empty

	Quality     int  // 0 is the format's default
	Lossless    bool // --quality lossless
	Compression imageio.Compression
	Project     stack.Projection
	MakeFolders bool // an output's folder is created if it is missing

	// Verify is nil without --verify. It compares one picture with the Go form's; a stack checks its own pages.
	Verify func(runner *pipeline.Runner, ctx context.Context, src, dst image.Image) error

	// Stream has any input go frame by frame, and LevelsShared none.
	Stream, LevelsShared bool

	Raw       imageops.Shape // of the input's frames, if they have no headers
	RawOutput bool           // the output's have none either

	Strip, KeepPrivate, Explain, Source bool
}

// NewTask returns the task for one file, which runs on an engine with the job's settings.
func (job *Job) NewTask(e *engine.Engine, in, out, extension string) *Task {
	return &Task{Engine: e, job: job, In: in, Out: out, Extension: extension, Begun: clock.Now(), levels: new(engine.LevelLog)}
}

// A Row is what became of one file of a batch.
type Row struct {
	engine.Outcome
	Report
}

// RunBatch returns a row for each file, and the error that stopped the batch, if one did.
func (job *Job) RunBatch(ctx context.Context, e *engine.Engine, plan batch.Plan, watcher engine.Watcher) ([]Row, error) {
	rows := make([]Row, len(plan.Files))
	for i, file := range plan.Files {
		rows[i].Input.Path, rows[i].Output.Path = work.Legible(file.In), work.Legible(file.Out)
	}
	outcomes, err := e.RunBatch(ctx, plan, watcher, func(ctx context.Context, index int, listener engine.Listener) error {
		file := plan.Files[index]
		task := job.NewTask(e, file.In, file.Out, filepath.Ext(file.Out))
		task.Listener = listener
		err := task.Run(ctx)
		rows[index].Report = task.Report
		return err
	})
	for i, outcome := range outcomes {
		rows[i].Outcome = outcome
	}
	return rows, err
}
