package console

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/internal/app/doctor"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// OpenDevice starts to open the device that --device names, and returns a
// function that waits for it.
func OpenDevice(c *cli.Context) (wait func() (work.Device, error)) {
	return work.OpenDevice(c.Context, strings.TrimSpace(c.String("device")))
}

// OpenForTiming opens the device with waits that block in the driver. Waits that
// poll spare a core, but wake late by a few per cent of the time they waited.
func OpenForTiming(c *cli.Context) (work.Device, error) {
	if os.Getenv("CLKIT_WAIT") == "" {
		if err := os.Setenv("CLKIT_WAIT", "block"); err != nil {
			return work.Device{}, err
		}
	}
	return OpenDevice(c)()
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
