//go:build !linux

package cli

import (
	"os/signal"
	"syscall"
)

// restoreDefault has Go's handler end the process by the signal.
func restoreDefault(number syscall.Signal) { signal.Reset(number) }
