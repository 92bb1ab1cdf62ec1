// Package cltest gives tests an OpenCL device, buffers that notice stray writes,
// and a second run under the Oclgrind emulator.
//
//	CLKIT_DEVICE         chooses the device, as cl.Open does
//	CLKIT_TEST_FULL      1 asks for the heavier sweeps
//	CLKIT_TEST_OCLGRIND  "off" skips the runs under Oclgrind
package cltest

import (
	"os"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
)

var shared = sync.OnceValues(func() (*cl.Device, error) {
	return cl.Open(os.Getenv("CLKIT_DEVICE"))
})

// Device returns the device that all the tests of the process share, so it must
// not be closed. Without one the test fails: a skip would pass for success.
func Device(t testing.TB) *cl.Device {
	t.Helper()
	dev, err := shared()
	if err != nil {
		t.Fatalf("this test needs an OpenCL device (on Debian, install pocl-opencl-icd): %v", err)
	}
	info := dev.Info()
	t.Logf("device: %s (%v, %s)", info.Name, info.Kind, info.Platform)
	return dev
}

// NeedGroup skips a test of something that takes work-groups of so many items,
// if the device has none as large.
func NeedGroup(t testing.TB, dev *cl.Device, items int) {
	t.Helper()
	if most := dev.Info().MaxGroupSize; most < items {
		t.Skipf("this test needs work-groups of %d, and the device allows %d", items, most)
	}
}

// TakesCPUForms reports whether the device compiles the CPU's image kernels in
// bearable time. A GPU in software takes minutes over each, and is never given one.
func TakesCPUForms(dev *cl.Device) bool {
	info := dev.Info()
	return info.Kind != cl.Emulator || info.Platform == "Oclgrind"
}

// Full reports whether the heavier sweeps were asked for.
func Full() bool { return os.Getenv("CLKIT_TEST_FULL") == "1" }
