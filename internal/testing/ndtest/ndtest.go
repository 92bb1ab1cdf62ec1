// Package ndtest gives tests the devices of package nd.
package ndtest

import (
	"testing"

	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/nd"
)

// Device returns the tests' OpenCL device, whose arrays are freed when the test ends.
func Device(t *testing.T) *nd.Device {
	on := nd.On(cltest.Device(t).Queue())
	t.Cleanup(func() { _ = on.Close() })
	return on
}

// Everywhere runs a test in plain Go, and then on [Device].
func Everywhere(t *testing.T, test func(t *testing.T, on *nd.Device)) {
	t.Run("host", func(t *testing.T) { test(t, nd.On(nil)) })
	t.Run("device", func(t *testing.T) { test(t, Device(t)) })
}

// EverywhereIfFull is [Everywhere] for a test whose kernels take seconds to compile. It leaves
// out the device, unless the heavier sweeps are asked for.
func EverywhereIfFull(t *testing.T, test func(t *testing.T, on *nd.Device)) {
	if cltest.Full() {
		Everywhere(t, test)
	} else {
		t.Run("host", func(t *testing.T) { test(t, nd.On(nil)) })
	}
}
