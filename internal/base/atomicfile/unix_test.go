//go:build linux || darwin

package atomicfile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has the mode %v, want %v", path, info.Mode(), want)
	}
}

func TestPermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "out")
	must(t, atomicfile.Write(t.Context(), path, writing("new")))
	wantMode(t, path, 0o640)
	for _, mode := range []fs.FileMode{0o600, 0o775} {
		must(t, os.Chmod(path, mode))
		must(t, atomicfile.Write(t.Context(), path, writing("newer")))
		wantMode(t, path, mode)
	}
}

func TestFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("real/links", 0o755))
	must(t, os.Mkdir("real/data", 0o755))
	must(t, os.Symlink("real/links", "short"))
	must(t, os.Symlink("../data/out", "short/second"))
	must(t, os.Symlink("short/second", "first"))
	for _, text := range []string{"through a dangling link", "through a live one"} {
		must(t, atomicfile.Write(t.Context(), "first", writing(text)))
		wantOnly(t, "real/data/out", text)
	}
	if link, err := os.Readlink("first"); link != "short/second" {
		t.Errorf("the link now leads to %q (%v)", link, err)
	}
	must(t, os.Symlink("loop", "loop"))
	if err := atomicfile.Write(t.Context(), "loop", writing("x")); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a loop of links: got %v", err)
	}
}

func newPipe(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	return path
}

func TestWritesAPipeInPlace(t *testing.T) {
	path := newPipe(t)
	must(t, atomicfile.Check(path)) // with no reader yet: it must not wait for one
	received := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(path)
		received <- data
	}()
	must(t, atomicfile.Write(t.Context(), path, writing("piped")))
	if got := <-received; string(got) != "piped" {
		t.Errorf("the reader got %q", got)
	}
	wantMode(t, path, fs.ModeNamedPipe|0o600)
}

func TestCancellingEndsTheWaitForAReader(t *testing.T) {
	path := newPipe(t)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := atomicfile.Write(ctx, path, writing("x")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestReportsAWriteThatTheProducerIgnored(t *testing.T) {
	path := newPipe(t)
	closed := make(chan error)
	go func() {
		reader, err := os.Open(path)
		closed <- errors.Join(err, reader.Close())
	}()
	err := atomicfile.Write(t.Context(), path, func(w io.Writer) error {
		must(t, <-closed)
		_, _ = w.Write(make([]byte, 1<<20))
		return nil
	})
	if !errors.Is(err, syscall.EPIPE) {
		t.Errorf("got %v, want a broken pipe", err)
	}
}

// This is what /dev/stdout is when the shell has sent it to a file.
func TestWritesAnOpenDescriptorInPlace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	must(t, err)
	link := filepath.Join(t.TempDir(), "stdout")
	must(t, os.Symlink(fmt.Sprint("/dev/fd/", file.Fd()), link))
	must(t, writing("before ")(file))
	must(t, atomicfile.Write(t.Context(), link, writing("during")))
	must(t, writing(" after")(file))
	must(t, file.Close())
	wantOnly(t, path, "before during after")
}
