// Package hostmem refuses work that cannot fit in the host's memory. Go cannot
// recover from an allocation that fails, so the question has to come first.
package hostmem

import (
	"fmt"
	"os"
	"strings"
)

// Total returns the size of the machine's memory in bytes, or 0 where it is not known.
func Total() int64 { return read("MemTotal:") }

// Check returns an error if that many bytes are more than memory and swap
// together. It takes a float so that a product of sizes cannot overflow.
func Check(bytes float64) error {
	limit := float64(Total() + read("SwapTotal:"))
	if limit == 0 {
		limit = 1 << 40
	}
	if bytes > limit {
		return fmt.Errorf("too little memory: this needs %.1f GiB, and the host's limit is %.1f GiB", bytes/(1<<30), limit/(1<<30))
	}
	return nil
}

func read(field string) (bytes int64) {
	table, err := os.ReadFile("/proc/meminfo")
	if err != nil {
		return 0
	}
	_, rest, _ := strings.Cut(string(table), field)
	if _, err := fmt.Sscan(rest, &bytes); err != nil {
		return 0
	}
	return bytes << 10
}
