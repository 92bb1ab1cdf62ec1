//go:build !linux

package hostmem

// AdviseHugePages does nothing but on Linux.
func AdviseHugePages([]byte) {}
