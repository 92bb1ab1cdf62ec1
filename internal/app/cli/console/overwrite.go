package console

// This file finds, before any work, an output that cannot be written, or that would
// take the place of another or of an input.

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

// A UsedFile is one that a command reads or writes. It need not exist yet.
type UsedFile struct {
	role     string // what a message calls it, such as "--preview"
	path     string
	resolved string
	info     fs.FileInfo // nil if nothing is there
}

// FilesAs gives paths a role. It passes over an empty one, and over "-", which is no file's name.
func FilesAs(role string, paths ...string) (files []UsedFile) {
	for _, path := range paths {
		if path != "" && path != work.StandardStream {
			info, _ := os.Stat(path)
			files = append(files, UsedFile{role, path, atomicfile.Resolve(path), info})
		}
	}
	return files
}

func (f UsedFile) String() string { return f.role + " " + f.path }

// is reports whether two names are of one file. A terminal or /dev/null has
// nothing to lose, and is never the same as another.
func (f UsedFile) is(other UsedFile) bool {
	if f.info != nil && other.info != nil {
		return os.SameFile(f.info, other.info) && f.info.Mode()&fs.ModeCharDevice == 0
	}
	return f.resolved == other.resolved
}

// SamePath reports whether two paths name one file, which need not exist yet.
func SamePath(a, b string) bool {
	files := FilesAs("", a, b)
	return len(files) == 2 && files[0].is(files[1])
}

// KeepApart refuses two outputs that are one file, and an output that is one of
// the inputs to be kept. The trace counts as an output.
func (con *Console) KeepApart(outputs, kept []UsedFile) error {
	outputs = slices.Concat(outputs, FilesAs("--trace", con.TracePath))
	for i, output := range outputs {
		for _, other := range slices.Concat(outputs[:i], kept) {
			if output.is(other) {
				return work.WrongCall("%v would overwrite %v: each needs a file of its own", output, other)
			}
		}
	}
	return nil
}

// MayReplace reports whether a side output would cost nothing at path: that is free or
// empty, or holds an earlier one, which has the mark in its first lines.
func MayReplace(path, mark string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || atomicfile.InPlace(path) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 512))
	return strings.Contains(string(start), mark)
}

// KeepOriginal refuses an output that a command names itself, in a folder that a flag
// gives, unless [MayReplace] allows it.
func KeepOriginal(flag, path, mark string) error {
	if MayReplace(path, mark) {
		return nil
	}
	return work.WrongCall("%s would replace %s, which is no earlier output of this command: choose another folder", flag, path)
}

// IsStandardOutput reports whether path is "-", or another name for where
// standard output goes, such as /dev/stdout.
func (con *Console) IsStandardOutput(path string) bool {
	info, err := os.Stat(path)
	return path == work.StandardStream || err == nil && con.StdoutFile != nil && UsedFile{info: info}.is(UsedFile{info: con.StdoutFile})
}

// ResultsBeside returns where --json and --explain print: standard output, unless
// one of the outputs goes there.
func (con *Console) ResultsBeside(outputs ...string) io.Writer {
	if slices.ContainsFunc(outputs, con.IsStandardOutput) {
		return con.Stderr
	}
	return con.Stdout
}

// IsBareStream reports whether an output is "-", or a device or a pipe whose name
// tells no format, such as /dev/null and the shell's >(…).
func IsBareStream(path string) bool {
	if path == work.StandardStream {
		return true
	}
	return filepath.Ext(path) == "" && atomicfile.InPlace(path)
}

// CheckOutput finds an output that cannot be written, and creates nothing.
func CheckOutput(path string) error {
	if path == "" || path == work.StandardStream {
		return nil
	}
	return atomicfile.Check(path)
}

// CheckFolder tests, without creating it, that files could be written in dir.
func CheckFolder(dir string) error {
	for {
		info, err := os.Stat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir:
			dir = filepath.Dir(dir)
		case err != nil:
			return err
		case !info.IsDir():
			return fmt.Errorf("%s is not a folder", dir)
		default:
			return atomicfile.Check(filepath.Join(dir, "01-step"))
		}
	}
}
