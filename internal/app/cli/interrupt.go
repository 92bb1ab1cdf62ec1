package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/work"
)

// Some waits cannot be interrupted: a driver's, or one for a pipe. So once it is
// told to stop, each step has a set time to end in, and is then left behind.
const (
	timeToStop   = 500 * time.Millisecond // for a command
	timeToRecord = 2 * time.Second        // and then for its trace
)

var errInterrupted = errors.New("interrupted")

// onInterrupt has stop called for the signals that ask a process to end. A second
// one changes nothing: programs such as timeout send theirs twice. release returns
// the first that came, or nil.
func onInterrupt(ctx context.Context, stop context.CancelCauseFunc) (release func() os.Signal) {
	asking := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		asking = append(asking, syscall.SIGHUP)
	}
	signals, first, closedPipes := make(chan os.Signal, 1), make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(first, asking...)
	signal.Notify(signals, asking...)
	signal.Notify(closedPipes, syscall.SIGPIPE) // a write then fails, and does not kill
	go func() {
		select {
		case <-signals:
			stop(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return func() os.Signal {
		signal.Stop(signals)
		signal.Stop(first)
		signal.Stop(closedPipes)
		select {
		case caught := <-first:
			return caught
		default:
			return nil
		}
	}
}

// endBy ends the process by the signal that it caught, since only then does a shell
// stop its loop. It returns a status for where that cannot be: Windows has no such
// ending, and the first process of a container is immune.
func endBy(caught os.Signal) int {
	if runtime.GOOS == "windows" {
		return 0xC000013A - 1<<32 // STATUS_CONTROL_C_EXIT
	}
	number, _ := caught.(syscall.Signal)
	restoreDefault(number)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(caught) == nil {
		time.Sleep(timeToStop) // another thread may be the one to take it
	}
	return 128 + int(number)
}

// delayed returns a context that ends some time after ctx does.
func delayed(ctx context.Context, delay time.Duration) context.Context {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(delay, cancel) })
	return later
}

// orLeave runs step, and waits for it until some time after ctx has ended.
func orLeave(ctx context.Context, patience time.Duration, step func() error) error {
	return work.Await(delayed(ctx, patience), step)
}

// stoppable makes commands end soon after their context does, whatever they wait for.
func stoppable(list ...*cli.Command) []*cli.Command {
	for _, command := range list {
		action := command.Action
		command.Action = func(c *cli.Context) error {
			return orLeave(c.Context, timeToStop, func() error { return action(c) })
		}
	}
	return list
}

// watchedOutput is standard output. A write that fails stops the command, and is its
// error, so no result is lost in silence and no work goes on for nobody.
type watchedOutput struct {
	io.Writer
	stop context.CancelCauseFunc
}

func (r watchedOutput) Write(p []byte) (int, error) {
	n, err := r.Writer.Write(p)
	if err != nil {
		cause := err
		if named, ok := errors.AsType[*os.PathError](err); ok {
			cause = named.Err
		}
		r.stop(&os.PathError{Op: "write", Path: "standard output", Err: cause})
	}
	return n, err
}

// Unwrap is for [work.WidenPipe].
func (r watchedOutput) Unwrap() io.Writer { return r.Writer }

// describeStream returns nil for a writer that is no file.
func describeStream(w io.Writer) fs.FileInfo {
	file, ok := w.(*os.File)
	if !ok {
		return nil
	}
	info, _ := file.Stat()
	return info
}
