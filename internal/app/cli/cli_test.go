package cli

import (
	"bytes"
	"encoding/json"
	"image"
	"image/gif"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/testing/testenv"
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
	if err := command.Wait(); command.ProcessState.String() != "signal: interrupt" || stderr.String() != "clkit: interrupted\n" {
		t.Errorf("got %v and %q, want an end by the signal, and one line", err, &stderr)
	}
	kept, _ := os.ReadFile(out)
	if files, _ := os.ReadDir(dir); string(kept) != "old" || len(files) != 1 {
		t.Errorf("the output holds %q, and its folder %v", kept, files)
	}
	if text, err := os.ReadFile(timeline); !json.Valid(text) || !bytes.Contains(text, []byte(`"clkit filter"`)) {
		t.Errorf("the trace is %q: %v", text, err)
	}
}

func TestMetadataIsCarriedUnlessStripped(t *testing.T) {
	t.Chdir(t.TempDir())
	metadata := imageio.Metadata{XResolution: 300, YResolution: 300, Unit: imageio.Inch}
	if err := imageio.Save(t.Context(), "in.tif", image.NewGray(image.Rect(0, 0, 3, 2)), imageio.WithMetadata(metadata)); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]bool{"--quiet": true, "--strip": false} {
		var stdout bytes.Buffer
		Main([]string{"filter", "in.tif", "-", "--chain", "invert", "--device", "host", flag}, nil, &stdout, io.Discard)
		r, err := imageio.NewReader(&stdout)
		if err != nil {
			t.Fatal(err)
		}
		if got := r.Metadata().XResolution; (got == 300) != want {
			t.Errorf("with %s the resolution is %v", flag, got)
		}
	}
}

func TestHeatIsAnimatedOnOneScale(t *testing.T) {
	const steps, alpha = 77, 0.01
	const frames, levels, height = 50, 255, 64
	var file bytes.Buffer
	args := strings.Fields("heat - - --format gif --steps 77 --alpha 0.01 --device host")
	if status := Main(args, strings.NewReader("0;1\n"), &file, io.Discard); status != exitOK {
		t.Fatalf("status %d", status)
	}
	movie, err := gif.DecodeAll(&file)
	if err != nil || len(movie.Image) != frames+1 {
		t.Fatalf("got %v, or not %d frames", err, frames+1)
	}
	// Two cells meet in the middle, and each step takes 2 alpha off their difference.
	for frame, difference := range map[int]float64{0: 1, frames: math.Pow(1-2*alpha, steps)} {
		want := uint8(math.Round((1 + difference) / 2 * (levels - 1)))
		if got := movie.Image[frame].ColorIndexAt(1, height-1); got != want {
			t.Errorf("frame %d: the warm cell has level %d, want %d", frame, got, want)
		}
	}
}
