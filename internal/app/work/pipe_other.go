//go:build !linux

package work

// WidenPipe does nothing, since only Linux lets a pipe grow.
func WidenPipe(any) {}
