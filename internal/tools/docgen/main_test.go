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
	if page := read(t, stagesPage); page != withStageTable(page) {
		t.Errorf("%s is out of date: run make docs", stagesPage)
	}
	if read(t, galleryPage) != galleryText() {
		t.Errorf("%s is out of date: run make docs", galleryPage)
	}
	for _, e := range exhibits {
		if read(t, "docs/"+e.path()) == "" {
			t.Errorf("%s is empty: run make docs", e.path())
		}
	}
}
