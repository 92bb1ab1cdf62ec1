package filter

// This file keeps several frames of a stream under way, and writes them in order.

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

var (
	streamOp = schedule.Register(schedule.Operation{Name: "stream", Help: "streams of frames"})

	framesAtOnce = streamOp.Declare(schedule.Setting{Name: "stream.frames", Help: "the most frames under way",
		Varies: "4 if they are raw, else as batch.files", Min: 1})
)

// framesToPin is how long a stream must be to repay pinned memory, which is slow to allocate.
const framesToPin = 8

// errEnded is how a step says that the input has no more frames.
var errEnded = errors.New("the stream is empty")

// A step makes one frame of the output, and hands it to emit, which returns once it is written.
type step func(ctx context.Context, emit func(frame *Task, output io.Reader)) error

// A turn is a step that is under way.
type turn struct {
	frame          *Task
	output         io.Reader
	err            error
	ready, written chan struct{} // closed once there is an output or an error, and once it is written
	ended          chan struct{}
}

// forFrame returns a task for one of t's frames, which shares only the engine and the levels
// with it. Its warnings wait in its report until the frames before it are written.
func (t *Task) forFrame(index int) *Task {
	frame := *t
	frame.frame, frame.Begun, frame.Report.Warnings = index, clock.Now(), nil
	frame.Listener = engine.Listener{OnWarning: func(string) {}, OnPage: func(_, _ int) {}}
	return &frame
}

// flow runs the steps side by side, and writes each frame as soon as those before it are. After
// a failure it does not wait for the later steps, since a read from a pipe may never return.
func (t *Task) flow(ctx context.Context, atOnce int, steps func(context.Context) iter.Seq2[step, error]) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	work.WidenPipe(t.job.Stdout)
	turns := make(chan *turn, schedule.From(ctx).GetOr(framesAtOnce, atOnce)-1) // and one is being written
	go t.startSteps(ctx, turns, steps(ctx))
	next := func() (*turn, error) {
		u, err := receive(ctx, turns)
		if err == nil {
			_, err = receive(ctx, u.ready)
		}
		if err != nil {
			return nil, err
		}
		return u, u.err
	}
	// Opening a named pipe waits for its reader, who may first want to finish writing our input.
	u, err := next()
	if err != nil {
		return err
	}
	err = t.writeAsItComes(ctx, func(w io.Writer) (err error) {
		for ; err == nil; u, err = next() {
			t.addFrame(u.frame)
			if err := send(ctx, w, u.output); err != nil {
				return err
			}
			close(u.written)
			<-u.ended // the next step can then have its memory
		}
		if errors.Is(err, errEnded) {
			return nil
		}
		return err
	})
	seconds := &t.Report.Seconds
	seconds.Read = max(clock.Since(t.Begun).Seconds()-seconds.Start-seconds.Filter-seconds.Write, 0)
	if err != nil {
		t.Report.Output, t.Report.Verified = Entry{}, false
	}
	return err
}

// startSteps starts each step once there is room for its turn. The last turn has an error, if only errEnded.
func (t *Task) startSteps(ctx context.Context, turns chan<- *turn, steps iter.Seq2[step, error]) {
	index := 0
	start := func(do step) error {
		u := &turn{ready: make(chan struct{}), written: make(chan struct{}), ended: make(chan struct{})}
		select {
		case turns <- u:
			go u.run(ctx, index, do)
		case <-ctx.Done():
		}
		if index++; index == framesToPin {
			go t.PinMemory()
		}
		return ctx.Err()
	}
	err := work.Guard(func() error {
		for do, err := range steps {
			if err != nil {
				return err
			}
			if err := start(do); err != nil {
				return err
			}
		}
		return errEnded
	})
	_ = start(func(context.Context, func(*Task, io.Reader)) error { return err })
}

func (u *turn) run(ctx context.Context, index int, do step) {
	defer close(u.ended)
	ctx, end := trace.Apart(ctx, "frame", fmt.Sprint("frame ", index+1))
	defer end()
	err := work.Guard(func() error {
		return do(ctx, func(frame *Task, output io.Reader) {
			u.frame, u.output = frame, output
			close(u.ready)
			_, _ = receive(ctx, u.written)
		})
	})
	if u.output == nil {
		u.err = err
		close(u.ready)
	}
}

func receive[T any](ctx context.Context, from <-chan T) (none T, _ error) {
	select {
	case value := <-from:
		return value, nil
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// inFrame says where in a stream an error arose, unless that is in the first frame, which may be the only one.
func (t *Task) inFrame(err error) error {
	if err == nil || t.frame == 0 {
		return err
	}
	return fmt.Errorf("frame %d: %w", t.frame+1, err)
}

// addFrame counts one more frame. The first stands for all, as a stack's first page does.
func (t *Task) addFrame(frame *Task) {
	if seconds := &t.Report.Seconds; frame.frame == 0 {
		t.Report, t.Passes = frame.Report, frame.Passes
		t.Report.Warnings = nil
	} else {
		seconds.Filter += frame.Report.Seconds.Filter
		seconds.Write += frame.Report.Seconds.Write
	}
	t.Report.Input.Pages, t.Report.Output.Pages = frame.frame+1, frame.frame+1
	for _, warning := range frame.Report.Warnings {
		t.warn(warning)
	}
}

// writeAsItComes holds nothing back from standard output or a pipe. A file still
// appears whole or not at all.
func (t *Task) writeAsItComes(ctx context.Context, produce func(io.Writer) error) error {
	if t.Out == work.StandardStream {
		return produce(t.job.Stdout)
	}
	if err := t.makeFolder(t.Out); err != nil {
		return err
	}
	return atomicfile.Write(ctx, t.Out, produce)
}

// send writes a frame, and leaves none of it in w's buffer.
func send(ctx context.Context, w io.Writer, frame io.Reader) error {
	err := work.Send(ctx, w, frame)
	if buffered, ok := w.(*bufio.Writer); ok && err == nil {
		return buffered.Flush()
	}
	return err
}
