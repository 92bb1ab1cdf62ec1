//go:build amd64 || arm64

package driver

import (
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// signalAction is the kernel's struct sigaction.
type signalAction struct {
	handler, flags, restorer uintptr
	mask                     uint64
}

const (
	ignoreHandler = 1          // SIG_IGN; SIG_DFL is 0
	onSignalStack = 0x08000000 // SA_ONSTACK
)

// guarded holds the handlers from before the first of the guards now open. A
// later guard must not take its own copy, which might be the driver's.
var guarded struct {
	sync.Mutex
	open    int
	actions [32]signalAction
}

// GuardSignals notes the process's signal handlers, and returns a function that
// puts back those that a driver has replaced since. Guards may overlap.
//
// Drivers built on LLVM install crash handlers when they start. With those in
// place Go loses signals, and a nil dereference can kill the process instead of
// panicking.
func GuardSignals() (restore func()) {
	guarded.Lock()
	defer guarded.Unlock()
	if guarded.open == 0 {
		for signal := 1; signal < len(guarded.actions); signal++ {
			sigaction(signal, nil, &guarded.actions[signal])
		}
	}
	guarded.open++
	return restoreSignals
}

func restoreSignals() {
	guarded.Lock()
	defer guarded.Unlock()
	guarded.open--
	goHandler := guarded.actions[syscall.SIGSEGV].handler
	for signal := 1; signal < len(guarded.actions); signal++ {
		var now signalAction
		sigaction(signal, nil, &now)
		switch {
		case now.handler == guarded.actions[signal].handler:
		case now.handler <= ignoreHandler || now.handler == goHandler:
			// The program itself made this change, through os/signal.
		case signal == int(syscall.SIGFPE):
			// A CPU driver needs its handler to survive a kernel's integer
			// division by zero. Go tests divisors itself, so it loses nothing,
			// but it requires every handler to run on the signal stack.
			now.flags |= onSignalStack
			sigaction(signal, &now, nil)
		default:
			sigaction(signal, &guarded.actions[signal], nil)
		}
	}
}

// sigaction cannot fail for the signals and addresses that it is given here.
func sigaction(signal int, set, get *signalAction) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(get)), unsafe.Sizeof(signalAction{}.mask), 0, 0)
}

// Nap sleeps for about d, which is under a millisecond: time.Sleep would round
// that up to a whole one in an idle process. A signal may cut it short.
func Nap(d time.Duration) {
	length := syscall.NsecToTimespec(d.Nanoseconds())
	_ = syscall.Nanosleep(&length, nil)
}
