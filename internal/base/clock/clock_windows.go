package clock

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32 = windows.NewLazySystemDLL("kernel32.dll")
	counter  = kernel32.NewProc("QueryPerformanceCounter")

	ticksPerSecond    = query(kernel32.NewProc("QueryPerformanceFrequency"))
	start, startTicks = time.Now(), query(counter)
)

func now() time.Time {
	ticks := query(counter) - startTicks
	seconds, rest := ticks/ticksPerSecond, ticks%ticksPerSecond // in one product they would overflow
	return start.Add(time.Duration(seconds)*time.Second + time.Duration(rest*int64(time.Second)/ticksPerSecond))
}

// query calls one of the two functions above, which cannot fail.
func query(function *windows.LazyProc) (result int64) {
	_, _, _ = function.Call(uintptr(unsafe.Pointer(&result)))
	return result
}
