package cl_test

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

const divideSource = `__kernel void divide(__global int *values, int by) { values[0] /= by; values[1] = 1; }`

// divide takes a driver through all the steps at which it may install handlers.
func divide(t *testing.T, by int) []int32 {
	dev := cltest.Device(t)
	b := upload[int32](t, dev.Queue(), 6, 0)
	program := must(dev.Build(t.Context(), divideSource))(t)
	must(program.Launch(dev.Queue(), "divide", cl.Range1D(1), b, by))(t)
	return download(t, dev.Queue(), b)
}

func panicsAtRunTime(f func()) (panicked bool) {
	defer func() { _, panicked = recover().(runtime.Error) }()
	f()
	return false
}

var (
	nowhere *int
	zero    int
)

// faultHandler returns the address of the handler for SIGSEGV.
func faultHandler(t *testing.T) uintptr {
	var action [4]uintptr
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGSEGV), 0, uintptr(unsafe.Pointer(&action)), 8, 0, 0); errno != 0 {
		t.Fatal(errno)
	}
	return action[0]
}

func TestNilDereferencesStillPanic(t *testing.T) {
	inChild(t, func() {
		// A driver's handler kills the process only if two faults coincide, so
		// the handler itself is compared too.
		before := faultHandler(t)
		wantValues(t, divide(t, 2), 3, 1)
		if faultHandler(t) != before {
			t.Error("Go's handler was replaced")
		}
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() {
				for range 5000 {
					if !panicsAtRunTime(func() { *nowhere = 1 }) {
						t.Error("no panic")
					}
				}
			})
		}
		wg.Wait()
	})
}

func TestSignalsStillArrive(t *testing.T) {
	inChild(t, func() {
		wanted := []os.Signal{syscall.SIGUSR1, syscall.SIGQUIT, syscall.SIGINT, syscall.SIGTERM}
		arrived := make(chan os.Signal, 1)
		signal.Notify(arrived, wanted...)
		wantValues(t, divide(t, 2), 3, 1)
		for _, want := range wanted {
			check(t, syscall.Kill(os.Getpid(), want.(syscall.Signal)))
			select {
			case got := <-arrived:
				if got != want {
					t.Errorf("got %v, want %v", got, want)
				}
			case <-time.After(20 * time.Second):
				t.Fatalf("%v was lost", want)
			}
		}
	})
}

func TestDivisionByZeroInAKernel(t *testing.T) {
	inChild(t, func() {
		// The quotient is undefined, but the kernel and the process go on.
		if got := divide(t, 0); got[1] != 1 {
			t.Errorf("got %v", got)
		}
		if !panicsAtRunTime(func() { zero = 1 / zero }) {
			t.Error("Go's own division by zero did not panic")
		}
	})
}
