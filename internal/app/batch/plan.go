package batch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

// A Request is a batch as the user states it.
type Request struct {
	Inputs []string // files, folders and patterns
	OutDir string   // empty if the files have no outputs of their own
	// Extension is the outputs', with its dot. If it is empty, each has its input's format.
	Extension    string
	Recursive    bool
	SkipExisting bool
	Shard        Shard
	// AlsoRead lists other files that no output may replace, such as second pictures.
	AlsoRead []string
	// AlsoWritten lists files that may be no input or output, such as a trace. Empty names do not count.
	AlsoWritten []string
	// PassOver lists folders that hold no inputs, as OutDir does not. Empty names do not count.
	PassOver []string
	// Once takes a path only once, even where two arguments give it two names below OutDir.
	Once bool
}

// A File is one input and where its result goes. Out's extension tells the format.
type File struct {
	In, Out string
	Stem    string // the output's name below OutDir, without an extension
	Skip    bool   // the output exists, and is to stay
	Err     error  // why the input cannot be read, if that is known already

	ledger *ledger // nil unless Out lies among the inputs
}

// A Plan is the work of one shard.
type Plan struct {
	Files []File
	// Inputs has those of all shards, for what they must decide alike.
	Inputs []string
	// These count in the whole batch: what is no image, and folders that were not entered.
	OtherFiles, OtherFolders int
}

// Due returns the inputs that are not skipped.
func (p Plan) Due() (paths []string) {
	for _, file := range p.Files {
		if !file.Skip {
			paths = append(paths, file.In)
		}
	}
	return paths
}

// A RefusedError means that the request itself is wrong, and not a file.
type RefusedError struct{ error }

func refuse(format string, args ...any) error { return RefusedError{fmt.Errorf(format, args...)} }

// Plan finds the inputs and names their outputs. It changes nothing.
//
// The files' order depends only on the outputs' names below OutDir, so a shard is
// the same whatever the order of the arguments and wherever the folders are mounted.
func (r Request) Plan(ctx context.Context) (Plan, error) {
	f := &finder{recursive: r.Recursive, outPath: r.OutDir, passOver: r.PassOver}
	all, plan, err := r.find(ctx, f)
	if err != nil {
		return Plan{}, err
	}
	if all, err = r.order(ctx, all); err != nil {
		return Plan{}, err
	}
	var own []*candidate
	for i, c := range all {
		if r.Shard.has(i) {
			own = append(own, c)
		}
	}
	if err := examine(ctx, own, func(*candidate) bool { return r.followsFormat() }); err != nil {
		return Plan{}, err
	}
	read := r.filesRead(all)
	written, err := r.filesWritten(read)
	if err != nil {
		return Plan{}, err
	}
	var outputs []string
	if r.OutDir != "" {
		for _, c := range all {
			outputs = append(outputs, join(r.OutDir, c.outputName(r.Extension)))
		}
	}
	places, err := survey(ctx, outputs)
	if err != nil {
		return Plan{}, err
	}
	originals := newGuard(f)
	for i, c := range all {
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		file := File{In: c.path, Stem: c.stem, Err: c.err}
		if plan.Inputs = append(plan.Inputs, file.In); r.OutDir == "" {
			if r.Shard.has(i) {
				plan.Files = append(plan.Files, file)
			}
			continue
		}
		file.Out = outputs[i]
		existing := places[i].existing
		if existing != nil {
			if path, found := read.find(existing); found {
				return Plan{}, refuse("the output %s would replace the input %s: choose another folder for the outputs", file.Out, path)
			}
			file.Skip = r.SkipExisting && !existing.IsDir() && (existing.Size() > 0 || !existing.Mode().IsRegular())
		}
		if err := written.add(file, places[i].resolved); err != nil {
			return Plan{}, err
		}
		// Another shard's output may be too new to be in the ledger.
		if r.Shard.has(i) {
			originals.check(&file, existing)
			plan.Files = append(plan.Files, file)
		}
	}
	return plan, originals.refusal()
}

