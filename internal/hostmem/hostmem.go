// Package hostmem refuses work that cannot fit in the host's memory. Go cannot
// recover from an allocation that fails, so the question has to come first.
package hostmem

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

var root = os.DirFS("/")

// Total returns the size of the machine's memory in bytes, or 0 where it is not known.
func Total() int64 { return read(root, "proc/meminfo", "MemTotal:") << 10 }

// Check returns an error if that many bytes are more than the process can have.
// It takes a float so that a product of sizes cannot overflow.
func Check(bytes float64) error {
	if limit := float64(limit(root)); bytes > limit {
		return fmt.Errorf("too little memory: this needs %.1f GiB, and the host's limit is %.1f GiB", bytes/(1<<30), limit/(1<<30))
	}
	return nil
}

// limit is the least of the machine's memory and a container's, each with the
// swap, and what "ulimit -v" leaves. Where none is known it is a terabyte.
func limit(files fs.FS) int64 {
	least := int64(1) << 40
	swap := read(files, "proc/meminfo", "SwapTotal:") << 10
	if machine := read(files, "proc/meminfo", "MemTotal:") << 10; machine > 0 {
		least = machine + swap
	}
	if container := read(files, "sys/fs/cgroup/memory.max", ""); container > 0 && container < least-swap {
		least = container + swap
	}
	if addresses := read(files, "proc/self/limits", "Max address space"); addresses > 0 {
		least = min(least, max(addresses-read(files, "proc/self/status", "VmSize:")<<10, 0))
	}
	return least
}

// read returns the number after a label in a file, or 0 if there is none.
func read(files fs.FS, path, label string) (n int64) {
	text, err := fs.ReadFile(files, path)
	if err != nil {
		return 0
	}
	_, rest, _ := strings.Cut(string(text), label)
	if _, err := fmt.Sscan(rest, &n); err != nil {
		return 0
	}
	return n
}
