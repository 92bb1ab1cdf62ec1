package cl_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

//go:embed testdata/kernels.cl
var kernelSource string

// scaleSource is for tests that open a device of their own: it is quick to build.
const scaleSource = `__kernel void scale(__global float *values, float by) { values[get_global_id(0)] *= by; }`

// TestMain keeps the tests out of the user's cache, and the cache out of them.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "clkit-cache-")
	if err == nil {
		err = os.Setenv("CLKIT_CACHE_DIR", dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	m.Run()
}

// must unwraps a result: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// wantError requires an error that matches target and holds every phrase.
func wantError(t testing.TB, err, target error, phrases ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Errorf("got the error %v, want %v %q", err, target, phrases)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q is missing from the error: %v", phrase, err)
		}
	}
}

// ownDevice opens the tests' device again, for a test that closes it or counts.
func ownDevice(t testing.TB) *cl.Device {
	t.Helper()
	dev := must(cl.Open(fmt.Sprint(cltest.Device(t).Info().Index)))(t)
	t.Cleanup(func() { check(t, dev.Close()) })
	return dev
}

func newQueue(t testing.TB, dev *cl.Device) *cl.Queue {
	q := must(dev.NewQueue())(t)
	t.Cleanup(func() { check(t, q.Close()) })
	return q
}

func testKernels(t testing.TB, dev *cl.Device) *cl.Program {
	t.Helper()
	return must(dev.Build(t.Context(), kernelSource, cl.WithFileName("kernels.cl")))(t)
}

// upload returns a guarded copy of values.
func upload[T cl.Element](t testing.TB, q *cl.Queue, values ...T) *cl.Buffer[T] {
	t.Helper()
	b := cltest.Guarded[T](t, q, len(values))
	check(t, b.Write(t.Context(), q, values))
	return b
}

func download[T cl.Element](t testing.TB, q *cl.Queue, b *cl.Buffer[T]) []T {
	t.Helper()
	out := make([]T, b.Len())
	check(t, b.Download(t.Context(), q, out))
	return out
}

func wantValues[T cl.Element](t testing.TB, got []T, want ...T) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("got %d values, want %d", len(got), len(want))
	} else if !slices.Equal(got, want) {
		i := 0
		for got[i] == want[i] {
			i++
		}
		end := min(i+8, len(got))
		t.Errorf("from index %d on: got %v, want %v", i, got[i:end], want[i:end])
	}
}

func ramp[T cl.Element](n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(i)
	}
	return values
}

// occupy queues a kernel that takes a while, and then sets all but the last
// element of out to value. It doubles the work until the kernel is seen to
// outlast a short wait, so that no test depends on the device's speed.
func occupy(t testing.TB, q *cl.Queue, out *cl.Buffer[uint32], value uint32) *cl.Event {
	t.Helper()
	program := testKernels(t, q.Device())
	if q.Device().Info().Platform == "Oclgrind" {
		t.Skip("the emulator runs a kernel within its launch")
	}
	for rounds := 1 << 24; rounds <= 1<<31; rounds *= 2 {
		event := must(program.Launch(q, "slow", cl.Range1D(1), out, out.Len()-1, rounds, value))(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		err := event.Wait(ctx)
		cancel()
		if err != nil {
			wantError(t, err, context.DeadlineExceeded, "launch slow")
			return event
		}
	}
	t.Fatal("no wait ever ended with its context")
	return nil
}

// eventually waits for what happens in the background, with the collector's help.
func eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("this never happened: %s", what)
		}
		runtime.GC()
	}
}

// failNext makes the next calls of an OpenCL function fail, as many as times.
func failNext(t testing.TB, function string, times int32, status driver.Status) {
	var calls atomic.Int32
	t.Cleanup(driver.Intercept(func(name string) driver.Status {
		if name == function && calls.Add(1) <= times {
			return status
		}
		return driver.Success
	}))
}

// countCalls counts the calls of an OpenCL function from now on.
func countCalls(t testing.TB, function string) *atomic.Int32 {
	var calls atomic.Int32
	t.Cleanup(driver.Intercept(func(name string) driver.Status {
		if name == function {
			calls.Add(1)
		}
		return driver.Success
	}))
	return &calls
}

// inChild runs body in a new process, where no driver has started yet, and
// returns what that printed. In the child itself it returns nil.
func inChild(t *testing.T, body func(), environment ...string) []byte {
	t.Helper()
	if os.Getenv("CLKIT_TEST_CHILD") != "" {
		body()
		fmt.Println("the child has finished")
		return nil
	}
	output, err := cltest.Rerun(t, append(environment, "CLKIT_TEST_CHILD=1")...)
	if err != nil || !strings.Contains(string(output), "the child has finished") {
		t.Fatalf("child process: %v\n%s", err, output)
	}
	return output
}

// runScale shows that a program with the kernel "scale" works.
func runScale(t testing.TB, dev *cl.Device, program *cl.Program) {
	t.Helper()
	q := dev.Queue()
	b := must(cl.Upload(t.Context(), q, []float32{1, 2, 3}))(t)
	must(program.Launch(q, "scale", cl.Range1D(3), b, float32(2)))(t)
	wantValues(t, download(t, q, b), 2, 4, 6)
	check(t, b.Close())
}
