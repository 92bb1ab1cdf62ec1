//go:build linux || darwin

package atomicfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

func TestResolveGivesOneSpellingToAFileThatIsStillToBeMade(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	must(t, os.MkdirAll("a/b", 0o777))
	for link, target := range map[string]string{"deep": "a/b", "soon": "a/x", "later": "new", "far": "later/x", "loop": "gone/../loop/x"} {
		must(t, os.Symlink(target, link))
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"a/x", filepath.Join(root, "a/x"), true},
		{"a/x", "soon", true},
		{"a/b/x", "deep/x", true},
		{"a/x", "deep/../x", true},
		{"x", "deep/../x", false},
		{"new", "./new/", true},
		{"new/x", "later/x", true},
		{"new/x", "far", true},
		{"a/b/new/x", "deep/new/x", true},
		{"new/x", "new/y", false},
		{"loop/x", "x", false},
	} {
		if a, b := atomicfile.Resolve(c.a), atomicfile.Resolve(c.b); (a == b) != c.same {
			t.Errorf("%s is %s and %s is %s; the same: want %v", c.a, a, c.b, b, c.same)
		}
	}
}
