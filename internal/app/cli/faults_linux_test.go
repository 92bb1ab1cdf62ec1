package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/opencl/trace"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// A trial is a real clkit process in a folder of its own, where out/ holds old files.
type trial struct {
	*testing.T
	folder  string
	command *exec.Cmd
	stderr  bytes.Buffer
}

var oldFiles = []string{"old.csv", "old.png", "old.tif", "t.json"}

func newTrial(t *testing.T, shellLine string) *trial {
	tr := &trial{T: t, folder: t.TempDir(), command: exec.Command("sh", "-c", shellLine)}
	sample, err := os.ReadFile(testenv.Path("testdata/sample.png"))
	codectest.Must(t, errors.Join(err, os.Mkdir(tr.path("out"), 0o777), os.Mkdir(tr.path("tmp"), 0o777), syscall.Mkfifo(tr.path("pipe"), 0o666)))
	files := map[string]string{
		"in.png": string(sample), "in.csv": strings.Repeat("1,2,3\n", 20_000),
		"stack.pgm": strings.Repeat("P5 256 256 255\n"+strings.Repeat("a", 1<<16), 3),
		"k.cl":      "kernel void k(global volatile int *a) { while (a[0] == 0) {} }",
	}
	for _, name := range oldFiles {
		files["out/"+name] = "old"
	}
	files["out/t.json"] = trace.Opening // no other file gives way to a trace
	for name, content := range files {
		codectest.Must(t, os.WriteFile(tr.path(name), []byte(content), 0o666))
	}
	tr.command.Dir, tr.command.Stderr = tr.folder, &tr.stderr
	tr.command.Env = append(os.Environ(), "TMPDIR="+tr.path("tmp"), "CLKIT_CACHE_DIR="+tr.path("cache"), "XDG_CONFIG_HOME="+tr.path("config"))
	tr.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return tr
}

func (tr *trial) path(name string) string { return filepath.Join(tr.folder, name) }

// longEnough tells a hang from a slow machine.
const longEnough = 30 * time.Second

func (tr *trial) start() {
	codectest.Must(tr.T, tr.command.Start())
	kill := func() { _ = syscall.Kill(-tr.command.Process.Pid, syscall.SIGKILL) }
	watchdog := time.AfterFunc(longEnough, kill)
	tr.Cleanup(func() { watchdog.Stop(); kill() })
}

// wantFailure waits for status 1 with a cause, and for the folder to be as it was.
func (tr *trial) wantFailure(cause string) {
	tr.Helper()
	tr.wantEnd("exit status 1", cause)
}

func (tr *trial) wantEnd(state, cause string) {
	tr.Helper()
	_ = tr.command.Wait()
	if text := tr.stderr.String(); tr.command.ProcessState.String() != state || !strings.Contains(text, cause) || strings.Contains(text, "goroutine ") {
		tr.Errorf("%v, want %s and %q:\n%.2000s", tr.command.ProcessState, state, cause, text)
	}
	tr.wantNothingLeft()
}

func (tr *trial) wantNothingLeft() {
	tr.Helper()
	for begun := time.Now(); tr.hasProcesses(); time.Sleep(10 * time.Millisecond) {
		if time.Since(begun) > longEnough/2 {
			tr.Fatal("a child process is left")
		}
	}
	left, _ := filepath.Glob(tr.path("[ot][um][tp]/*"))
	for _, path := range left {
		content, _ := os.ReadFile(path)
		isTrace := filepath.Base(path) == "t.json" && bytes.Contains(content, []byte("traceEvents"))
		if !isTrace && (!slices.Contains(oldFiles, filepath.Base(path)) || string(content) != "old") {
			tr.Errorf("%s is left, with %d bytes", path, len(content))
		}
	}
}

// hasProcesses reports whether any but a zombie is in the process's group.
func (tr *trial) hasProcesses() bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	return slices.ContainsFunc(paths, func(path string) bool {
		text, _ := os.ReadFile(path)
		fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
		return len(fields) > 2 && fields[0] != "Z" && fields[2] == fmt.Sprint(tr.command.Process.Pid)
	})
}

