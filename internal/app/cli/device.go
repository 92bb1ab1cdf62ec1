package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/doctor"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/pipeline"
)

// hostName selects, and names, the Go forms.
const hostName = "host"

// A device is where a command computes: an OpenCL device, or the host if cl is nil.
type device struct {
	cl      *cl.Device
	absence error // why there is no default device, if the host stands in for one
}

// openDevice starts to open the device that --device names, and returns a
// function that waits for it. Only the default may fall back to the host.
func openDevice(c *cli.Context) (wait func() (device, error)) {
	ctx, selector := c.Context, strings.TrimSpace(c.String("device"))
	return background(ctx, func() (device, error) {
		if strings.EqualFold(selector, hostName) {
			return device{}, nil
		}
		_, end := trace.Apart(ctx, "device", "open the device")
		defer end()
		dev, err := openWithRoom(selector)
		absent := errors.Is(err, cl.ErrNoOpenCL) || errors.Is(err, cl.ErrNoDevice)
		switch {
		case err == nil:
			return device{cl: dev}, nil
		case selector != "":
			return device{}, fmt.Errorf("cannot use the device %q: %w", selector, err)
		case absent:
			return device{absence: err}, nil
		default:
			return device{}, fmt.Errorf("cannot use the default device (--device host does without): %w", err)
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

// openForTiming opens the device with waits that block in the driver. Waits that
// poll spare a core, but wake late by a few per cent of the time they waited.
func openForTiming(c *cli.Context) (device, error) {
	if os.Getenv("CLKIT_WAIT") == "" {
		if err := os.Setenv("CLKIT_WAIT", "block"); err != nil {
			return device{}, err
		}
	}
	return openDevice(c)()
}

func (d device) name() string {
	if d.cl == nil {
		return hostName
	}
	return d.cl.Info().Name
}

func (d device) kind() string {
	if d.cl == nil {
		return hostName
	}
	return kindName(d.cl.Info())
}

func kindName(info cl.Info) string { return strings.ToLower(info.Kind.String()) }

func (d device) runner(p *pipeline.Pipeline) (*pipeline.Runner, error) {
	if d.cl == nil {
		return p.OnHost(), nil
	}
	return p.On(d.cl)
}

// Close waits for whatever the device is still doing. A command that fails
// leaves the device to the end of the process instead, and so exits at once.
func (d device) Close() error {
	if d.cl == nil {
		return nil
	}
	return d.cl.Close()
}

// summarise prints the one line that says what was done, and where.
func (con *console) summarise(d device, format string, args ...any) {
	con.hint(d)
	con.note("%s on %s", fmt.Sprintf(format, args...), d.name())
}

// hint says how to get OpenCL, if the host had to stand in for it.
func (con *console) hint(d device) {
	if d.absence == nil {
		return
	}
	if !driver.BuiltIn {
		con.note("%v, so plain Go does the work; for more speed use the usual build", driver.ErrLeftOut)
		return
	}
	con.note("no OpenCL device, so plain Go does the work; for more speed %s", d.remedy())
}

// remedy says how to get a device in place of the host.
func (d device) remedy() string {
	advice := "install your GPU's OpenCL driver"
	if runtime.GOOS == "linux" {
		advice += ", or PoCL for the CPU (Debian: apt install pocl-opencl-icd)"
	}
	return cmp.Or(doctor.CacheAdvice(d.absence.Error()), advice) + `; "clkit doctor" says more`
}
