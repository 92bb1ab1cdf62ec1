package cl

import (
	"errors"
	"fmt"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// Errors to test for with [errors.Is]. A feature that a device lacks is
// reported as [errors.ErrUnsupported].
var (
	// ErrNoOpenCL means that no OpenCL library, or no driver, is installed.
	ErrNoOpenCL = errors.New("OpenCL is not installed")
	// ErrNoDevice means that there is no device, or none that was asked for.
	ErrNoDevice = errors.New("no OpenCL device")
	// ErrClosed means that an object, or its device, was used after Close.
	ErrClosed = errors.New("already closed")
	// ErrOutOfMemory means that the device cannot hold what was asked for.
	ErrOutOfMemory = errors.New("not enough device memory")
	// ErrDeviceLost means that the device has failed for good, as after a kernel's
	// bad address or a reset. Every later call on it gives the same. Close it and
	// open it again; some drivers recover only in a new process.
	ErrDeviceLost = errors.New("the device is lost")
	// ErrArgument means that a call was wrong, and that nothing was done.
	ErrArgument = errors.New("bad argument")
)

// DriverError is a failure that the OpenCL driver reported.
type DriverError struct {
	Op       string // what was being done, such as "launch scale"
	Function string // the OpenCL function; empty if a queued command failed
	Status   int    // the OpenCL error code, which is negative

	lost bool
}

func (e *DriverError) Error() string {
	if e.lost {
		return fmt.Sprintf("cl: %s: %v", e.describe(), ErrDeviceLost)
	}
	return "cl: " + e.describe()
}

func (e *DriverError) describe() string {
	function := e.Function
	if function == "" {
		function = "failed on the device"
	}
	return fmt.Sprintf("%s: %s: %v", e.Op, function, driver.Status(e.Status))
}

// Is matches [ErrDeviceLost] if the device did not survive the failure, and
// otherwise [ErrOutOfMemory] if the status says that memory ran out.
func (e *DriverError) Is(target error) bool {
	if e.lost {
		return target == ErrDeviceLost
	}
	status := driver.Status(e.Status)
	return target == ErrOutOfMemory && (status == driver.AllocationFailure || status == driver.OutOfHostMemory)
}

// BuildError is a compiler's refusal of a program.
type BuildError struct {
	File   string // the name given with [WithFileName], or "program.cl"
	Device string // the device's name
	Log    string // the compiler's messages, with places as FILE:LINE:COLUMN
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("cl: %s does not compile for %s:\n%s%s%s", e.File, e.Device, strings.TrimSpace(e.Log), whyNotBuilt(e.Log), inspect.Advice(e.File, e.Log))
}

// failed says which operation an error belongs to. It keeps nil as nil.
func failed(op string, err error) error {
	if err == nil {
		return nil
	}
	if raw, ok := errors.AsType[*driver.Error](err); ok {
		return &DriverError{Op: op, Function: raw.Function, Status: int(raw.Status)}
	}
	return fmt.Errorf("cl: %s: %w", op, err)
}

func badArgument(op, format string, args ...any) error {
	return fmt.Errorf("cl: %s: %w: %s", op, ErrArgument, fmt.Sprintf(format, args...))
}

func closedError(op, what string) error {
	return fmt.Errorf("cl: %s: the %s is %w", op, what, ErrClosed)
}

// byteCount writes a size for people to read.
func byteCount(n int64) string {
	value, unit := float64(n), ""
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if value >= 1024 {
			value, unit = value/1024, larger
		}
	}
	if unit == "" {
		return fmt.Sprintf("%d bytes", n)
	}
	return fmt.Sprintf("%.1f %s (%d bytes)", value, unit, n)
}
