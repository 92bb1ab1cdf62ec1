package doctor

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// A Task is what a child process is to do.
type Task string

// The tasks.
const (
	OpenLoader Task = "loader" // and start no driver
	List       Task = "list"
	Test       Task = "test"
)

// A Request is a question that takes a call into a driver.
type Request struct {
	Task     Task
	Library  string // the one driver to open; empty for those that commands use
	Selector string // the device to test
}

// An Answer is what a child found, or how it failed to.
type Answer struct {
	Devices []Device // those listed, or the one tested
	Loaded  bool     // the library opened, whether or not it has devices
	Error   string
	Broke   bool // the child crashed or hung
}

// Device names an OpenCL device.
type Device struct {
	Selector string `json:"selector"`
	Name     string `json:"name"`
	Kind     string `json:"kind"`
	Vendor   string `json:"vendor"`
	Platform string `json:"platform"`
}

func describe(info cl.Info) Device {
	return Device{strconv.Itoa(info.Index), info.Name, info.Kind.String(), info.Vendor, info.Platform}
}

// answerMark begins a line that holds an answer. Drivers print lines too.
const answerMark = "clkit-answer "

// Serve is the child's side of [Child.Ask]. It may answer more than once, so that
// the parent knows how far it came before a crash.
func Serve(ctx context.Context, request string, w io.Writer) error {
	var r Request
	if err := json.Unmarshal([]byte(request), &r); err != nil {
		return err
	}
	var answer Answer
	send := func(err error) error {
		if answer.Error = ""; err != nil {
			answer.Error = err.Error()
		}
		line, _ := json.Marshal(answer) // strings and booleans cannot fail
		_, err = fmt.Fprintf(w, "\n%s%s\n", answerMark, line)
		return err
	}
	switch r.Task {
	case OpenLoader:
		return send(driver.OpenLoader())
	case List:
		if r.Library != "" {
			if _, err := driver.Library(r.Library); err != nil {
				return send(err)
			}
		}
		infos, err := cl.Devices()
		answer.Loaded = true
		for _, info := range infos {
			answer.Devices = append(answer.Devices, describe(info))
		}
		return send(cause(err))
	case Test:
		dev, err := cl.Open(r.Selector)
		if err != nil {
			return send(cause(err))
		}
		answer.Devices = []Device{describe(dev.Info())}
		if err := send(errors.New("the driver ended the process")); err != nil {
			return err
		}
		return send(errors.Join(trial(ctx, dev), dev.Close()))
	}
	return fmt.Errorf("the task %q is unknown", r.Task)
}

// cause drops the name of the operation, which the report has said already.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

//go:embed trial.cl
var trialSource string

// trial takes a device through a build, both transfers and a launch.
func trial(ctx context.Context, dev *cl.Device) error {
	const n = 1000
	input := func(i int) uint32 { return uint32(i*i + 1) }
	values := make([]uint32, n)
	for i := range values {
		values[i] = input(i)
	}
	program, err := dev.Build(ctx, trialSource, cl.WithFileName("trial.cl"))
	if err != nil {
		return err
	}
	q := dev.Queue()
	in, err := cl.Upload(ctx, q, values)
	if err != nil {
		return err
	}
	out, err := cl.Upload(ctx, q, make([]uint32, n))
	if err != nil {
		return err
	}
	if _, err := program.Launch(q, "trial", cl.Range1D(n), out, in); err != nil {
		return err
	}
	if err := out.Download(ctx, q, values); err != nil {
		return err
	}
	for i, got := range values {
		if want := 3*input(i) + uint32(i); got != want {
			return fmt.Errorf("element %d of the result is %d, and should be %d", i, got, want)
		}
	}
	return nil
}
