package batch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// A fileSet finds a file by its identity, among those with its stamp.
type fileSet map[[2]int64][]input

func (r Request) filesRead(images []*candidate) fileSet {
	set := fileSet{}
	for _, c := range images {
		set.add(c.path, c.info)
	}
	for _, path := range r.AlsoRead {
		info, _ := os.Stat(path)
		set.add(path, info)
	}
	return set
}

func (s fileSet) add(path string, info fs.FileInfo) {
	if info != nil {
		s[stamp(info)] = append(s[stamp(info)], input{path: path, info: info})
	}
}

func (s fileSet) find(info fs.FileInfo) (path string, found bool) {
	for _, in := range s[stamp(info)] {
		if os.SameFile(in.info, info) {
			return in.path, true
		}
	}
	return "", false
}

// outputSet holds the outputs by where their links lead. Hard links do not count,
// since each name gets a new file.
type outputSet map[string]File

// filesWritten returns a set that holds all but the images' outputs.
func (r Request) filesWritten(read fileSet) (outputSet, error) {
	written := outputSet{}
	for _, other := range r.AlsoWritten {
		if info, err := os.Stat(other); err == nil {
			if path, found := read.find(info); found {
				return nil, refuse("%s would overwrite the input %s: choose another name", other, path)
			}
		}
		if other != "" {
			written[atomicfile.Resolve(other)] = File{Out: other}
		}
	}
	return written, nil
}

// A place is what lies at an output's path.
type place struct {
	existing fs.FileInfo // nil if nothing does
	resolved string
}

// survey looks at the outputs' paths, on all cores.
func survey(ctx context.Context, paths []string) ([]place, error) {
	folders := map[string]string{}
	for _, path := range paths {
		if folder, _ := filepath.Split(path); folders[folder] == "" {
			folders[folder] = atomicfile.Resolve(folder + ".")
		}
	}
	places := make([]place, len(paths))
	return places, parallel.For(ctx, len(paths), 1, func(i, _ int) {
		if _, err := os.Lstat(paths[i]); errors.Is(err, fs.ErrNotExist) {
			folder, name := filepath.Split(paths[i])
			places[i].resolved = atomicfile.ResolveIn(folders[folder], name)
			return
		}
		places[i].existing, _ = os.Stat(paths[i])
		places[i].resolved = atomicfile.Resolve(paths[i])
	})
}

func (s outputSet) add(file File, resolved string) error {
	first, taken := s[resolved]
	if taken && (!first.Skip || !file.Skip) && !atomicfile.InPlace(file.Out) {
		return refuse("%s would overwrite the output %s: each needs a file of its own", first.Out, file.Out)
	}
	s[resolved] = file
	return nil
}
