package main

import (
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(testenv.Path(path))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(page), "\r\n", "\n")
}

func TestTheManualIsCurrent(t *testing.T) {
	for path, part := range pages {
		if page := read(t, path); page != withPart(page, part()) {
			t.Errorf("%s is out of date: run make docs", path)
		}
	}
	for _, e := range exhibits {
		if read(t, galleryFolder+e.path()) == "" {
			t.Errorf("%s is empty: run make docs", e.path())
		}
	}
}
