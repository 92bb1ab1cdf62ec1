package cltest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// Cutting opens the tests' device again, with launches of at most so many microseconds on
// a slow GPU. It compiles the same programs as [Device]. The test cannot be parallel.
func Cutting(t *testing.T, microseconds int) *cl.Device {
	t.Helper()
	Device(t) // which must not be opened under the limit
	t.Setenv("CLKIT_LIMITS", fmt.Sprint(os.Getenv("CLKIT_LIMITS"), ",launch=", microseconds))
	dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dev.Close() })
	return dev
}

// CheckCuts fails the test unless four times the input takes at least twice the launches, of
// every kernel but those named. run works on an input of the given scale, on a device from [Cutting].
func CheckCuts(t *testing.T, run func(scale int), bounded ...string) {
	t.Helper()
	small, large := launches(t, func() { run(1) }), launches(t, func() { run(4) })
	if len(large) == 0 {
		t.Error("no kernel was launched")
	}
	for kernel, n := range large {
		if n < 2*max(small[kernel], 1) && !slices.Contains(bounded, kernel) {
			t.Errorf("%s is launched %d times, and for four times the input %d", kernel, small[kernel], n)
		}
	}
}

// launches counts those of each kernel.
func launches(t *testing.T, work func()) map[string]int {
	t.Helper()
	recording := trace.Start(trace.DefaultLimit)
	defer recording.Stop()
	work()
	recording.Stop()
	var text bytes.Buffer
	var file struct{ TraceEvents []struct{ Name, Cat string } }
	if err := recording.Write(&text); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text.Bytes(), &file); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, event := range file.TraceEvents {
		if event.Cat == "kernel" {
			counts[event.Name]++
		}
	}
	return counts
}
