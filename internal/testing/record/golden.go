package record

import (
	"os"
	"strings"
	"testing"
)

// Golden fails the test unless the file holds the text, and shows the first line that
// differs. With CLKIT_TEST_RECORD=1 it writes the file instead.
func Golden(t *testing.T, path, text string) {
	t.Helper()
	if os.Getenv("CLKIT_TEST_RECORD") == "1" {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got, want := strings.Split(text+"\n(the end)", "\n"), strings.Split(string(stored)+"\n(the end)", "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != strings.TrimSuffix(want[i], "\r") {
			t.Fatalf("%s:%d differs. If that is meant, run the test with CLKIT_TEST_RECORD=1.\n got: %s\nwant: %s", path, i+1, got[i], want[i])
		}
	}
}
