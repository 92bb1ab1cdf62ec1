package batch

import "golang.org/x/sys/unix"

// adviseHugePages asks for pages of 2 MiB, which spares 511 of every 512 page
// faults. Many systems give them only to those who ask.
func adviseHugePages(memory []byte) {
	if len(memory) >= 4<<20 {
		_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice
	}
}
