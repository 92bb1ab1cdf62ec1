//go:build (amd64 || arm64) && !noopencl

package dynlib

import (
	"fmt"
	"strings"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

func files(name, version string) []string {
	return []string{name + ".dll", name + "-" + version + ".dll", strings.TrimPrefix(name, "lib") + ".dll"}
}

// open looks beside the program and in the system's folder, so that a file in the
// working directory cannot stand in for the library.
func open(file string) (uintptr, error) {
	library, err := windows.LoadLibraryEx(file, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", file, err)
	}
	return uintptr(library), nil
}

func lookUp(library uintptr, symbol string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), symbol)
}

func bind(function any, address uintptr) { purego.RegisterFunc(function, address) }
