package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/pipeline"
)

// runBatch filters 20 files, two at a time, with fault in place of --verify's
// check from the fifth on. It returns the report and the output folder's names.
func runBatch(ctx context.Context, t *testing.T, fault func() error) (report batchReport, names []string, err error) {
	in, out := t.TempDir(), t.TempDir()
	for i := range 20 {
		if err := imageio.Save(ctx, filepath.Join(in, fmt.Sprint(i, ".png")), image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
			t.Fatal(err)
		}
	}
	original, calls := verify, atomic.Int64{}
	defer func() { verify = original }()
	verify = func(*pipeline.Pipeline, context.Context, image.Image, image.Image) error {
		if calls.Add(1) < 5 {
			return nil
		}
		return fault()
	}
	var stdout bytes.Buffer
	err = run(schedule.With(ctx, "batch.files=2"), &console{stdout: &stdout, stderr: io.Discard},
		[]string{"filter", in, "--out-dir", out, "--chain", "invert", "--verify", "--device", "host", "--json"})
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(out)
	for _, entry := range entries {
		if _, err := imageio.Load(t.Context(), filepath.Join(out, entry.Name())); err != nil {
			t.Errorf("an output is not whole: %v", err)
		}
		names = append(names, entry.Name())
	}
	if len(names) != report.Done || report.Done+report.Failed+report.Unfinished != 20 {
		t.Errorf("the outputs are %v, and the report has %d done, %d failed and %d unfinished", names, report.Done, report.Failed, report.Unfinished)
	}
	return report, names, err
}

func TestALostDeviceStopsTheBatch(t *testing.T) {
	lost := &cl.DriverError{Op: "launch", Status: -5}
	report, _, err := runBatch(t.Context(), t, func() error { return lost })
	if !errors.Is(err, lost) || report.Failed < 1 || report.Failed > 2 {
		t.Errorf("got %v after %d failures, want the device's error after 1 or 2", err, report.Failed)
	}
}

func TestAPanicFailsOnlyItsFile(t *testing.T) {
	if report, _, err := runBatch(t.Context(), t, func() error { panic("planted") }); err == nil || report.Done != 4 || report.Failed != 16 {
		t.Errorf("got %v, with %d done and %d failed", err, report.Done, report.Failed)
	}
}

func TestAnInterruptedBatchLeavesWholeFiles(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report, names, err := runBatch(ctx, t, func() error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) || report.Failed != 0 || len(names) < 3 || len(names) > 4 {
		t.Errorf("got %v, %d failures and the files %v", err, report.Failed, names)
	}
}

func TestMessagesLiftTheProgressBar(t *testing.T) {
	var written bytes.Buffer
	con := &console{stderr: &written}
	bar := con.newProgress(2)
	bar.show()
	bar.forFile().finish()
	con.printLine("first")
	con.printLine("second")
	if !strings.Contains(written.String(), "1/2 files") || !strings.Contains(written.String(), " 50%") {
		t.Errorf("no bar in %q", &written)
	}
	bar.close()
	con.printLine("last")

	// What a terminal shows, where a carriage return lets a line be overwritten.
	var shown []string
	for line := range strings.SplitSeq(written.String(), "\n") {
		var cells []rune
		for part := range strings.SplitSeq(line, "\r") {
			over := []rune(part)
			cells = append(over, cells[min(len(over), len(cells)):]...)
		}
		shown = append(shown, strings.TrimRight(string(cells), " "))
	}
	if got, want := strings.Join(shown, "\n"), "clkit: first\nclkit: second\nclkit: last\n"; got != want {
		t.Errorf("the terminal shows %q, want %q", got, want)
	}
}

func TestParseAmount(t *testing.T) {
	for text, want := range map[string]int64{
		"12": 12, "2e3": 2000, "1.5k": 1536, "2 GiB": 2 << 30, "3MB": 3 << 20, "1e99": 1 << 62,
		"": 0, "-1": 0, "G": 0, "1.2.3": 0, "nan": 0, "5x": 0,
	} {
		if got := parseAmount(text, 1024); got != want {
			t.Errorf("%q is %d, want %d", text, got, want)
		}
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
