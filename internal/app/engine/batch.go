package engine

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// An Outcome is what became of one file of a batch.
type Outcome struct {
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	// WrongCall says that the file failed for its units, or for a level past its range.
	WrongCall bool `json:"-"`
}

// The statuses of a batch's files.
const (
	Done       = "done"
	Skipped    = "skipped"
	Failed     = "failed"
	Unfinished = "unfinished" // the batch stopped first
)

// A Watcher is told how a batch goes, from several goroutines.
type Watcher struct {
	Begin  func() (onPage func(done, pages int), finish func()) // for each file that is not skipped
	Warn   func(path, message string)
	Failed func(message string) // of a file, after which the batch goes on
}

// A Listener is told how one file goes.
type Listener struct {
	OnWarning func(message string)
	OnPage    func(done, pages int)
}

var (
	batchOp = schedule.Register(schedule.Operation{Name: "batch", Help: "batches of files"})

	filesAtOnce = batchOp.Declare(schedule.Setting{Name: "batch.files", Help: "the most files under way",
		Varies: "1.5 for each core, plus 1", Min: 1})
	filesToPin = batchOp.Declare(schedule.Setting{Name: "batch.pin", Help: "memory is pinned while at least so many files are still to start",
		Varies: "16 × batch.files"})
)

// RunBatch calls do with the index of each file that is not skipped, for several at a time. It
// returns an outcome for each file, and the error that stopped the batch, if one did.
func (e *Engine) RunBatch(ctx context.Context, plan batch.Plan, watcher Watcher, do func(context.Context, int, Listener) error) ([]Outcome, error) {
	files := plan.Files
	outcomes := make([]Outcome, len(files))
	var todo []int
	for i, file := range files {
		if outcomes[i].Status = Skipped; !file.Skip {
			outcomes[i].Status, todo = Unfinished, append(todo, i)
		}
	}
	e.batchUnits = sync.OnceValues(func() (imageops.Units, error) { return e.unitsOfBatch(ctx, plan.Inputs) })
	settings := schedule.From(ctx)
	workers := settings.GetOr(filesAtOnce, batch.Workers())
	// Pinning takes as long as many transfers save, so it needs files to come that will reuse it.
	const reusesToRepay = 16
	lastToPin := len(todo) - settings.GetOr(filesToPin, reusesToRepay*workers) - 1
	if lastToPin >= 0 {
		go e.PinMemory()
	}

	// With small pictures the heap is so small that the collector would run every few files. It counts
	// this memory, which is never touched and so takes no room, and lets as much garbage gather.
	ballast := make([]byte, min(e.settings.Bound/16, int64(len(todo))<<20, 256<<20))
	defer runtime.KeepAlive(ballast)

	err := batch.Run(ctx, len(todo), workers, func(ctx context.Context, turn int) error {
		if turn > lastToPin {
			e.Memory.StopPinning()
		}
		file := files[todo[turn]]
		onPage, finish := watcher.Begin()
		defer finish()
		listener := Listener{OnWarning: func(message string) { watcher.Warn(file.In, message) }, OnPage: onPage}
		ctx, end := trace.Apart(ctx, "file", file.In)
		defer end()
		outcome, err := &outcomes[todo[turn]], file.Err
		if err == nil {
			err = work.Guard(func() error { return do(ctx, todo[turn], listener) })
		}
		if err = watcher.settle(ctx, file.In, err, outcome); outcome.Status == Done {
			if err := file.Record(); err != nil {
				watcher.Warn(file.In, "a second run will take its output for an original: "+err.Error())
			}
		}
		return err
	})
	return outcomes, err
}

// settle reports a bad file and goes on. It returns only what stops the batch.
func (w Watcher) settle(ctx context.Context, path string, err error, outcome *Outcome) error {
	switch {
	case err == nil:
		outcome.Status = Done
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if !strings.Contains(err.Error(), path) && !errors.As(err, new(DeviceError)) {
		err = work.Naming(path, err)
	}
	outcome.Status, outcome.Error = Failed, work.Legible(err.Error())
	outcome.WrongCall = errors.Is(err, imageops.ErrUnits) || errors.Is(err, imageops.ErrRange) && errors.As(err, new(work.WrongCallError))
	if batch.Stops(err) || errors.As(err, new(DeviceError)) {
		return err
	}
	w.Failed(err.Error())
	return nil
}

// PinMemory waits for the device, and has later images pinned if it has to copy them.
func (e *Engine) PinMemory() {
	if dev, err := e.Device(); err == nil && dev.CL != nil && !dev.CL.Info().UnifiedMemory {
		e.Memory.PinOn(dev.CL)
	}
}
