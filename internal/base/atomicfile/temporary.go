package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// A temporary is a file on its way to a destination.
type temporary struct {
	*os.File
	to      destination
	name    string // hidden, beside the destination
	unnamed bool   // it gets that name only once it is complete
}

// openUnnamed is a variable so that tests can take the way of other systems.
var openUnnamed = openWithoutName

func createBeside(to destination) (t *temporary, err error) {
	permissions := fs.FileMode(0o666) // less the umask
	if to.existing != nil {
		permissions = to.existing.Mode().Perm() // a private file is private from its first byte
	}
	folder := filepath.Dir(to.path)
	t = &temporary{to: to, name: filepath.Join(folder, ".clkit-"+rand.Text()[:12]+".tmp")}
	t.File, err = openUnnamed(folder, permissions)
	if t.unnamed = err == nil; !t.unnamed {
		t.File, err = os.OpenFile(t.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	}
	return t, err
}

// finish closes the file under its temporary name. A link cannot replace a
// file, so even an unnamed one has to pass through that name.
func (t *temporary) finish() error {
	if old := t.to.existing; old != nil {
		// Some file systems have no owners, permissions or syncing: that is no failure.
		keepOwner(t.File, old)
		_ = t.Chmod(old.Mode().Perm())
		// Without this, a power cut could leave neither the old bytes nor the new.
		if err := t.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if t.unnamed {
		if err := giveName(t.File, t.name); err != nil {
			return err
		}
	}
	return t.Close()
}

// discard may be called at any time, from any goroutine.
func (t *temporary) discard() {
	_ = t.Close()
	_ = os.Remove(t.name)
}
