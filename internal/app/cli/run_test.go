package cli

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// TestRunManual runs each transcript in the manual, in the folder of the example kernels.
func TestRunManual(t *testing.T) {
	manual, err := os.ReadFile(testenv.Path("docs/run.md"))
	if err != nil {
		t.Fatal(err)
	}
	transcripts := regexp.MustCompile("(?s)```console\n\\$ clkit (run (\\S+).*?)\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(manual), "\r", ""), -1)
	if len(transcripts) < 4 {
		t.Fatalf("found only %d transcripts", len(transcripts))
	}
	cache := t.TempDir()
	for _, transcript := range transcripts {
		t.Run(transcript[2], func(t *testing.T) {
			t.Parallel()
			if _, group, found := strings.Cut(transcript[1], "--group "); found {
				var items int
				_, _ = fmt.Sscan(group, &items)
				cltest.NeedGroup(t, cltest.Device(t), items)
			}
			var stderr strings.Builder
			command := exec.CommandContext(t.Context(), "clkit", strings.Fields(transcript[1])...)
			command.Dir, command.Stderr, command.Env = testenv.Path("examples/kernels"), &stderr, append(os.Environ(), "CLKIT_CACHE_DIR="+cache)
			stdout, err := command.Output()
			got := string(stdout)
			if transcript[2] == "hello.cl" { // work-items print in any order
				got = strings.Join(slices.Sorted(strings.Lines(got)), "")
			}
			if err != nil || got != transcript[3] {
				t.Errorf("got %v and\n%s%swant\n%s", err, got, &stderr, transcript[3])
			}
		})
	}
}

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
	if err := command.Wait(); command.ProcessState.ExitCode() != exitFailure || stderr.String() != "clkit: interrupted\n" {
		t.Errorf("got %v and %q, want status 1 and one line", err, &stderr)
	}
	files, _ := os.ReadDir(scratch)
	if slices.ContainsFunc(files, func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), "clkit-run") }) {
		t.Errorf("%v are left behind", files)
	}
}
