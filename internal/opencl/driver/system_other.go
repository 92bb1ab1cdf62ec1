//go:build !linux || !(amd64 || arm64)

package driver

import "time"

// GuardSignals does nothing here: the drivers known to replace Go's signal
// handlers are those of Linux.
func GuardSignals() (restore func()) { return func() {} }

// Nap sleeps for about d, which is under a millisecond.
func Nap(d time.Duration) { time.Sleep(d) }