// interrupt signals twice, as timeout does.
func (tr *trial) interrupt(signal syscall.Signal) {
	tr.Helper()
	begun := time.Now()
	codectest.Must(tr.T, tr.command.Process.Signal(signal))
	_ = tr.command.Process.Signal(signal)
	tr.wantEnd("signal: "+signal.String(), "clkit: interrupted")
	tr.Log("ended after", time.Since(begun))
}

// each runs a trial for each command line, side by side.
func each(t *testing.T, lines []string, body func(tr *trial, index int)) {
	for i, line := range lines {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(line, "exec clkit") {
				line = "exec clkit " + line
			}
			body(newTrial(t, line), i)
		})
	}
}

var stopSignals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}

func TestAnInterruptEndsTheWaitForInput(t *testing.T) {
	lines := []string{
		"filter pipe out/old.png --chain gauss --device host --trace out/t.json",
		"filter in.png out/old.png --chain conv:file=pipe --device host --trace out/t.json",
		"filter pipe --out-dir out --chain gauss --device host",
		"sort pipe out/old.csv --device host",
		"run pipe",
	}
	if cltest.Full() {
		lines = append(lines, "run k.cl --global 1 --arg a=pipe", "lab matmul --kernel pipe --out out")
	}
	each(t, lines, func(tr *trial, i int) {
		tr.start()
		var pipe *os.File
		for err, begun := error(syscall.ENXIO), time.Now(); err != nil; time.Sleep(5 * time.Millisecond) {
			if pipe, err = os.OpenFile(tr.path("pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0); time.Since(begun) > longEnough {
				tr.Fatal("the pipe was never opened")
			}
		}
		defer pipe.Close()
		tr.interrupt(stopSignals[i%2])
	})
}

// loudCommands write more to standard output than a pipe holds.
var loudCommands = []string{
	"filter in.png - --format ppm --chain invert --device host",
	"filter stack.pgm - --format tif --chain invert --device host",
	"filter in.png /dev/stdout --chain invert --device host",
	"transpose in.csv - --device host --trace out/t.json",
	"terrain - --format r16 --n 8 --device host",
}

// startUntilOutput returns standard output, once its first byte has come.
func (tr *trial) startUntilOutput() io.Closer {
	pipe, err := tr.command.StdoutPipe()
	codectest.Must(tr.T, err)
	tr.start()
	_, err = pipe.Read(make([]byte, 1))
	codectest.Must(tr.T, err)
	return pipe
}

func TestAnInterruptEndsTheWaitForAReader(t *testing.T) {
	each(t, loudCommands, func(tr *trial, i int) {
		tr.startUntilOutput()
		tr.interrupt(stopSignals[i%2])
	})
}

func TestAClosedPipeIsAnError(t *testing.T) {
	each(t, loudCommands, func(tr *trial, _ int) {
		codectest.Must(tr.T, tr.startUntilOutput().Close())
		tr.wantFailure("broken pipe")
	})
}

func TestResultsThatCannotBeWrittenAreAnError(t *testing.T) {
	lines := []string{
		"help", "stages", "completion bash", "lab", "bench --list", "reduce in.csv", "sort --dim 10", "sort in.csv -",
		"filter in.png - --chain invert", "filter in.png new.png --chain invert --json",
	}
	for i := range lines {
		lines[i] += " --device host >/dev/full"
	}
	each(t, lines, func(tr *trial, _ int) { tr.wantFailureOfRun("write standard output: no space left on device") })
}

func (tr *trial) wantFailureOfRun(cause string) {
	tr.Helper()
	tr.start()
	tr.wantFailure(cause)
}

func TestAFileThatCannotBeFinishedLeavesTheOldOne(t *testing.T) {
	lines := []string{
		"filter in.png out/old.png --chain invert", "filter stack.pgm out/old.tif --chain invert", "filter in.png --out-dir out --chain invert",
		"sort in.csv out/old.csv", "terrain out/old.png --n 8",
	}
	for i, line := range lines {
		lines[i] = "ulimit -f 8; exec clkit " + line + " --device host"
	}
	each(t, lines, func(tr *trial, _ int) { tr.wantFailureOfRun("file too large") })
}

func TestADeviceNeedsNoFormat(t *testing.T) {
	lines := []string{"filter in.png /dev/full --chain invert --device host", "sort in.csv /dev/full --device host", "terrain /dev/full --n 2 --device host"}
	each(t, lines, func(tr *trial, _ int) { tr.wantFailureOfRun("write /dev/full: no space left on device") })
}

func TestEndlessInputIsRefused(t *testing.T) {
	lines := []string{"filter in.png out/old.png --chain conv:file=/dev/zero --device host", "run /dev/zero"}
	if cltest.Full() {
		const capped = "ulimit -d 500000; exec clkit --device host "
		lines = append(lines,
			"yes 1 >pipe 2>&- & "+capped+"sort pipe out/old.csv",
			`(printf 'II*\0\377\377\377\377'; cat /dev/zero) >pipe 2>&- & `+capped+"filter pipe out/old.png --chain invert",
			capped+"filter in.png out/old.png --chain resize:32000:32000")
	}
	each(t, lines, func(tr *trial, _ int) { tr.wantFailureOfRun("the limit of") })
}

// shortOfMemory leaves a command about 150 MiB. Each thread's stack counts too.
const shortOfMemory = "ulimit -d 420000; GOMAXPROCS=2 exec clkit --device host "

func TestAVolumeStreamsInWhatMemoryThereIs(t *testing.T) {
	tr := newTrial(t, shortOfMemory+"filter tall.pgm /dev/null --format npy --volume --chain box")
	page := "P5 512 512 255\n" + strings.Repeat("a", 1<<18)
	codectest.Must(t, os.WriteFile(tr.path("tall.pgm"), []byte(strings.Repeat(page, 100)), 0o666))
	tr.start()
	tr.wantEnd("exit status 0", "100 pages")
}

func TestATableThatOutgrowsTheMemoryIsRefused(t *testing.T) {
	tr := newTrial(t, shortOfMemory+"measure dots.pgm --chain label --out out/old.csv")
	const side = 2400
	dots := strings.Repeat(strings.Repeat("a\x00", side/2)+strings.Repeat("\x00", side), side/2)
	codectest.Must(t, os.WriteFile(tr.path("dots.pgm"), fmt.Appendf(nil, "P5 %d %d 255\n%s", side, side, dots), 0o666))
	tr.wantFailureOfRun("the limit of")
}

// Each command is stopped as it starts the driver, as it compiles and as it computes.
func TestWorkOnADeviceStopsAtAnyTime(t *testing.T) {
	if !cltest.Full() {
		t.Skip("needs CLKIT_TEST_FULL=1")
	}
	lines := []string{
		"filter in.png out/old.png --chain resize:9000,median:51,median:49 --trace out/t.json",
		"filter in.png out/old.png --chain resize:9000,median:51,median:49 --device host",
		"filter stack.pgm out/old.tif --chain resize:9000,median:51,median:49",
		"heat in.csv out/old.csv --steps 2000000000", "matmul --dim 8000 --variant naive",
		"run k.cl --global 1 --arg a=zeros:1", "lab all --out report", "bench", "bench compile", "tune",
	}
	for _, wait := range []time.Duration{400 * time.Millisecond, 1500 * time.Millisecond, 5 * time.Second} {
		each(t, lines, func(tr *trial, i int) {
			tr.start()
			time.Sleep(wait)
			tr.interrupt(stopSignals[i%2])
		})
	}
	each(t, lines[2:6], func(tr *trial, _ int) {
		tr.start()
		time.Sleep(4 * time.Second)
		codectest.Must(tr.T, tr.command.Process.Kill())
		_ = tr.command.Wait()
		tr.wantNothingLeft()
	})
}
