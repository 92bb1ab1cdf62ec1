package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Resolve returns one spelling for all the paths by which [Write] would reach a
// file. Neither the file nor its folders need exist yet. The result is for
// comparing, not for opening.
func Resolve(path string) string {
	if !filepath.IsAbs(path) {
		if absolute, err := filepath.Abs(path); err == nil && runtime.GOOS == "windows" {
			path = absolute
		} else if folder, err := os.Getwd(); err == nil {
			// Abs would cancel a ".." against a name that may be a link.
			path = folder + separator + path
		}
	}
	links := maxLinks
	return folded(resolve(path, &links))
}

// ResolveIn is [Resolve] for a name that is no link, in a folder that is resolved already. It asks the system nothing.
func ResolveIn(folder, name string) string { return folded(filepath.Join(folder, name)) }

func folded(path string) string {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return strings.ToLower(path) // as their usual file systems compare names
	}
	return path
}

const separator = string(filepath.Separator)

// resolve is [followLinks] for a path whose folders may be missing, or be links
// to missing ones. It follows no more than that many links.
func resolve(path string, links *int) string {
	target, err := followLinks(path)
	if err == nil {
		return target
	}
	folder, name := filepath.Split(strings.TrimRight(path, separator))
	if !errors.Is(err, fs.ErrNotExist) || name == "" || *links == 0 {
		return filepath.Clean(path)
	}
	folder = resolve(folder, links)
	path = filepath.Join(folder, name)
	link, err := os.Readlink(path)
	if err != nil || *links == 0 {
		return path
	}
	if *links--; !filepath.IsAbs(link) {
		link = folder + separator + link
	}
	return resolve(link, links)
}
