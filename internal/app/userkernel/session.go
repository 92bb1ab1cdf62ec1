package userkernel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
	"github.com/clkit-go/clkit/internal/opencl/oclgrind"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// A session keeps a worker for a job, and starts another after a crash.
type session struct {
	job         *Job
	source      *source
	folder      string // for the worker's replies and Oclgrind's log
	environment []string

	worker *process
	group  Sides // that its macros follow, or are to
	loaded bool  // the worker has the arguments
	clock  *trace.Device
}

func newSession(job *Job) (s *session, err error) {
	s = &session{job: job, group: job.Group}
	if s.source, err = readSource(job.File, slices.Concat(job.Folders, inspect.Folders(job.BuildFlags))); err != nil {
		return nil, err
	}
	if s.folder, err = os.MkdirTemp("", "clkit-run-"); err != nil {
		return nil, err
	}
	if job.Check {
		if s.environment, err = oclgrindEnvironment(s.logPath()); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *session) logPath() string { return filepath.Join(s.folder, logName) }

func (s *session) close() {
	s.stopWorker()
	s.removeFolder()
}

func (s *session) removeFolder() { _ = os.RemoveAll(s.folder) } // nothing depends on it

func (s *session) stopWorker() {
	if s.worker != nil {
		s.worker.stop()
	}
	s.worker, s.loaded = nil, false
}

// build starts a worker, which opens the device and compiles the source.
func (s *session) build(ctx context.Context) (_ built, err error) {
	defer trace.Span(ctx, "open the device and build "+s.job.File)()
	r := &buildRequest{Device: s.job.Device, File: s.job.File, Text: s.source.Text, Recipe: s.job.recipe(), Global: s.job.Global, Group: s.group, Kernels: s.job.Kernels}
	if r.Global == nil {
		r.Global = Sides{1}
	}
	if s.job.Check {
		r.Device, r.Checked = oclgrind.Selector, true
	}
	if s.worker, err = startProcess(ctx, filepath.Join(s.folder, replyName), s.environment); err != nil {
		return built{}, fmt.Errorf("cannot start a process for the kernel: %w", err)
	}
	answer, err := s.worker.ask(ctx, request{Build: r}, io.Discard)
	if crashed, ok := errors.AsType[crash](err); ok {
		return built{}, fmt.Errorf("the driver crashed (%s) as it opened the device or compiled %s: try another --device", crashed.cause, s.job.File)
	} else if err != nil {
		return built{}, err
	}
	s.clock = &trace.Device{Name: answer.Built.Device.Name}
	switch message := strings.TrimPrefix(answer.Message, "cl: "); answer.Failure {
	case noFailure:
		s.group = answer.Built.Group
		return answer.Built, nil
	case buildFailure:
		advice := inspect.Advice(s.job.File, answer.Message)
		log := s.source.tidyLog(strings.TrimSuffix(answer.Message, advice)) + advice
		return built{}, compileError{fmt.Errorf("%s does not compile for %s\n%s", s.job.File, answer.Built.Device.Name, log)}
	case noOpenCL:
		if !driver.BuiltIn {
			return built{}, fmt.Errorf("a kernel needs an OpenCL device, and %w", driver.ErrLeftOut)
		}
		return built{}, fmt.Errorf(`a kernel needs an OpenCL device, and "clkit doctor" says how to get one: %s`, message)
	case refusal:
		return built{}, callError("%s", message)
	default:
		return built{}, errors.New(message)
	}
}

// A compileError is the compiler's refusal of the source.
type compileError struct{ error }

// prepare sees to it that there is a worker, whose macros are those for a work-group.
func (s *session) prepare(ctx context.Context, c *call, group Sides) error {
	if s.job.recipe().followsGroup() && !slices.Equal(s.group.padded(3), group.padded(3)) {
		s.stopWorker()
		s.group = group
	}
	if s.worker != nil {
		return nil
	}
	b, err := s.build(ctx)
	if errors.As(err, new(compileError)) {
		_, log, _ := strings.Cut(err.Error(), "\n")
		cause, _, _ := strings.Cut(log, "\n")
		err = callError("it does not compile: %s", cause)
	} else if err == nil && !reflect.DeepEqual(b.Elements, c.Elements) {
		err = callError("the types of its parameters change with the work-group")
	}
	if err != nil {
		s.stopWorker()
	}
	return err
}

// launch runs a call's steps once, from fresh inputs. A write outside a buffer is an error.
func (s *session) launch(ctx context.Context, c *call, group Sides, fetch []int, printed io.Writer) (launched, error) {
	if err := s.prepare(ctx, c, group); err != nil {
		return launched{}, err
	}
	defer trace.Span(ctx, "upload, run and download")()
	r := &launchRequest{Global: c.global, Group: group, Offset: s.job.Offset, Steps: s.job.Steps, Swaps: c.swaps, Fetch: fetch}
	if !s.loaded {
		r.Arguments, s.loaded = c.arguments, true
	}
	endTrace := s.traceSteps(c, group)
	answer, err := s.worker.ask(ctx, request{Launch: r}, printed)
	if err == nil {
		err = c.launchError(answer)
	}
	endTrace(answer.Launched, err)
	if err != nil && answer.Failure != refusal {
		s.stopWorker() // its memory cannot be trusted
	}
	return answer.Launched, err
}

// traceSteps puts a run's first launches in the trace. They are entered before the
// worker queues them, so they may be drawn earlier within the run than they were.
func (s *session) traceSteps(c *call, group Sides) (end func(launched, error)) {
	var commands []*trace.Command
	for i := 0; trace.On() && i < stepsInFlight && i/len(c.Stages) < s.job.Steps; i++ {
		name := c.Stages[i%len(c.Stages)].Name
		commands = append(commands, trace.Enqueue(trace.Command{Device: s.clock, Queue: 1, Name: name, Kernel: true, Global: c.global, Group: group}))
	}
	return func(done launched, err error) {
		for i, command := range commands {
			if i < len(done.Steps) {
				t := done.Steps[i]
				command.End([4]int64{int64(t.Queued), int64(t.Submitted), int64(t.Start), int64(t.End)}, nil)
			} else {
				command.End([4]int64{}, err)
			}
		}
	}
}

// outOfBounds is a write that landed beside a buffer.
type outOfBounds struct{ where string }

func (e outOfBounds) Error() string { return "wrote out of bounds, at " + e.where }

func (c *call) launchError(answer reply) error {
	message := strings.TrimPrefix(answer.Message, "cl: ")
	switch {
	case answer.Failure == refusal:
		return callError("%s", strings.Replace(message, "bad argument: ", "", 1))
	case answer.Failure == fault:
		return crash{message}
	case answer.Failure != noFailure:
		return errors.New(message)
	case len(answer.Launched.Strays) == 0:
		return nil
	}
	var places []string
	for _, stray := range answer.Launched.Strays {
		name, size, at := c.Kernel.Params[stray.Param].Name, c.Elements[stray.Param].size(), stray.Byte
		if at < 0 {
			at -= size - 1 // round down
		}
		places = append(places, fmt.Sprintf("%s[%d] (%[1]s has %[3]d elements)", name, at/size, len(c.arguments[stray.Param].Data)/size))
	}
	return outOfBounds{strings.Join(places, " and ")}
}
