package cli

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// The example sum is right for every size of group, and has no race.
func TestRunExampleSum(t *testing.T) {
	if os.Getenv("CLKIT_TEST_OCLGRIND") == "off" {
		t.Skip("CLKIT_TEST_OCLGRIND is off")
	}
	for _, group := range []string{"1", "7", "12"} {
		output, err := exec.CommandContext(t.Context(), "clkit", "run", testenv.Path("examples/kernels/sum.cl"), "--check", "--global", "84", "--group", group,
			"--arg", "a=range", "--arg", "tile=@group", "--arg", "total=zeros:1", "--expect", "total=3486").CombinedOutput()
		if err != nil {
			t.Errorf("groups of %s: %v\n%s", group, err, output)
		}
	}
}

func TestRunInterruptLeavesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	cltest.NeedGroup(t, cltest.Device(t), 2)
	var stderr strings.Builder
	scratch := t.TempDir()
	command := exec.CommandContext(t.Context(), "clkit", "run", testenv.Path("examples/kernels/hello.cl"), "--global", "2", "--group", "2", "--steps", "2000000000")
	command.Stderr, command.Env = &stderr, append(os.Environ(), "TMPDIR="+scratch, "CLKIT_CACHE_DIR="+t.TempDir())
	stdout, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	if lines.Scan() { // the kernel is running
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
	}
	for lines.Scan() {
	}
	if err := command.Wait(); command.ProcessState.String() != "signal: interrupt" || stderr.String() != "clkit: interrupted\n" {
		t.Errorf("got %v and %q, want an end by the signal, and one line", err, &stderr)
	}
	files, _ := os.ReadDir(scratch)
	if slices.ContainsFunc(files, func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), "clkit-run") }) {
		t.Errorf("%v are left behind", files)
	}
}
