package filter

import (
	"os"
	"strings"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

// keepsPrivate reports whether the position and the like go into the file at path.
// They do where it replaces the input, which may have been their only copy.
func (t *Task) keepsPrivate(path string) bool {
	if t.job.KeepPrivate || path == work.StandardStream {
		return t.job.KeepPrivate
	}
	out, err := os.Stat(path)
	if err != nil {
		return false
	}
	if stdin, isFile := t.job.Stdin.(*os.File); t.In == work.StandardStream && isFile {
		in, _ := stdin.Stat()
		return os.SameFile(in, out)
	}
	// Another hard link to the input gets a new file, and leaves the original as it is.
	in, _ := os.Stat(t.In)
	return os.SameFile(in, out) && strings.EqualFold(atomicfile.Resolve(t.In), atomicfile.Resolve(path))
}
