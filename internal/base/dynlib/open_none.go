//go:build !(linux || darwin || windows) || !(amd64 || arm64) || noopencl

package dynlib

func files(name, _ string) []string           { return []string{name} }
func open(string) (uintptr, error)            { return 0, errLeftOut }
func lookUp(uintptr, string) (uintptr, error) { return 0, errLeftOut }
func bind(any, uintptr)                       {}
