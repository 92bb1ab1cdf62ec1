package hostmem

import (
	"os"
	"slices"
	"syscall"
)

// SpareAddresses starts the program again if it runs under "ulimit -v", with a
// setting that glibc reads only at the start. Otherwise each thread, of Go or of a
// driver, takes 64 MB of addresses for a heap of its own, and one that finds none
// left ends the process. It returns if there is no need, or no way.
func SpareAddresses() {
	const variable = "MALLOC_ARENA_MAX"
	capped := slices.ContainsFunc(limits(), isAddressLimit)
	if _, set := os.LookupEnv(variable); set || !capped {
		return
	}
	if self, err := os.Executable(); err == nil {
		_ = syscall.Exec(self, os.Args, append(os.Environ(), variable+"=1"))
	}
}
