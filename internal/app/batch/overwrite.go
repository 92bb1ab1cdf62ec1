package batch

import (
	"io/fs"
	"os"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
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

func (s outputSet) add(file File) error {
	resolved := atomicfile.Resolve(file.Out)
	first, taken := s[resolved]
	if taken && (!first.Skip || !file.Skip) && !atomicfile.InPlace(file.Out) {
		return refuse("%s would overwrite the output %s: each needs a file of its own", first.Out, file.Out)
	}
	s[resolved] = file
	return nil
}
