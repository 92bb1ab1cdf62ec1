// Package testenv tells tests about their surroundings: where the checkout is, and
// what the developer has asked for.
//
//	CLKIT_TEST_CORPUS  the folder of public test files, absolute or from the module's root.
//	                   Where it is set, a test fails if it lacks one of those files, or a
//	                   program that it compares with. Elsewhere such a test is skipped.
package testenv

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

const corpusVariable = "CLKIT_TEST_CORPUS"

// start is the folder of the test's package, whatever a test changes to later.
var start, _ = os.Getwd()

var root = sync.OnceValue(func() string {
	for folder := start; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	panic("this test must run inside the checkout, and there is no go.mod above " + start)
})

// Path returns the absolute path of a file that is named from the module's root, with slashes.
func Path(name string) string { return filepath.Join(root(), filepath.FromSlash(name)) }

// Corpus returns the absolute path of a file or folder of the public corpus, which is named
// with slashes. It skips the test if no corpus is named, and fails it if the file is missing.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv(corpusVariable)
	if folder == "" {
		t.Skipf("this test reads public test files: set %s to their folder", corpusVariable)
	}
	if !filepath.IsAbs(folder) {
		folder = Path(folder)
	}
	path := filepath.Join(folder, filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("the corpus that %s names is incomplete: %v", corpusVariable, err)
	}
	return path
}

// MissingPeer ends a test that lacks a program to compare with, for the given reason.
// The test fails if a corpus is named, and is skipped otherwise.
func MissingPeer(t testing.TB, reason error) {
	t.Helper()
	end := t.Skipf
	if os.Getenv(corpusVariable) != "" {
		end = t.Fatalf
	}
	end("this test compares with a program that \"scripts/install-test-deps --peers\" installs: %v", reason)
}
