//go:build !noopencl

package userkernel

import "golang.org/x/sys/windows"

// flushC empties the buffers of the C libraries that drivers use, where they may
// have left what a kernel printed. Go's exit does not.
func flushC() {
	for _, library := range []string{"ucrtbase.dll", "msvcrt.dll"} {
		if fflush := windows.NewLazySystemDLL(library).NewProc("fflush"); fflush.Find() == nil {
			_, _, _ = fflush.Call(0) // the error is only the thread's last one
		}
	}
}
