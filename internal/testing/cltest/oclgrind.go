package cltest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/oclgrind"
)

const (
	childVariable = "CLKIT_TEST_OCLGRIND_CHILD"
	// The child prints this, to prove that it did not pass by running nothing.
	childProof = "cltest: ran under Oclgrind"
	// Findings repeat for every work-item; the first few say it all.
	maxLogBytes = 6000
)

func underOclgrind() bool { return os.Getenv(childVariable) != "" }

// Oclgrind runs the calling test again in a child process, where it calls body
// with the Oclgrind emulator as the device. The test fails if body does, or if
// the emulator reports anything: a data race, an access out of bounds, a barrier
// that not all work-items reach.
//
// The test also fails if Oclgrind is not installed, unless CLKIT_TEST_OCLGRIND is
// "off", which skips it. The emulator is slow: keep the data small.
func Oclgrind(t *testing.T, body func(t *testing.T, dev *cl.Device)) {
	t.Helper()
	if log := emulate(t, body); log != "" {
		t.Errorf("Oclgrind reports:\n%s", log[:min(len(log), maxLogBytes)])
	}
}

// emulate returns the emulator's log, or nothing in the child.
func emulate(t *testing.T, body func(t *testing.T, dev *cl.Device)) string {
	t.Helper()
	if underOclgrind() {
		dev := Device(t)
		if dev.Info().Kind != cl.Emulator {
			t.Fatalf("%s is not the emulator", dev.Info().Name)
		}
		fmt.Println(childProof)
		body(t, dev)
		return ""
	}
	if os.Getenv("CLKIT_TEST_OCLGRIND") == "off" {
		t.Skip("CLKIT_TEST_OCLGRIND is off")
	}
	logPath := filepath.Join(t.TempDir(), "oclgrind.log")
	environment, err := oclgrind.Environment(logPath)
	if err != nil {
		t.Fatalf("this test needs Oclgrind (on Debian, install oclgrind), or CLKIT_TEST_OCLGRIND=off: %v", err)
	}
	output, err := Rerun(t, append(environment, childVariable+"=1", "CLKIT_DEVICE="+oclgrind.Selector)...)
	if err != nil {
		t.Errorf("under Oclgrind: %v\n%s", err, output)
	} else if !bytes.Contains(output, []byte(childProof)) {
		t.Errorf("the child process never reached the test's body:\n%s", output)
	}
	log, err := os.ReadFile(logPath)
	if err != nil && (!errors.Is(err, fs.ErrNotExist) || !t.Failed()) {
		t.Errorf("Oclgrind's log: %v", err)
	}
	return string(log)
}

// Rerun runs the calling test, and no other, in a child process with more
// environment variables, each as NAME=value. It returns all that the child printed.
func Rerun(t *testing.T, environment ...string) ([]byte, error) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	levels := strings.Split(t.Name(), "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	args := []string{"-test.run=" + strings.Join(levels, "/")}
	if deadline, ok := t.Deadline(); ok {
		// A child that hangs should report where, before its parent gives up.
		args = append(args, fmt.Sprint("-test.timeout=", time.Until(deadline)*9/10))
	}
	child := exec.CommandContext(t.Context(), self, args...)
	child.Env = append(os.Environ(), environment...)
	return child.CombinedOutput()
}
