package faulttest

import (
	"regexp"
	"testing"
	"unsafe"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// PretendApple makes the real driver pass for Apple's on an M1 until the test ends.
// It goes by public reports, and not by a Mac:
//
//   - the compiler takes only the standard's options, with one space between words
//     and one after -I (opencv/opencv#9919, openwall/john#417, RadeonRays_SDK#60);
//   - profiling times are in Mach ticks of 125/3 ns (openmm/openmm#2489);
//   - a fill writes zeros, whatever its pattern (clEsperanto/CLIc#213);
//   - the device is a GPU with groups of 256 and 32 KiB of local memory (openwall/john#4598),
//     and has no float64.
//
// Devices are described once in a process, so this must come before any is listed.
func PretendApple(t testing.TB) { t.Cleanup(driver.Wrap(callApple)) }

// appleOptions matches options with a space after each.
var appleOptions = regexp.MustCompile(`^((-w|-Werror|-D ?\w\S*|-I ("[^"]*"|\S+)|-cl-std=CL1\.[12]|-cl-(kernel-arg-info|opt-disable|` +
	`single-precision-constant|denorms-are-zero|fp32-correctly-rounded-divide-sqrt|mad-enable|no-signed-zeros|` +
	`unsafe-math-optimizations|finite-math-only|fast-relaxed-math)) )*$`)

var appleAnswers = map[driver.Property][]byte{
	driver.PlatformName:           []byte("Apple\x00"),
	driver.DeviceName:             []byte("Apple M1\x00"),
	driver.DeviceVendor:           []byte("Apple\x00"),
	driver.DeviceVersion:          []byte("OpenCL 1.2 \x00"),
	driver.DriverVersion:          []byte("1.2 1.0\x00"),
	driver.DeviceExtensions:       []byte("cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics cl_khr_local_int32_base_atomics\x00"),
	driver.DeviceType:             word(driver.TypeGPU),
	driver.DeviceMaxWorkGroupSize: word(256),
	driver.KernelWorkGroupSize:    word(256),
	driver.DeviceLocalMemSize:     word(32 << 10),
}

func word(value uint64) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&value)), 8) }

func callApple(c driver.Call) (uintptr, driver.Status) {
	switch c.Name {
	case "clGetPlatformInfo", "clGetDeviceInfo", "clGetKernelWorkGroupInfo":
		if answered(c.Args[len(c.Args)-4:]) {
			return 0, driver.Success
		}
	case "clBuildProgram":
		if options := c.Options(); options != "" && !appleOptions.MatchString(options+" ") {
			return 0, driver.InvalidBuildOptions
		}
	case "clEnqueueFillBuffer":
		clear(unsafe.Slice(at[byte](c.Args[2]), c.Args[3]))
	case "clGetEventProfilingInfo":
		result, time := c.Make(), at[int64](c.Args[3])
		*time = *time / 125 * 3
		return result, driver.Success
	}
	return c.Make(), driver.Success
}

// answered gives Apple's answer, if it has one, to the four arguments that end every query.
func answered(query []uintptr) bool {
	property, room, value, size := driver.Property(query[0]), query[1], query[2], query[3]
	answer, found := appleAnswers[property]
	if found && value != 0 {
		copy(unsafe.Slice(at[byte](value), room), answer)
	}
	if found && size != 0 {
		*at[int](size) = len(answer)
	}
	return found
}
