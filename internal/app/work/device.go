package work

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// Host selects, and names, the Go forms.
const Host = "host"

// Auto selects the host or the default device, whichever is likely to end a job sooner.
const Auto = "auto"

// Sooner returns the selector that Auto stands for, where one core of Go would take so many seconds.
func Sooner(secondsInGo float64) string {
	const driverStart = 0.2 // NVIDIA's; PoCL starts sooner, but then gains less
	if cores := 1 + 0.6*float64(runtime.GOMAXPROCS(0)-1); secondsInGo/cores < driverStart {
		return Host
	}
	return ""
}

// A Device is where a command computes: an OpenCL device, or the host if CL is nil.
type Device struct {
	CL      *cl.Device
	Absence error // why there is no default device, if the host stands in for one
}

// OpenDevice starts to open the device that selector names, and returns a
// function that waits for it. Only the default may fall back to the host.
func OpenDevice(ctx context.Context, selector string) (wait func() (Device, error)) {
	return Background(ctx, func() (Device, error) {
		if strings.EqualFold(selector, Host) {
			return Device{}, nil
		}
		_, end := trace.Apart(ctx, "device", "open the device")
		defer end()
		dev, err := openWithRoom(selector)
		absent := errors.Is(err, cl.ErrNoOpenCL) || errors.Is(err, cl.ErrNoDevice)
		switch {
		case err == nil:
			return Device{CL: dev}, nil
		case selector != "":
			return Device{}, fmt.Errorf("cannot use the device %q: %w", selector, err)
		case absent:
			return Device{Absence: err}, nil
		default:
			return Device{}, fmt.Errorf("cannot use the default device (--device host does without): %w", err)
		}
	})
}

// openWithRoom refuses to start a driver that would run out of addresses, and end the process.
func openWithRoom(selector string) (*cl.Device, error) {
	const driverBytes = 256 << 20
	if err := hostmem.CheckAddresses(driverBytes); err != nil {
		return nil, fmt.Errorf("loading the drivers: %w", err)
	}
	return cl.Open(selector)
}

// Name returns the name that reports give the device.
func (d Device) Name() string {
	if d.CL == nil {
		return Host
	}
	return d.CL.Info().Name
}

// Kind returns "gpu", "cpu", "host" or the like.
func (d Device) Kind() string {
	if d.CL == nil {
		return Host
	}
	return d.CL.Info().Kind.String()
}

// Runner readies a pipeline for the device.
func (d Device) Runner(p *pipeline.Pipeline) (*pipeline.Runner, error) {
	if d.CL == nil {
		return p.OnHost(), nil
	}
	return p.On(d.CL)
}

// Close waits for whatever the device is still doing. A command that fails
// leaves the device to the end of the process instead, and so exits at once.
func (d Device) Close() error {
	if d.CL == nil {
		return nil
	}
	return d.CL.Close()
}

// FailedVerify words the error of a result that differs from the Go form's.
func (d Device) FailedVerify(err error) error {
	return fmt.Errorf("--verify failed on %s, so nothing was written: %w", d.Name(), err)
}
