//go:build !noopencl

package driver

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

// BuiltIn is true unless the build has the tag noopencl.
const BuiltIn = true

//go:uintptrescapes
func callC(address uintptr, args ...uintptr) uintptr {
	result, _, _ := syscall.SyscallN(address, args...)
	return result
}

func newCallback(f func(a, b uintptr) uintptr) uintptr { return syscall.NewCallback(f) }

// openLoader looks in the system's folder alone, so that a file in the working
// directory cannot stand in for the loader.
func openLoader() (symbols, error) {
	return load("OpenCL.dll", windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
}

func openLibrary(name string) (symbols, error) { return load(name, 0) }

func load(name string, flags uintptr) (symbols, error) {
	library, err := windows.LoadLibraryEx(name, 0, flags)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return func(name string) uintptr {
		address, err := windows.GetProcAddress(library, name)
		if err != nil {
			return 0
		}
		return address
	}, nil
}

// processSymbol finds nothing: Windows has no symbols of the whole process.
func processSymbol(string) uintptr { return 0 }
