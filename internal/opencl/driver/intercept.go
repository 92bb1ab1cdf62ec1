package driver

import (
	"slices"
	"sync/atomic"
	"unsafe"
)

// Call is one call of an OpenCL function, as a test sees it.
type Call struct {
	Name string
	Args []uintptr
	// Make makes the call and returns the function's result.
	Make func() uintptr
}

// Source returns the text in a call of clCreateProgramWithSource.
func (c Call) Source() string { return goString(*(*uintptr)(foreignPointer(c.Args[2]))) }

// Options returns the options in a call of clBuildProgram.
func (c Call) Options() string { return goString(c.Args[3]) }

// goString copies a string that ends with a zero byte.
func goString(address uintptr) string {
	start, n := foreignPointer(address), 0
	for *(*byte)(unsafe.Add(start, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(start), n))
}

// Hook stands in for every OpenCL function. It returns the result, or else a
// status other than Success, with which the call then fails.
type Hook func(Call) (uintptr, Status)

var interceptor atomic.Pointer[Hook]

// Wrap sends each OpenCL call of the whole process to hook, until restore is
// called. It is for tests.
func Wrap(hook Hook) (restore func()) {
	previous := interceptor.Swap(&hook)
	return func() { interceptor.Store(previous) }
}

// Intercept is [Wrap] for a hook that sees only the name of the function about to
// be called. Where it returns anything but Success, the function is not called.
func Intercept(hook func(name string) Status) (restore func()) {
	return Wrap(func(c Call) (uintptr, Status) {
		if status := hook(c.Name); status != Success {
			return 0, status
		}
		return c.Make(), Success
	})
}

// Functions returns the names of all the OpenCL functions that the package calls.
func Functions() []string {
	return slices.DeleteFunc(slices.Clone(functionNames[:]), func(name string) bool { return name == "" })
}

// callThrough copies the arguments, which would otherwise move to the heap in
// every call, with a hook or without.
func (a *API) callThrough(hook Hook, f function, args []uintptr) (uintptr, Status) {
	copied := append(make([]uintptr, 0, len(args)), args...)
	return hook(Call{Name: functionNames[f], Args: copied, Make: func() uintptr { return a.invoke(f, copied) }})
}
