//go:build unix

package cl_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// buildsFromDisk runs scaleSource on a new device, and says where the program came from.
func buildsFromDisk(t *testing.T, prepare func(*cl.Device)) bool {
	t.Helper()
	dev := ownDevice(t)
	if dev.Info().Kind == cl.Emulator {
		t.Skip("the emulator's programs are not kept")
	}
	if prepare != nil {
		prepare(dev)
	}
	runScale(t, dev, must(dev.Build(t.Context(), scaleSource))(t))
	return dev.Stats().DiskHits == 1
}

func TestCacheSurvivesGarbageAndANewDriver(t *testing.T) {
	cacheScale(t)
	if !buildsFromDisk(t, nil) {
		t.Fatal("the program is not in the cache")
	}
	entry := must(filepath.Glob(filepath.Join(os.Getenv("CLKIT_CACHE_DIR"), "*")))(t)[0]
	if buildsFromDisk(t, func(dev *cl.Device) { dev.PretendDriver("99.0") }) {
		t.Error("another driver's binary was loaded")
	}
	check(t, os.WriteFile(entry, ramp[byte](5000), 0o600))
	if buildsFromDisk(t, nil) {
		t.Error("garbage was loaded")
	}
}

func TestManyFirstRunsShareACache(t *testing.T) {
	if dir := os.Getenv("CLKIT_TEST_CHILD"); dir != "" {
		t.Setenv("CLKIT_CACHE_DIR", dir)
		buildsFromDisk(t, nil)
		buildsFromDisk(t, nil) // some drivers' binaries are kept from the second time on
		return
	}
	processes, dir := 4, filepath.Join(t.TempDir(), "not", "there")
	if cltest.Full() {
		processes = 24
	}
	t.Setenv("CLKIT_CACHE_DIR", dir)
	var children sync.WaitGroup
	for range processes {
		children.Go(func() {
			if output, err := cltest.Rerun(t, "CLKIT_TEST_CHILD="+dir); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	children.Wait()
	// The last to write may have been on its first build, which one more makes up for.
	buildsFromDisk(t, nil)
	if !buildsFromDisk(t, nil) {
		t.Error("the program is not in the cache")
	}
	if files := must(os.ReadDir(dir))(t); len(files) != 1 {
		t.Errorf("the cache holds %v", files)
	}
}

func TestWithoutAHomeToWriteIn(t *testing.T) {
	if os.Getenv("CLKIT_TEST_CHILD") != "" {
		t.Setenv("CLKIT_CACHE_DIR", "")
		for range 3 { // enough for any driver's binary to be kept
			if buildsFromDisk(t, nil) {
				t.Error("the program came from a cache that cannot exist")
			}
		}
		return
	}
	// Root can write anywhere, so its child is another user, who must reach the program.
	dir := t.TempDir()
	self, home, scratch := filepath.Join(dir, "test"), filepath.Join(dir, "home"), filepath.Join(dir, "scratch")
	copyProgram(t, self)
	check(t, steps(
		func() error { return os.Mkdir(home, 0o555) },
		func() error { return os.Mkdir(scratch, 0o700) },
		func() error { return os.Chmod(scratch, 0o777) },
		func() error { return os.Chmod(dir, 0o755) },
		func() error { return os.Chmod(filepath.Dir(dir), 0o755) }, // also the test's own
	))
	homes := []string{home}
	if cltest.Full() {
		homes = append(homes, filepath.Join(home, "missing"), "")
	}
	for _, home := range homes {
		child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
		// PoCL does not start without a folder of its own.
		child.Dir, child.Env = dir, append(os.Environ(),
			"CLKIT_TEST_CHILD=1", "HOME="+home, "XDG_CACHE_HOME=", "TMPDIR="+scratch, "POCL_CACHE_DIR="+scratch)
		if os.Geteuid() == 0 {
			const nobody = 65534
			child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		output, err := child.CombinedOutput()
		if child.Process == nil {
			t.Skipf("cannot start a process of another user: %v", err)
		} else if err != nil {
			t.Errorf("with HOME=%q: %v\n%s", home, err, output)
		}
	}
}

func copyProgram(t *testing.T, to string) {
	from := must(os.Open(must(os.Executable())(t)))(t)
	defer from.Close()
	file := must(os.OpenFile(to, os.O_CREATE|os.O_WRONLY, 0o700))(t)
	must(io.Copy(file, from))(t)
	check(t, steps(func() error { return file.Chmod(0o755) }, file.Close))
}
