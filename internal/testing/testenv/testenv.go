// Package testenv tells tests about their surroundings: where the checkout is, and
// what the developer has asked for.
package testenv

import (
	"os"
	"path/filepath"
	"sync"
)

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
