package atomicfile_test

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

// wantOnly fails unless path holds text and its folder holds nothing else.
func wantOnly(t *testing.T, path, text string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != text {
		t.Errorf("the file holds %.20q (%v), want %q", got, err, text)
	}
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v (%v), want only the file", entries, err)
	}
}

func TestCreatesAndReplaces(t *testing.T) {
	t.Chdir(t.TempDir())
	path := strings.Repeat("n", 250) // leaves no room for a longer temporary name
	for _, text := range []string{"the first text", "second"} {
		must(t, atomicfile.Check(path))
		must(t, atomicfile.Write(t.Context(), path, writing(text)))
		must(t, atomicfile.Check(path))
		wantOnly(t, path, text)
	}
}

func TestFailureLeavesAllAsItWas(t *testing.T) {
	errProduce := errors.New("the producer failed")
	for name, c := range map[string]struct {
		fail func(cancel func()) error
		want error
	}{
		"error":        {func(func()) error { return errProduce }, errProduce},
		"cancellation": {func(cancel func()) error { cancel(); return nil }, context.Canceled},
		"panic":        {func(func()) error { panic(errProduce) }, errProduce},
	} {
		t.Run(name, func(t *testing.T) {
			old := filepath.Join(t.TempDir(), "old")
			must(t, os.WriteFile(old, []byte("old"), 0o644))
			for _, path := range []string{old, old + ".new"} {
				ctx, cancel := context.WithCancel(t.Context())
				err := func() (err error) {
					defer func() {
						if value := recover(); value != nil {
							err = value.(error)
						}
					}()
					return atomicfile.Write(ctx, path, func(w io.Writer) error {
						must(t, writing(strings.Repeat("x", 1<<20))(w))
						return c.fail(cancel)
					})
				}()
				cancel()
				if !errors.Is(err, c.want) {
					t.Errorf("got %v, want %v", err, c.want)
				}
				wantOnly(t, old, "old")
			}
		})
	}
}

func TestRefusalsNameThePath(t *testing.T) {
	folder := t.TempDir()
	readOnly := filepath.Join(folder, "read-only")
	must(t, os.WriteFile(readOnly, []byte("old"), 0o444))
	for path, want := range map[string]error{
		readOnly:                                fs.ErrPermission,
		filepath.Join(folder, "missing", "out"): fs.ErrNotExist,
		filepath.Join(readOnly, "out"):          nil,
		folder:                                  nil,
		"":                                      nil,
	} {
		for _, err := range []error{atomicfile.Check(path), atomicfile.Write(t.Context(), path, writing("new"))} {
			pathError, ok := errors.AsType[*fs.PathError](err)
			if !ok || pathError.Path != path || strings.Contains(err.Error(), ".tmp") || want != nil && !errors.Is(err, want) {
				t.Errorf("%q: got %v, want an error about that path (%v)", path, err, want)
			}
		}
	}
	wantOnly(t, readOnly, "old")
}
