package cl

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

const (
	// Polling asks without a pause for this long, which catches short kernels.
	spinTime = 200 * time.Microsecond
	// After that it pauses for this fraction of the time waited so far.
	pauseDivisor = 16
	longestPause = 2 * time.Millisecond
)

// Event stands for a queued command. It needs no Close, and may be ignored. It
// still answers after its queue or device has been closed.
type Event struct {
	op         string
	queue      *Queue
	handle     driver.Handle // 0 if the driver has no event: see untimed.go
	references references    // to handle: the queue's, and those of calls that use it
	roots      []*block      // of the blocks, until handle is released
	private    bool          // no caller gets the event, so none can ask for its times
	untimed    bool          // and it needs none from the driver

	first, last *Event // of a span, whose times are theirs

	// For a trace.
	bytes    int
	launched *Range
	traced   *trace.Command

	// What the command needs until it ends.
	blocks  []*block
	alone   *block // a root on which no other queue may work meanwhile
	program *Program
	cleanUp func()
	awaited []*Event // by a barrier

	watch   sync.Once
	watched chan struct{}

	ended    atomic.Bool // set after the fields below
	err      error
	times    [4]int64
	timesErr error
}

// Times are the moments in a command's life, on the device's clock. Only their
// differences mean anything, also between the commands of one device.
type Times struct {
	Queued, Submitted, Start, End time.Duration
}

// Wait returns when the command has ended, with its error if it failed. If ctx
// ends first, Wait returns that error and the command goes on.
func (e *Event) Wait(ctx context.Context) error {
	if e == nil || e.queue == nil {
		return badArgument("wait", "the event is nil")
	}
	if ctx == nil {
		return badArgument("wait", "the context is nil")
	}
	return e.wait(ctx)
}

// Times waits for the command and returns its times.
func (e *Event) Times(ctx context.Context) (Times, error) {
	if err := e.Wait(ctx); err != nil {
		return Times{}, err
	}
	if e.first != nil {
		return e.spanTimes(ctx)
	}
	t := e.times
	return Times{time.Duration(t[0]), time.Duration(t[1]), time.Duration(t[2]), time.Duration(t[3])}, e.timesErr
}

// Duration waits for the command and returns how long the device worked on it.
func (e *Event) Duration(ctx context.Context) (time.Duration, error) {
	t, err := e.Times(ctx)
	return t.End - t.Start, err
}

func (e *Event) release() {
	if e.references.drop() {
		if e.handle != 0 {
			e.queue.dev.api.ReleaseEvent(e.handle)
		}
		for _, root := range e.roots {
			root.events.Done()
		}
		e.roots = nil
	}
}

func (e *Event) wait(ctx context.Context) error {
	e = e.witness()
	if !e.ended.Load() {
		e.queue.flushOwed()
	}
	switch {
	case e.ended.Load():
	case e.queue.dev.polls:
		// Without a context to end it, the wait lasts until the driver lets go.
		if e.poll(ctx) || ctx.Done() == nil {
			e.block()
		}
	case ctx.Done() == nil || !e.running():
		e.block()
	default:
		// The driver's wait cannot be interrupted, so a goroutine does it.
		e.watch.Do(func() {
			e.watched = make(chan struct{})
			go func() {
				e.block()
				close(e.watched)
			}()
		})
		select {
		case <-e.watched:
		case <-ctx.Done():
		case <-e.queue.dev.loss.found:
		}
	}
	switch {
	case e.ended.Load():
		return e.err
	case ctx.Err() != nil:
		return failed("wait for "+e.op, ctx.Err())
	}
	return failed("wait for "+e.op, e.queue.dev.loss.err)
}

// running reports whether the driver says that the command has yet to end.
func (e *Event) running() bool {
	if !e.references.hold() {
		return false
	}
	defer e.release()
	status, err := e.queue.dev.api.EventStatus(e.handle)
	return err == nil && status > 0
}

// failure returns the error of a command that has ended, but may not have been
// retired. It takes no queue's lock.
func (e *Event) failure() error {
	if !e.references.hold() {
		return e.err
	}
	defer e.release()
	if status, err := e.queue.dev.api.EventStatus(e.handle); err == nil && status < 0 {
		return e.queue.dev.failed(e.op, &driver.Error{Status: status})
	}
	return nil
}

// poll returns true when the command has ended, or false when ctx has or the
// device is lost.
func (e *Event) poll(ctx context.Context) bool {
	for start := clock.Now(); e.running(); {
		if ctx.Err() != nil || e.queue.dev.isLost() {
			return false
		}
		e.queue.flushOwed()
		waited := clock.Since(start)
		switch pause := min(waited/pauseDivisor, longestPause); {
		case waited < spinTime:
			runtime.Gosched()
		case pause < time.Millisecond:
			driver.Nap(pause)
		default:
			time.Sleep(pause)
		}
	}
	return true
}

// block waits in the driver and retires the command.
func (e *Event) block() {
	e = e.witness()
	var err error
	if e.references.hold() {
		err = e.queue.dev.api.Wait(e.handle)
		e.release()
	}
	// After a failed wait the command may still be running, and using host memory.
	if err != nil {
		_ = e.queue.dev.failed(e.op, err) // others learn of a loss now; e does below
		e.queue.finishUnlessEnded(e)
		e.poll(context.Background()) // some drivers' finish overlooks flushed commands
	}
	e.queue.retireThrough(e, err)
}

// finishUnlessEnded holds the lock, since a queue with a pending command cannot
// have been freed.
func (q *Queue) finishUnlessEnded(e *Event) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !e.ended.Load() {
		_ = q.dev.failed(e.op, q.dev.api.Finish(q.handle)) // the wait's failure is the one to report
	}
}
