package batch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
)

// ledgerName is the file in which an output folder among the inputs lists its outputs.
const ledgerName = ".clkit-outputs"

// A ledger tells the outputs of earlier runs from originals. It has a line for each,
// which stops matching once the file is edited or another takes its place.
type ledger struct {
	folder string
	lines  func() map[string]bool
	mutex  sync.Mutex
}

func newLedger(folder string) *ledger {
	return &ledger{folder: folder, lines: sync.OnceValue(func() map[string]bool {
		text, _ := os.ReadFile(join(folder, ledgerName)) // without it, no file is known as an output
		lines := map[string]bool{}
		for line := range strings.Lines(string(text)) {
			lines[line] = true
		}
		return lines
	})}
}

func (l *ledger) line(path string, info fs.FileInfo) string {
	return fmt.Sprintf("%q %d %d\n", filepath.ToSlash(strings.TrimPrefix(path, join(l.folder, ""))), info.Size(), info.ModTime().Unix())
}

// Record notes that the output has been written, if a later run will need to know.
// It only appends, since other shards may be at work.
func (f File) Record() error {
	if f.ledger == nil {
		return nil
	}
	info, err := os.Stat(f.Out)
	if err != nil {
		return err
	}
	f.ledger.mutex.Lock()
	defer f.ledger.mutex.Unlock()
	file, err := os.OpenFile(join(f.ledger.folder, ledgerName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(f.ledger.line(f.Out, info))
	return errors.Join(err, file.Close())
}

// A guard finds the originals that a batch does not read, and yet would replace.
type guard struct {
	*ledger
	roots      []string // the input folders, resolved
	overlaps   bool     // the output folder is among the inputs, or above one
	endangered []string
}

func newGuard(f *finder) *guard {
	g := &guard{ledger: newLedger(f.outPath), roots: f.roots, overlaps: f.metOutDir}
	out, seen := atomicfile.Resolve(f.outPath), map[string]bool{}
	for _, in := range f.inputs {
		folder, _ := filepath.Split(in.path)
		if !seen[folder] {
			seen[folder], g.overlaps = true, g.overlaps || within(atomicfile.Resolve(folder+"."), out)
		}
	}
	g.overlaps = g.overlaps || g.amongInputs(out)
	return g
}

// within reports whether a resolved path is a folder or lies below it.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, join(folder, ""))
}

func (g *guard) amongInputs(resolved string) bool {
	return slices.ContainsFunc(g.roots, func(root string) bool { return within(resolved, root) })
}

// check looks at what is in the place of a file's output, which is nil if nothing is.
func (g *guard) check(file *File, existing fs.FileInfo) {
	// A link can lead from any output folder to the inputs.
	if file.Skip || !g.overlaps && (existing == nil || !g.amongInputs(atomicfile.Resolve(file.Out))) {
		return
	}
	file.ledger = g.ledger
	if existing != nil && existing.Mode().IsRegular() && existing.Size() > 0 && !g.lines()[g.line(file.Out, existing)] {
		g.endangered = append(g.endangered, file.Out)
	}
}

func (g *guard) refusal() error {
	if len(g.endangered) == 0 {
		return nil
	}
	return refuse("%s may be an original, and an output would replace it: it lies among the inputs, and is not as an earlier run left it. "+
		"Choose another folder for the outputs, or delete it if it is an old output; filter's --skip-existing keeps it", g.named())
}

func (g *guard) named() string {
	if len(g.endangered) > 1 {
		return fmt.Sprintf("%s (the first of %d such files)", g.endangered[0], len(g.endangered))
	}
	return g.endangered[0]
}
