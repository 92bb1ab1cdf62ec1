//go:build !windows && !noopencl

package userkernel

import "github.com/ebitengine/purego"

// flushC empties C's buffers, where a driver may have left what a kernel printed.
// Go's exit does not.
func flushC() {
	if fflush, err := purego.Dlsym(purego.RTLD_DEFAULT, "fflush"); err == nil {
		purego.SyscallN(fflush, 0)
	}
}