// followsFormat reports whether an output's name depends on what its input holds.
func (r Request) followsFormat() bool { return r.OutDir != "" && r.Extension == "" }

// find returns the images, and a plan that counts the rest.
func (r Request) find(ctx context.Context, f *finder) (images []*candidate, plan Plan, err error) {
	for _, argument := range r.Inputs {
		if err := f.addArgument(ctx, argument); err != nil {
			return nil, plan, err
		}
	}
	for _, in := range f.inputs {
		images = append(images, newCandidate(in))
	}
	if err := examine(ctx, images, func(c *candidate) bool { return !c.isImage }); err != nil {
		return nil, plan, err
	}
	images = slices.DeleteFunc(images, func(c *candidate) bool { return !c.isImage })
	if len(images) == 0 {
		advice := ""
		if f.folders > 0 && !r.Recursive {
			advice = "; --recursive looks in the folders below"
		}
		return nil, plan, fmt.Errorf("no images in %s%s", brief(r.Inputs), advice)
	}
	return images, Plan{OtherFiles: len(f.inputs) - len(images), OtherFolders: f.folders}, nil
}

func brief(names []string) string {
	if len(names) > 3 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:2], ", "), len(names)-2)
	}
	return strings.Join(names, ", ")
}

// order sorts the images, drops those that were named twice, and refuses two
// with one output. Only images with one stem can collide, or need their formats
// to be sorted, so a shard reads few headers of the other shards' files.
func (r Request) order(ctx context.Context, images []*candidate) (sorted []*candidate, err error) {
	sharing := map[string]int{}
	for _, c := range images {
		sharing[c.key]++
	}
	if err := examine(ctx, images, func(c *candidate) bool { return r.followsFormat() && sharing[c.key] > 1 }); err != nil {
		return nil, err
	}
	compare := func(a, b *candidate) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		if r.OutDir == "" { // two of one name do not collide
			return cmp.Compare(filepath.Clean(a.path), filepath.Clean(b.path))
		}
		return cmp.Compare(fold(a.outputName(r.Extension)), fold(b.outputName(r.Extension)))
	}
	slices.SortStableFunc(images, compare)
	if r.Once {
		images = withoutRepeats(images)
	}
	var collisions [][2]*candidate
	for _, c := range images {
		if len(sorted) == 0 || compare(sorted[len(sorted)-1], c) != 0 {
			sorted = append(sorted, c)
		} else if first := sorted[len(sorted)-1]; first.path != c.path && !os.SameFile(first.info, c.info) {
			collisions = append(collisions, [2]*candidate{first, c})
		}
	}
	if len(collisions) > 0 {
		return nil, r.refuseCollisions(collisions)
	}
	return sorted, nil
}

// withoutRepeats keeps the first of the images that are one entry of one folder.
func withoutRepeats(images []*candidate) (once []*candidate) {
	resolved, seen := map[string]string{}, map[[2]string]bool{}
	for _, c := range images {
		folder, name := filepath.Split(c.path)
		if resolved[folder] == "" {
			resolved[folder] = atomicfile.Resolve(folder + ".")
		}
		if entry := [2]string{resolved[folder], name}; !seen[entry] {
			seen[entry], once = true, append(once, c)
		}
	}
	return once
}

func (r Request) refuseCollisions(pairs [][2]*candidate) error {
	a, b := pairs[0][0], pairs[0][1]
	name := a.outputName(r.Extension)
	message := fmt.Sprintf("%s and %s would get the same output, %s", a.path, b.path, join(r.OutDir, name))
	if name != b.outputName(r.Extension) {
		message += ", on a file system that ignores case and the encoding of accents"
	}
	if len(pairs) > 1 {
		message += fmt.Sprintf(" (the first of %d collisions)", len(pairs))
	}
	return refuse("%s: rename one, or give them different output folders", message)
}
