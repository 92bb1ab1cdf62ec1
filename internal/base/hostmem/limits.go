package hostmem

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A limit is one bound on the process's memory.
type limit struct {
	name      string
	bytes     float64
	usage     string // the line of /proc/self/status that counts against it
	addresses bool   // it counts what is mapped, whether touched or not
}

const addressLimit = "ulimit -v"

func isAddressLimit(l limit) bool { return l.name == addressLimit }

// findLimits returns those that Linux tells of. Elsewhere there is only the first.
func findLimits(files fs.FS) []limit {
	found := []limit{{name: "assumed", bytes: 1 << 40}}
	swap := float64(read(files, "proc/meminfo", "SwapTotal:") << 10)
	if machine := read(files, "proc/meminfo", "MemTotal:") << 10; machine > 0 {
		found[0] = limit{"the machine's", float64(machine) + swap, "RssAnon:", false}
	}
	if group := groupLimit(files, swap); group < found[0].bytes {
		found = append(found, limit{"the container's or the job's", group, "RssAnon:", false})
	}
	if bytes := read(files, "proc/self/limits", "Max address space"); bytes > 0 {
		found = append(found, limit{addressLimit, float64(bytes), "VmSize:", true})
	}
	if bytes := read(files, "proc/self/limits", "Max data size"); bytes > 0 {
		found = append(found, limit{"ulimit -d", float64(bytes), "VmData:", true})
	}
	return found
}

// groupLimit returns the least limit, with swap, of the process's control groups
// and those above them: Slurm sets one on the job, some levels above its tasks.
func groupLimit(files fs.FS, swap float64) float64 {
	memory, both := float64(1<<62), float64(1<<62)
	lower := func(least *float64, folder, name string) {
		if bytes, found := find(files, path.Join(folder, name), ""); found {
			*least = min(*least, float64(bytes))
		}
	}
	groups, _ := fs.ReadFile(files, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // as in "4:memory:/slurm/job_7", or "0::/job_7"
		if len(fields) < 3 || fields[1] != "" && !slices.Contains(strings.Split(fields[1], ","), "memory") {
			continue
		}
		// In a container the folders may be missing, up to the top one, which is then its own.
		for group, last := path.Clean("/"+fields[2]), ""; group != last; group, last = path.Dir(group), group {
			if folder := path.Join("sys/fs/cgroup", fields[1], group); fields[1] == "" {
				lower(&memory, folder, "memory.max")
				lower(&swap, folder, "memory.swap.max")
			} else {
				lower(&memory, folder, "memory.limit_in_bytes")
				lower(&both, folder, "memory.memsw.limit_in_bytes")
			}
		}
	}
	return min(memory+swap, both)
}

// A room is what a limit leaves.
type room struct {
	limit
	left float64
}

func tightest(files fs.FS, limits []limit, own heap) (least room) {
	const arena = 64 << 20 // Go maps its heap in pieces of this size
	for i, l := range limits {
		used := float64(read(files, "proc/self/status", l.usage) << 10)
		if l.addresses {
			used += 2*arena - own.idle
		} else {
			used = max(used, own.taken)
		}
		if left := max(l.bytes-used, 0); i == 0 || left < least.left {
			least = room{l, left}
		}
	}
	return least
}

// read returns the number after a label in a file, or 0 if there is none.
func read(files fs.FS, path, label string) int64 {
	n, _ := find(files, path, label)
	return n
}

func find(files fs.FS, path, label string) (n int64, found bool) {
	text, _ := fs.ReadFile(files, path)
	_, rest, _ := strings.Cut(string(text), label)
	_, err := fmt.Sscan(rest, &n)
	return n, err == nil
}
