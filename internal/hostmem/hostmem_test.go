package hostmem

import (
	"testing"
	"testing/fstest"
)

func TestTheLeastLimitCounts(t *testing.T) {
	files := fstest.MapFS{}
	for _, step := range []struct {
		path, text string
		want       int64
	}{
		{"proc/self/status", "VmSize:\t 100 kB\n", 1 << 40},
		{"proc/meminfo", "MemTotal:  8000 kB\nSwapTotal:  1000 kB\n", 9000 << 10},
		{"sys/fs/cgroup/memory.max", "max\n", 9000 << 10},
		{"sys/fs/cgroup/memory.max", "4096000\n", 5000 << 10},
		{"proc/self/limits", "Max address space  unlimited  unlimited  bytes\n", 5000 << 10},
		{"proc/self/limits", "Max address space  1024000  unlimited  bytes\n", 900 << 10},
	} {
		files[step.path] = &fstest.MapFile{Data: []byte(step.text)}
		if got := limit(files); got != step.want {
			t.Errorf("with %q in %s, the limit is %d and should be %d", step.text, step.path, got, step.want)
		}
	}
}
