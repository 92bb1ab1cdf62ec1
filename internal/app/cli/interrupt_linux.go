package cli

import (
	"syscall"
	"unsafe"
)

// restoreDefault removes whatever handler a signal has. Package signal knows only
// Go's, and a driver that is still starting or compiling may have put in its own.
func restoreDefault(number syscall.Signal) {
	const maskBytes = 8
	var action [4]uint64 // a struct sigaction of zeros means SIG_DFL
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(number), uintptr(unsafe.Pointer(&action)), 0, maskBytes, 0, 0)
}
