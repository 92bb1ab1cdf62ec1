package cl

import (
	"fmt"
	"strings"
	"time"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Kind is the sort of hardware that a device is.
type Kind int

// The kinds of device.
const (
	GPU Kind = iota + 1
	CPU
	Accelerator
	Emulator // a debugging tool or a GPU in software, whatever hardware it claims to be
)

// String returns "gpu", "cpu", "accelerator" or "emulator".
func (k Kind) String() string {
	if k < GPU || k > Emulator {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return [...]string{GPU: "gpu", CPU: "cpu", Accelerator: "accelerator", Emulator: "emulator"}[k]
}

// Info describes a device and its limits. Sizes of memory are in bytes.
type Info struct {
	Index    int // the place in [Devices], and a selector for [Open]
	Name     string
	Vendor   string
	Platform string
	Version  string // of OpenCL, such as "OpenCL 3.0 CUDA"
	Driver   string // the driver's version
	Kind     Kind

	ComputeUnits  int
	ClockMHz      int
	MaxGroupSize  int    // work-items in a work-group
	MaxGroupShape [3]int // the same, along each dimension

	GlobalMemory   int64
	MaxBuffer      int64 // the largest single buffer
	LocalMemory    int64 // for one work-group
	ConstantMemory int64 // the largest __constant argument
	MaxArguments   int   // the size of all of a kernel's arguments together
	Alignment      int   // of the offset given to [Buffer.Slice]

	// LaunchLimit is 0 unless CLKIT_LIMITS sets it. clkit's own operations then cut their
	// work into launches that would take a slow GPU no longer than this.
	LaunchLimit time.Duration

	UnifiedMemory bool // the device works in the host's memory
	Float64       bool
	Images        bool
	MaxImageSize  [2]int // width and height, in pixels

	Extensions string // their names, with spaces between
}

// HasExtension reports whether the device lists an extension, such as
// "cl_khr_fp16".
func (i Info) HasExtension(name string) bool {
	for listed := range strings.FieldsSeq(i.Extensions) {
		if listed == name {
			return true
		}
	}
	return false
}

// describe reads a device's properties. An unusable device gives false: one that is
// switched off, is older than OpenCL 1.2, has no compiler, or is big-endian.
func describe(api *driver.API, device driver.Handle, platformName string) (Info, bool, error) {
	q := api.QueryDevice(device)
	version := q.Text(driver.DeviceVersion)
	capable := q.Bool(driver.DeviceAvailable) && q.Bool(driver.DeviceCompilerAvailable) && q.Bool(driver.DeviceEndianLittle)
	if !capable || strings.HasPrefix(version, "OpenCL 1.0") || strings.HasPrefix(version, "OpenCL 1.1") {
		return Info{}, false, q.Err
	}
	info := Info{
		Name:           q.Text(driver.DeviceName),
		Vendor:         q.Text(driver.DeviceVendor),
		Platform:       platformName,
		Version:        version,
		Driver:         q.Text(driver.DriverVersion),
		ComputeUnits:   q.Uint(driver.DeviceMaxComputeUnits),
		ClockMHz:       q.Uint(driver.DeviceMaxClockFrequency),
		MaxGroupSize:   q.Size(driver.DeviceMaxWorkGroupSize),
		GlobalMemory:   q.Ulong(driver.DeviceGlobalMemSize),
		MaxBuffer:      q.Ulong(driver.DeviceMaxMemAllocSize),
		LocalMemory:    q.Ulong(driver.DeviceLocalMemSize),
		ConstantMemory: q.Ulong(driver.DeviceMaxConstantBuffer),
		MaxArguments:   q.Size(driver.DeviceMaxParameterSize),
		Alignment:      max(1, q.Uint(driver.DeviceMemBaseAddrAlign)/8), // given in bits
		Images:         q.Bool(driver.DeviceImageSupport),
		Extensions:     strings.Join(strings.Fields(q.Text(driver.DeviceExtensions)), " "),
	}
	copy(info.MaxGroupShape[:], q.Sizes(driver.DeviceMaxWorkItemSizes))
	info.Float64 = info.HasExtension("cl_khr_fp64")
	if info.Images {
		info.MaxImageSize = [2]int{q.Size(driver.DeviceImage2DMaxWidth), q.Size(driver.DeviceImage2DMaxHeight)}
	}
	switch types := q.Ulong(driver.DeviceType); {
	case isEmulator(platformName), isSoftwareGPU(info):
		info.Kind = Emulator
	case types&driver.TypeGPU != 0:
		info.Kind = GPU
	case types&driver.TypeCPU != 0:
		info.Kind = CPU
	default:
		info.Kind = Accelerator
	}
	// OpenCL 2.0 deprecated this question, so a driver may refuse it.
	info.UnifiedMemory = api.QueryDevice(device).Bool(driver.DeviceHostUnifiedMemory) || info.Kind == CPU
	return info, q.Err == nil, q.Err
}
