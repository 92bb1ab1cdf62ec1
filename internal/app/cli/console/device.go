package console

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/doctor"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// OpenDevice starts to open the device that --device names, and returns a function that waits
// for it. With --device auto, that function first asks secondsInGo how long the job would take one
// core. If secondsInGo is nil, auto is the default device.
func OpenDevice(c *cli.Context, secondsInGo func() float64) (wait func() (work.Device, error)) {
	if !IsAuto(c) || secondsInGo == nil {
		return work.OpenDevice(c.Context, Selector(c))
	}
	return sync.OnceValues(func() (work.Device, error) { return work.OpenDevice(c.Context, work.Sooner(secondsInGo()))() })
}

// IsAuto reports whether --device leaves the choice to the size of the job.
func IsAuto(c *cli.Context) bool {
	return strings.EqualFold(strings.TrimSpace(c.String("device")), work.Auto)
}

// Selector returns what --device names, which is empty for the default and for auto.
func Selector(c *cli.Context) string {
	if IsAuto(c) {
		return ""
	}
	return strings.TrimSpace(c.String("device"))
}

// OpenForTiming opens the device with waits that block in the driver. Waits that
// poll spare a core, but wake late by a few per cent of the time they waited.
func OpenForTiming(c *cli.Context, secondsInGo func() float64) (work.Device, error) {
	setDefault("CLKIT_WAIT", "block")
	return OpenDevice(c, secondsInGo)()
}

// ExpectFewQueues is called before [OpenDevice] by a job that has little to overlap. NVIDIA's
// driver then makes two of its eight channels to the device, and starts and ends a fifth sooner.
func ExpectFewQueues() { setDefault("CUDA_DEVICE_MAX_CONNECTIONS", "2") }

func setDefault(variable, value string) {
	if os.Getenv(variable) == "" {
		_ = os.Setenv(variable, value) // which fails only for a malformed name
	}
}

// Summarise prints the one line that says what was done, and where.
func (con *Console) Summarise(d work.Device, format string, args ...any) {
	con.Hint(d)
	con.Note("%s on %s", fmt.Sprintf(format, args...), d.Name())
}

// Hint says how to get OpenCL, if the host had to stand in for it.
func (con *Console) Hint(d work.Device) {
	if d.Absence == nil {
		return
	}
	if !driver.BuiltIn {
		con.Note("%v, so plain Go does the work; for more speed use the usual build", driver.ErrLeftOut)
		return
	}
	con.Note("no OpenCL device, so plain Go does the work; for more speed %s", Remedy(d))
}

// Remedy says how to get a device in place of the host.
func Remedy(d work.Device) string {
	advice := "install your GPU's OpenCL driver"
	if runtime.GOOS == "linux" {
		advice += ", or PoCL for the CPU (Debian: apt install pocl-opencl-icd)"
	}
	return cmp.Or(doctor.CacheAdvice(d.Absence.Error()), advice) + `; "clkit doctor" says more`
}
