//go:build unix

package progcache

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestWhatOthersCouldHaveWrittenIsNotUsed(t *testing.T) {
	const stranger = 54321
	key := NewKey("a")
	for name, c := range map[string]struct {
		spoil    func(c Cache) error
		isFolder bool
		needRoot bool
	}{
		"folder open to all": {spoil: func(c Cache) error { return os.Chmod(c.Dir, 0o777|os.ModeSticky) }, isFolder: true},
		"folder open to a group": {spoil: func(c Cache) error {
			check(t, os.Chown(c.Dir, -1, stranger))
			return os.Chmod(c.Dir, 0o770)
		}, isFolder: true, needRoot: true},
		"another's folder":  {spoil: func(c Cache) error { return os.Chown(c.Dir, stranger, -1) }, isFolder: true, needRoot: true},
		"entry open to all": {spoil: func(c Cache) error { return os.Chmod(c.path(key), 0o666) }},
		"another's entry":   {spoil: func(c Cache) error { return os.Chown(c.path(key), stranger, -1) }, needRoot: true},
		"link": {spoil: func(c Cache) error {
			check(t, os.Rename(c.path(key), filepath.Join(c.Dir, "target")))
			return os.Symlink("target", c.path(key))
		}},
		"pipe": {spoil: func(c Cache) error {
			check(t, os.Remove(c.path(key)))
			return syscall.Mkfifo(c.path(key), 0o600)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.needRoot && os.Geteuid() != 0 {
				t.Skip("only root can give a file away")
			}
			cache := Cache{Dir: filepath.Join(t.TempDir(), "cache"), Limit: 1000}
			check(t, cache.Store(key, []byte("binary")))
			check(t, c.spoil(cache))
			if _, ok := cache.Load(key); ok {
				t.Error("the entry was loaded")
			}
			err := cache.Store(key, []byte("again"))
			if _, ok := cache.Load(key); (err != nil) != c.isFolder || ok == c.isFolder {
				t.Errorf("storing it again gave %v, and loading it %v", err, ok)
			}
		})
	}
}
