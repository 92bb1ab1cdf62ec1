//go:build noopencl

package userkernel

// flushC has nothing to do where there is no C library.
func flushC() {}
