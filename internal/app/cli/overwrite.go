package cli

// This file keeps one output from taking the place of another, or of an input.

import (
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

// A usedFile is one that a command reads or writes. It need not exist yet.
type usedFile struct {
	role     string // what a message calls it, such as "--preview"
	path     string
	resolved string
	info     fs.FileInfo // nil if nothing is there
}

// filesAs passes over an empty path, and over "-", which is no file's name.
func filesAs(role string, paths ...string) (files []usedFile) {
	for _, path := range paths {
		if path != "" && path != standardStream {
			info, _ := os.Stat(path)
			files = append(files, usedFile{role, path, atomicfile.Resolve(path), info})
		}
	}
	return files
}

func (f usedFile) String() string { return f.role + " " + f.path }

// is reports whether two names are of one file. A terminal or /dev/null has
// nothing to lose, and is never the same as another.
func (f usedFile) is(other usedFile) bool {
	if f.info != nil && other.info != nil {
		return os.SameFile(f.info, other.info) && f.info.Mode()&fs.ModeCharDevice == 0
	}
	return f.resolved == other.resolved
}

func samePath(a, b string) bool {
	files := filesAs("", a, b)
	return len(files) == 2 && files[0].is(files[1])
}

// keepApart refuses two outputs that are one file, and an output that is one of
// the inputs to be kept. The trace counts as an output.
func (con *console) keepApart(outputs, kept []usedFile) error {
	outputs = slices.Concat(outputs, con.traceFile)
	for i, output := range outputs {
		for _, other := range slices.Concat(outputs[:i], kept) {
			if output.is(other) {
				return wrongCall("%v would overwrite %v: each needs a file of its own", output, other)
			}
		}
	}
	return nil
}

// describeStream returns nil for a writer that is no file.
func describeStream(w io.Writer) fs.FileInfo {
	file, ok := w.(*os.File)
	if !ok {
		return nil
	}
	info, _ := file.Stat()
	return info
}

// isStandardOutput reports whether path is "-", or another name for where
// standard output goes, such as /dev/stdout.
func (con *console) isStandardOutput(path string) bool {
	info, err := os.Stat(path)
	return path == standardStream || err == nil && con.stdoutFile != nil && usedFile{info: info}.is(usedFile{info: con.stdoutFile})
}

// resultsBeside returns where --json and --explain print: standard output, unless
// one of the outputs goes there.
func (con *console) resultsBeside(outputs ...string) io.Writer {
	if slices.ContainsFunc(outputs, con.isStandardOutput) {
		return con.stderr
	}
	return con.stdout
}
