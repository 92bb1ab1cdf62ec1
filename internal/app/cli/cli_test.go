package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
	"github.com/clkit-go/clkit/pipeline"
)

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("planted") }

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("planted") }

func TestAPanicIsOneLine(t *testing.T) {
	for prefix, args := range map[string][]string{
		"clkit: ":                 {"stages", "--json"},                                          // on the main goroutine
		"clkit: standard input: ": {"filter", "-", "-", "--chain", "invert", "--device", "host"}, // in the background
	} {
		var stderr bytes.Buffer
		status := Main(args, panickingReader{}, panickingWriter{}, &stderr)
		if want := prefix + "internal error, please report it: planted\n"; status != exitFailure || stderr.String() != want {
			t.Errorf("%v: status %d and %q, want 1 and %q", args, status, &stderr, want)
		}
	}
}

func TestInterruptKeepsTheOldOutput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	sample, err := os.ReadFile(testenv.Path("testdata/sample.png"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	out := filepath.Join(dir, "out.png")
	if err := os.WriteFile(out, []byte("old"), 0o666); err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	timeline := filepath.Join(t.TempDir(), "trace.json")
	command := exec.CommandContext(t.Context(), "clkit", "filter", "-", out, "--chain", "invert", "--device", "host", "--trace", timeline)
	command.Stderr = &stderr
	stdin, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	// This is more than a pipe holds, so the command is reading when the write
	// returns. It then waits for the rest of the file, which never comes.
	if _, err := io.Copy(stdin, bytes.NewReader(sample[:len(sample)-1000])); err != nil {
		t.Fatal(err)
	}
	if err := command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := command.Wait(); command.ProcessState.ExitCode() != exitFailure || stderr.String() != "clkit: interrupted\n" {
		t.Errorf("got %v and %q, want status 1 and one line", err, &stderr)
	}
	kept, _ := os.ReadFile(out)
	if files, _ := os.ReadDir(dir); string(kept) != "old" || len(files) != 1 {
		t.Errorf("the output holds %q, and its folder %v", kept, files)
	}
	if text, err := os.ReadFile(timeline); !json.Valid(text) || !bytes.Contains(text, []byte(`"clkit filter"`)) {
		t.Errorf("the trace is %q: %v", text, err)
	}
}

func TestFailedVerifyWritesNothing(t *testing.T) {
	original := verify
	defer func() { verify = original }()
	planted := errors.New("planted mismatch")
	verify = func(*pipeline.Pipeline, context.Context, image.Image, image.Image) error { return planted }

	dir := t.TempDir()
	var stderr bytes.Buffer
	status := Main([]string{"filter", testenv.Path("testdata/sample.png"), filepath.Join(dir, "out.png"), "--steps", filepath.Join(dir, "steps"),
		"--chain", "invert,lum", "--verify", "--device", "host"}, nil, io.Discard, &stderr)
	if files, _ := os.ReadDir(dir); status != exitFailure || len(files) != 0 || !strings.Contains(stderr.String(), planted.Error()) {
		t.Errorf("status %d, files %v and %q; want 1, none and the mismatch", status, files, &stderr)
	}
}
