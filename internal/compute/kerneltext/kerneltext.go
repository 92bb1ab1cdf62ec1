// Package kerneltext gives the text of the library's kernels by their paths in
// the module. The labs show it, and tuning tells by it whether a stored winner
// was found on this build's kernels. It also holds the macros that they share.
package kerneltext

import (
	"embed"
	"io/fs"
	"path"
)

type folders map[string]embed.FS

// Dialect is the OpenCL C that a program opens with: macros for what compilers
// spell differently.
//
//go:embed dialect.cl
var Dialect string

//go:embed dialect.cl
var ownFiles embed.FS

var registered = folders{"internal/compute/kerneltext": ownFiles}

// Files holds the kernels of those packages that are linked into the program.
var Files fs.FS = registered

// Register adds the kernels of the package in folder. It is for that package's
// init. The linker keeps one copy of a file, however often it is embedded.
func Register(folder string, kernels embed.FS) { registered[folder] = kernels }

func (f folders) Open(name string) (fs.File, error) {
	if kernels, ok := f[name]; ok {
		return kernels.Open(".")
	}
	if kernels, ok := f[path.Dir(name)]; ok {
		return kernels.Open(path.Base(name))
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}
