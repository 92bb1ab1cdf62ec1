//go:build !linux

package hostmem

// SpareAddresses has work to do only on Linux.
func SpareAddresses() {}
