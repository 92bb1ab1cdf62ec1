package hostmem

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheLeastLimitCounts(t *testing.T) {
	const group, idle = "the container's or the job's", 30 << 20
	files := fstest.MapFS{}
	for _, step := range []struct {
		path, text string
		name       string
		leftMiB    float64
	}{
		{"proc/self/cgroup", "4:memory:/slurm/job_7/step_0\n2:cpu:/other\n0::/slurm/job_7/step_0/task_0\n", "assumed", 1 << 20},
		{"proc/meminfo", "MemTotal:  8192000 kB\nSwapTotal:  1024000 kB\n", "the machine's", 9000},
		{"proc/self/status", "VmSize:\t 204800 kB\nVmData:\t 102400 kB\nRssAnon:\t 10240 kB\n", "the machine's", 8990},
		{"sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max", "max\n", "the machine's", 8990},
		{"sys/fs/cgroup/slurm/job_8/memory.max", "1048576\n", "the machine's", 8990},
		{"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n", "the machine's", 8990},
		{"sys/fs/cgroup/memory.max", "6291456000\n", group, 6990},
		{"sys/fs/cgroup/slurm/job_7/memory.max", "5242880000\n", group, 5990},
		{"sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4194304000\n", group, 4990},
		{"sys/fs/cgroup/slurm/memory.swap.max", "0\n", group, 3990},
		{"sys/fs/cgroup/memory/slurm/memory.memsw.limit_in_bytes", "3145728000\n", group, 2990},
		{"proc/self/limits", "Max address space  unlimited  unlimited  bytes\n", group, 2990},
		{"proc/self/limits", "Max address space  2097152000  unlimited  bytes\n", "ulimit -v", 2000 - 200 - 128 + 30},
		{"proc/self/limits", "Max data size  1048576000  unlimited  bytes\n", "ulimit -d", 1000 - 100 - 128 + 30},
	} {
		files[step.path] = &fstest.MapFile{Data: []byte(step.text)}
		if got := tightest(files, findLimits(files), heap{idle: idle}); got.name != step.name || got.left != step.leftMiB*(1<<20) {
			t.Errorf("with %q in %s, %s leaves %v MiB; want %s and %v", step.text, step.path, got.name, got.left/(1<<20), step.name, step.leftMiB)
		}
	}
}

func TestARefusalNamesTheNeedAndTheLimit(t *testing.T) {
	if err := Check(32 << 20); err != nil {
		t.Error(err)
	}
	if err := Check(1 << 50); !errors.Is(err, ErrTooLittle) || !strings.Contains(err.Error(), "needs 1048576.0 GiB, and the limit of ") {
		t.Errorf("got %v", err)
	}
}
