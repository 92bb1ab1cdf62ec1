//go:build (linux || darwin) && (amd64 || arm64) && !noopencl

package dynlib

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// files lists where a library may be.
func files(name, version string) []string {
	if runtime.GOOS != "darwin" {
		return []string{name + ".so." + version}
	}
	// A bare name would be looked for in the working directory, and not where Homebrew and MacPorts put it.
	file := "/lib/" + name + "." + version + ".dylib"
	return []string{"/opt/homebrew" + file, "/usr/local" + file, "/opt/local" + file}
}

func open(name string) (uintptr, error) {
	// The reason for a failure is kept per thread, and fetched by a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(name, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func lookUp(library uintptr, symbol string) (uintptr, error) { return purego.Dlsym(library, symbol) }

func bind(function any, address uintptr) { purego.RegisterFunc(function, address) }
