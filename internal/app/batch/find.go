package batch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// An input is a file that may be an image.
type input struct {
	path  string
	name  string      // below the output folder, with its own extension
	named bool        // by an argument of its own, and so never passed over
	info  fs.FileInfo // nil if there is an error
	err   error
}

// A finder turns arguments into inputs.
type finder struct {
	recursive bool
	outPath   string
	passOver  []string
	outDir    fs.FileInfo // nil while it does not exist

	inputs    []input
	folders   int      // not entered
	roots     []string // the folders that arguments name, resolved
	metOutDir bool     // in a folder, or by a pattern
}

func (f *finder) addArgument(ctx context.Context, argument string) error {
	if _, err := os.Lstat(argument); err == nil || !isPattern(argument) {
		return f.add(ctx, argument, true)
	}
	matches, err := f.expand(argument)
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return fmt.Errorf("no file matches %s", argument)
	}
	for _, match := range matches {
		if err := f.add(ctx, match, false); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) add(ctx context.Context, path string, named bool) error {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		f.roots = append(f.roots, atomicfile.Resolve(path))
		return f.addFolder(ctx, path, "")
	}
	f.inputs = append(f.inputs, input{path: path, name: filepath.Base(path), named: named, info: info, err: err})
	return nil
}

// addFolder adds the files in a folder, whose outputs go to the subfolder below.
// It follows links to files but not to folders, so it meets no folder twice.
func (f *finder) addFolder(ctx context.Context, folder, below string) error {
	entries, err := os.ReadDir(folder)
	if err != nil && below == "" {
		return err
	}
	if err != nil { // fails in its turn, like a file that cannot be read
		f.inputs = append(f.inputs, input{path: folder, name: below, named: true, err: err})
		return nil
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return isHidden(entry.Name()) })
	found := make([]input, len(entries))
	if err := parallel.For(ctx, len(entries), 1, func(i, _ int) {
		in := &found[i]
		in.path, in.name = join(folder, entries[i].Name()), filepath.Join(below, entries[i].Name())
		in.info, in.err = os.Stat(in.path)
	}); err != nil {
		return err
	}
	for i, in := range found {
		switch {
		case in.err != nil || !in.info.IsDir():
			f.inputs = append(f.inputs, in)
		case f.leavesOut(in.info):
		case !f.recursive || !entries[i].IsDir():
			f.folders++
		default:
			if err := f.addFolder(ctx, in.path, in.name); err != nil {
				return err
			}
		}
	}
	return nil
}

// leavesOut reports whether a folder is one for outputs.
func (f *finder) leavesOut(info fs.FileInfo) bool {
	if f.outDir == nil { // another shard may make it at any time
		f.outDir, _ = os.Stat(f.outPath)
	}
	is := f.outDir != nil && os.SameFile(info, f.outDir)
	f.metOutDir = f.metOutDir || is
	return is || slices.ContainsFunc(f.passOver, func(path string) bool {
		other, _ := os.Stat(path)
		return os.SameFile(info, other)
	})
}

// isHidden covers the "._" files that macOS leaves on other file systems, and
// the temporary files of a batch that is running.
func isHidden(name string) bool { return strings.HasPrefix(name, ".") }

// NamesMany reports whether an argument is a folder or a pattern.
func NamesMany(argument string) bool {
	info, err := os.Stat(argument)
	return err == nil && info.IsDir() || err != nil && isPattern(argument)
}

func isPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

// join is [filepath.Join] without the cleaning, which would cancel a ".."
// against a name that may be a link.
func join(folder, name string) string {
	if folder == filepath.VolumeName(folder) && !strings.ContainsAny(folder, `/\`) || os.IsPathSeparator(folder[len(folder)-1]) {
		return folder + name
	}
	return folder + string(filepath.Separator) + name
}

// expand returns the paths that a pattern matches. Unlike [filepath.Glob], it
// takes a part that exists as it stands, as in "trip [2019]/*.jpg", and its
// wildcards match neither hidden names nor the output folder.
func (f *finder) expand(pattern string) (matches []string, err error) {
	if _, err := os.Lstat(pattern); err == nil {
		return []string{pattern}, nil
	}
	if !isPattern(pattern) || pattern == filepath.VolumeName(pattern) {
		return nil, nil
	}
	parent, last := filepath.Split(strings.TrimRight(filepath.FromSlash(pattern), string(filepath.Separator)))
	if last == "**" {
		return nil, refuse("the pattern %s has **: name the folder and add --recursive", pattern)
	}
	folders := []string{""}
	if parent != "" {
		if folders, err = f.expand(parent); err != nil {
			return nil, err
		}
	}
	for _, folder := range folders {
		found, err := f.matchIn(folder, last, os.IsPathSeparator(pattern[len(pattern)-1]))
		if errors.Is(err, filepath.ErrBadPattern) {
			return nil, refuse("%s is neither a file nor a well-formed pattern", pattern)
		} else if err != nil {
			return nil, err
		}
		matches = append(matches, found...)
	}
	return matches, nil
}

// matchIn returns the paths in one folder whose names match.
func (f *finder) matchIn(folder, pattern string, foldersOnly bool) (matches []string, err error) {
	if info, err := os.Stat(join(folder, pattern)); err == nil && (info.IsDir() || !foldersOnly) {
		return []string{join(folder, pattern)}, nil
	}
	entries, err := os.ReadDir(join(folder, "."))
	if err != nil {
		return nil, err
	}
	pattern = strings.ReplaceAll(pattern, "[!", "[^") // the shells' spelling
	for _, entry := range entries {
		matched, err := filepath.Match(pattern, entry.Name())
		if err != nil {
			return nil, err
		}
		if !matched || isHidden(entry.Name()) && !isHidden(pattern) {
			continue
		}
		path := join(folder, entry.Name())
		info, err := os.Stat(path)
		if isFolder := err == nil && info.IsDir(); isFolder && !f.leavesOut(info) || !isFolder && !foldersOnly {
			matches = append(matches, path)
		}
	}
	return matches, nil
}
