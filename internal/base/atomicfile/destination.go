package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A destination is where a path leads.
type destination struct {
	path     string      // with symbolic links followed
	existing fs.FileInfo // nil if nothing is there yet
	inPlace  bool        // a device, a pipe or an open descriptor
}

// locate finds where path leads, and refuses what may not be written.
func locate(path string) (destination, error) {
	if path == "" {
		return destination{}, errors.New("the file name is empty")
	}
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return destination{}, err
	case existing.IsDir():
		return destination{}, syscall.EISDIR
	case !existing.Mode().IsRegular():
		return destination{path: path, existing: existing, inPlace: true}, nil
	}
	target, err := followLinks(path)
	if err != nil {
		return destination{}, err
	}
	to := destination{path: target, existing: existing}
	if existing == nil {
		return to, nil
	}
	if to.inPlace = isDescriptor(target); to.inPlace {
		return to, nil
	}
	// A rename asks only the folder's permission, so ask the file's here.
	if existing.Mode().Perm()&0o222 == 0 {
		return to, fmt.Errorf("the file is read-only: %w", fs.ErrPermission)
	}
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return to, err
	}
	return to, file.Close()
}

// maxLinks ends a loop of links.
const maxLinks = 255

// followLinks is like [filepath.EvalSymlinks], but the last link may lead to a
// file that does not exist yet, and it stops at the name of a descriptor.
func followLinks(path string) (string, error) {
	for range maxLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if isLink := err == nil; !isLink || isDescriptor(path) {
			return path, nil
		}
		if path = link; !filepath.IsAbs(link) {
			// Join would cancel a ".." against a name that may itself be a link.
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", syscall.ELOOP
}

// isDescriptor reports whether path stands for a file that a process has open,
// as /dev/stdout does. Replacing that file would cut the process off from it.
func isDescriptor(path string) bool {
	folder := filepath.Dir(path)
	return folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") && filepath.Base(folder) == "fd"
}
