package filtercmd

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
	"sync/atomic"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/testenv"
	"github.com/clkit-go/clkit/pipeline"
)

// runFilter runs the command on the host, with check in place of --verify's own.
func runFilter(ctx context.Context, stdout io.Writer, check func() error, args ...string) error {
	original := verify
	defer func() { verify = original }()
	verify = func(*pipeline.Runner, context.Context, image.Image, image.Image) error { return check() }
	filter := Filter(&console.Console{Stdout: stdout, Stderr: io.Discard, JSON: true})
	filter.Flags = append(filter.Flags, console.CommonFlags()...)
	app := cli.App{Commands: []*cli.Command{filter}}
	return app.RunContext(ctx, append([]string{"clkit", "filter", "--verify", "--device", "host"}, args...))
}

// runBatch filters 20 files, two at a time, with fault in place of --verify's
// check from the fifth on. It returns the report and the output folder's names.
func runBatch(ctx context.Context, t *testing.T, fault func() error) (report batchReport, names []string, err error) {
	in, out := t.TempDir(), t.TempDir()
	for i := range 20 {
		if err := imageio.Save(ctx, filepath.Join(in, fmt.Sprint(i, ".png")), image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
			t.Fatal(err)
		}
	}
	var calls atomic.Int64
	check := func() error {
		if calls.Add(1) < 5 {
			return nil
		}
		return fault()
	}
	var stdout bytes.Buffer
	err = runFilter(schedule.With(ctx, "batch.files=2"), &stdout, check, "--out-dir", out, "--chain", "invert", in)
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

func TestFailedVerifyWritesNothing(t *testing.T) {
	dir, planted := t.TempDir(), errors.New("planted mismatch")
	err := runFilter(t.Context(), io.Discard, func() error { return planted },
		"--steps", filepath.Join(dir, "steps"), "--chain", "invert,lum", testenv.Path("testdata/sample.png"), filepath.Join(dir, "out.png"))
	if files, _ := os.ReadDir(dir); !errors.Is(err, planted) || errors.As(err, new(work.WrongCallError)) || len(files) != 0 {
		t.Errorf("got %v and the files %v; want the mismatch, as a failure of the work, and none", err, files)
	}
}
