//go:build !windows && !noopencl

package driver

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// BuiltIn is true unless the build has the tag noopencl.
const BuiltIn = true

//go:uintptrescapes
func callC(address uintptr, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

func newCallback(f func(a, b uintptr) uintptr) uintptr { return purego.NewCallback(f) }

func openLoader() (symbols, error) {
	if runtime.GOOS == "darwin" {
		return openLibrary("/System/Library/Frameworks/OpenCL.framework/OpenCL")
	}
	library, err := openLibrary("libOpenCL.so.1")
	if err != nil {
		if unversioned, otherErr := openLibrary("libOpenCL.so"); otherErr == nil {
			return unversioned, nil
		}
	}
	return library, err
}

func openLibrary(name string) (symbols, error) {
	// The reason for a failure is kept per thread, and fetched by a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	library, err := purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return func(name string) uintptr { return symbol(library, name) }, nil
}

func processSymbol(name string) uintptr { return symbol(purego.RTLD_DEFAULT, name) }

func symbol(library uintptr, name string) uintptr {
	address, err := purego.Dlsym(library, name)
	if err != nil {
		return 0
	}
	return address
}
