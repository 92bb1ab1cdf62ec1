package userkernel

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/cl"
)

// IsWorker reports whether [Run] started this process, which must then call [Serve].
func IsWorker() bool { return os.Getenv(workerVariable) != "" }

// Serve answers requests until its input ends. It returns then even while a kernel
// runs, so that an endless one does not outlive the process that asked for it.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	requests := make(chan request)
	go func() {
		defer stop()
		for decoder := gob.NewDecoder(stdin); ; {
			var next request
			if decoder.Decode(&next) != nil {
				removeFolder()
				return
			}
			requests <- next
		}
	}()
	var w worker
	for {
		select {
		case <-ctx.Done():
			return nil
		case next := <-requests:
			if err := sendReply(stdout, w.answer(ctx, next)); err != nil {
				return err
			}
		}
	}
}

// removeFolder tidies up for a first process that was killed; any other ends its worker first.
func removeFolder() {
	folder := filepath.Dir(os.Getenv(workerVariable))
	for _, path := range []string{filepath.Join(folder, replyName), filepath.Join(folder, logName), folder} {
		_ = os.Remove(path) // nobody is left to tell
	}
}

func sendReply(stdout io.Writer, answer reply) error {
	// The file is never created here: its folder goes with the first process.
	file, err := os.OpenFile(os.Getenv(workerVariable), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(file).Encode(answer), file.Close()); err != nil {
		return err
	}
	flushC()
	_, err = io.WriteString(stdout, endMark)
	return err
}

// worker is what lasts from one request to the next.
type worker struct {
	dev     *cl.Device
	program *cl.Program
	built
	arguments []argument
	memories  []*memory // nil for a parameter that has none
	samplers  []*cl.Sampler
	checked   bool
	started   bool // the driver has accepted a launch of this request
}

func (w *worker) answer(ctx context.Context, r request) (answer reply) {
	var err error
	if r.Build != nil {
		err = w.build(ctx, r.Build)
		answer.Built = w.built
	} else {
		answer.Launched, err = w.launch(ctx, r.Launch)
	}
	if err == nil {
		return answer
	}
	answer.Failure, answer.Message = w.classify(r, err), err.Error()
	if refused, ok := errors.AsType[*cl.BuildError](err); ok && w.program == nil {
		answer.Failure = buildFailure
		_, answer.Message, _ = strings.Cut(refused.Error(), ":\n") // the log, and any advice
	}
	return answer
}

func (w *worker) classify(r request, err error) failure {
	fromDriver := errors.Is(err, cl.ErrDeviceLost) || errors.As(err, new(*cl.DriverError)) && !errors.Is(err, cl.ErrOutOfMemory)
	switch {
	case w.dev == nil && r.Build.Device == "" && (errors.Is(err, cl.ErrNoOpenCL) || errors.Is(err, cl.ErrNoDevice)):
		return noOpenCL
	case fromDriver && w.started:
		return fault
	case fromDriver && w.memories != nil, errors.Is(err, cl.ErrArgument), errors.As(err, new(*CallError)):
		return refusal
	}
	return otherFailure
}
