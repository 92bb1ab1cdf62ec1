// Package driver makes the raw OpenCL 1.2 calls, without cgo. It checks
// nothing and owns nothing: package cl does both.
//
// Every call goes through [API.call], whichever way the library was found, and
// so past the hook that [Wrap] sets.
package driver

import (
	"sync"
	"unsafe"
)

// Handle is an OpenCL object: a platform, a device, a buffer and so on.
type Handle uintptr

// API is a set of OpenCL entry points.
type API struct {
	table  *dispatchTable
	serial bool
}

// serialMutex is held during every call through a serialised API.
var serialMutex sync.Mutex

// Serialized returns the same entry points, of which only one runs at a time.
func (a *API) Serialized() *API { return &API{table: a.table, serial: true} }

// call is the one way into OpenCL. The status tells why the function was not
// called at all; its own verdict is in the result or behind an argument.
func (a *API) call(f function, args []uintptr) (uintptr, Status) {
	if a.table[f] == 0 {
		return 0, InvalidOperation
	}
	if hook := interceptor.Load(); hook != nil {
		return a.callThrough(*hook, f, args)
	}
	return a.invoke(f, args), Success
}

func (a *API) invoke(f function, args []uintptr) uintptr {
	if a.serial {
		serialMutex.Lock()
		defer serialMutex.Unlock()
	}
	return callC(a.table[f], args...)
}

// do calls a function that returns a status. The directive moves whatever the
// arguments point at to the heap, and keeps it alive during the call, provided
// that the conversion to uintptr is written in the argument list itself.
//
//go:uintptrescapes
func (a *API) do(f function, args ...uintptr) error {
	result, status := a.call(f, args)
	if status == Success {
		status = Status(result) // a cl_int: the register's upper half is noise
	}
	return check(f, status)
}

// create calls a function that returns an object, and reports its status
// through a last argument, which create adds.
//
//go:uintptrescapes
func (a *API) create(f function, args ...uintptr) (Handle, error) {
	status := new(Status)
	result := a.createInto(f, args, status, uintptr(unsafe.Pointer(status)))
	if *status == Success && result == 0 {
		*status = OutOfHostMemory
	}
	return Handle(result), check(f, *status)
}

//go:uintptrescapes
func (a *API) createInto(f function, args []uintptr, status *Status, statusAddress uintptr) uintptr {
	result, refusal := a.call(f, append(args, statusAddress))
	if refusal != Success {
		*status = refusal
	}
	return result
}

func check(f function, status Status) error {
	if status == Success {
		return nil
	}
	return &Error{Function: functionNames[f], Status: status}
}

// foreignPointer turns the address of memory that C owns into a pointer.
func foreignPointer(address uintptr) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// cString returns s with a zero byte after it.
func cString(s string) *byte { return &append([]byte(s), 0)[0] }
