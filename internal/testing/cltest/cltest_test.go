package cltest

import (
	_ "embed"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
)

//go:embed testdata/faults.cl
var faults string

func launch(t testing.TB, dev *cl.Device, kernel string, r cl.Range, args ...any) {
	t.Helper()
	program, err := dev.Build(t.Context(), faults, cl.WithFileName("faults.cl"))
	if err != nil {
		t.Fatal(err)
	}
	event, err := program.Launch(dev.Queue(), kernel, r, args...)
	if err != nil {
		t.Fatal(err)
	}
	if err := event.Wait(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func reverseOn(withBarrier int) func(*testing.T, *cl.Device) {
	return func(t *testing.T, dev *cl.Device) {
		launch(t, dev, "reverse", cl.Range1D(16).Group(16), Guarded[int32](t, dev.Queue(), 16), withBarrier)
	}
}

func TestOclgrindPassesASoundKernel(t *testing.T) { Oclgrind(t, reverseOn(1)) }

// The check is meant to fail here, so it runs in a process of its own.
func TestOclgrindFailsAPlantedFault(t *testing.T) {
	for name, c := range map[string]struct {
		body func(*testing.T, *cl.Device)
		want string
	}{
		"race": {reverseOn(0), "data race"},
		"write past the end": {func(t *testing.T, dev *cl.Device) {
			launch(t, dev, "poke", cl.Range1D(1), Guarded[int32](t, dev.Queue(), 16), 16)
		}, "Invalid write"},
		"failing body": {func(t *testing.T, _ *cl.Device) { t.Error("planted failure") }, "planted failure"},
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("PLANTED") != "" || os.Getenv("CLKIT_TEST_OCLGRIND") == "off" {
				Oclgrind(t, c.body)
				return
			}
			output, err := Rerun(t, "PLANTED=1")
			if err == nil || !strings.Contains(string(output), c.want) {
				t.Errorf("want a failure that says %q; got %v:\n%s", c.want, err, output)
			}
		})
	}
}

func TestMissingToolsFailInsteadOfSkipping(t *testing.T) {
	for name, c := range map[string]struct {
		use         func(*testing.T)
		environment []string
	}{
		"an OpenCL device": {func(t *testing.T) { Device(t) }, []string{"CLKIT_OPENCL_LIBRARY=none"}},
		"Oclgrind":         {func(t *testing.T) { Oclgrind(t, reverseOn(1)) }, []string{"PATH=", "CLKIT_TEST_OCLGRIND="}},
	} {
		t.Run(name, func(t *testing.T) {
			if os.Getenv("PLANTED") != "" {
				c.use(t)
				return
			}
			output, err := Rerun(t, append(c.environment, "PLANTED=1")...)
			if err == nil || !strings.Contains(string(output), "needs "+name) {
				t.Errorf("got %v:\n%s", err, output)
			}
		})
	}
}

// recorder keeps the errors that would have failed a test.
type recorder struct {
	testing.TB
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestGuardBands(t *testing.T) {
	dev := Device(t)
	const n = 37
	for index, wantTrip := range map[int]bool{-1024: true, -1: true, 0: false, n - 1: false, n: true, n + 1023: true} {
		var r recorder
		t.Run(fmt.Sprint(index), func(t *testing.T) {
			r.TB = t
			launch(t, dev, "poke", cl.Range1D(1), Guarded[int32](&r, dev.Queue(), n), index)
		})
		if r.TB == nil {
			continue // left out by -run
		}
		report := strings.Join(r.errors, "\n")
		if tripped := report != ""; tripped != wantTrip || tripped && !strings.Contains(report, fmt.Sprintf("index %d ", index)) {
			t.Errorf("a write at %d gave %q", index, report)
		}
	}
}

func TestGuardedIsPoisoned(t *testing.T) {
	q := Device(t).Queue()
	floats, bytes := make([]float32, 3), make([]uint8, 3)
	if err := Guarded[float32](t, q, 3).Download(t.Context(), q, floats); err != nil {
		t.Fatal(err)
	}
	if err := Guarded[uint8](t, q, 3).Download(t.Context(), q, bytes); err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		if !math.IsNaN(float64(floats[i])) || bytes[i] != 0xA5 {
			t.Errorf("element %d is %v and %#x", i, floats[i], bytes[i])
		}
	}
	if n := Guarded[float64](t, q, 0).Len(); n != 0 {
		t.Errorf("an empty buffer has %d elements", n)
	}
}
