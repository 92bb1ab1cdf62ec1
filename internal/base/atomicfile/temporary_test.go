package atomicfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func filesIn(t *testing.T, folder string) int {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	return len(entries)
}

func TestAKillWouldLeaveNothing(t *testing.T) {
	folder := t.TempDir()
	trial, err := openWithoutName(folder, 0o600)
	if err != nil {
		t.Skip("no unnamed files here:", err)
	}
	defer trial.Close()
	err = Write(t.Context(), filepath.Join(folder, "out"), func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		if filesIn(t, folder) != 0 {
			t.Error("the file has a name before it is complete")
		}
		return err
	})
	if err != nil || filesIn(t, folder) != 1 {
		t.Errorf("got %v and %d files, want the output alone", err, filesIn(t, folder))
	}
}

func TestANamedTemporaryGoesWhileItsProducerIsStuck(t *testing.T) {
	openUnnamed = func(string, fs.FileMode) (*os.File, error) { return nil, errors.ErrUnsupported }
	defer func() { openUnnamed = openWithoutName }()
	folder := t.TempDir()
	path := filepath.Join(folder, "out")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Write(ctx, path, func(io.Writer) error {
		if filesIn(t, folder) != 1 {
			t.Error("there is no temporary file")
		}
		for cancel(); filesIn(t, folder) > 0; {
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if err := Write(t.Context(), path, func(io.Writer) error { return nil }); err != nil || filesIn(t, folder) != 1 {
		t.Errorf("got %v and %d files, want the output alone", err, filesIn(t, folder))
	}
}
