package cl_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// capMemory leaves the process so many bytes beyond those that it has mapped.
func capMemory(t *testing.T, bytes uint64) {
	var kibibytes uint64
	_, mapped, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))(t)), "VmData:")
	must(fmt.Sscan(mapped, &kibibytes))(t)
	limit := kibibytes<<10 + bytes
	check(t, syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit}))
}

func TestPoCLSurvivesACapOnMemory(t *testing.T) {
	if info := cltest.Device(t).Info(); info.Platform != "Portable Computing Language" || info.Kind != cl.CPU {
		t.Skip("this is about PoCL on a CPU")
	}
	inChild(t, func() {
		t.Setenv("CLKIT_CACHE_DIR", t.TempDir())
		buildsFromDisk(t, nil)
		capMemory(t, 240<<20)
		buildsFromDisk(t, nil) // the second build is the one that would ask for the binary

		// Each of these would fit, and none is used before the next is made.
		dev := ownDevice(t)
		var err error
		for i := 0; i < 8 && err == nil; i++ {
			_, err = cl.Alloc[byte](t.Context(), dev, 32<<20)
		}
		wantError(t, err, cl.ErrOutOfMemory, "ulimit -d")
	})
}
