// Package progcache keeps compiled programs on disk.
//
// An entry is one file, named after its key. It begins with a checksum of key
// and contents, because a damaged binary can crash a driver. It is written
// under another name and then renamed, so processes share a folder without
// locks, and one that is killed leaves nothing that blocks the others.
//
// A binary is code that the driver runs, and a checksum stops no forger. So a folder
// or an entry that belongs to another user, or that others can write, is not used.
package progcache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const (
	defaultLimit = 256 << 20
	// An entry counts as no less than the limit over this, since a small file still
	// takes a block of the disk, and time to list.
	mostEntries = 1 << 14
	// An entry's modification time says when it was last used, to within this.
	useResolution = time.Hour
	// A temporary file of this age was left by a process that died.
	abandonedAfter = time.Hour
)

// ownFile matches entries and their temporary files. The folder may be one that
// the user keeps other things in, and those are never touched.
var ownFile = regexp.MustCompile(`^[0-9a-f]{64}\.clbin(\.\d+)?$`)

// Key names an entry.
type Key [sha256.Size]byte

// NewKey returns the key for all that a compiled program depends on.
func NewKey(parts ...string) Key {
	var text []byte
	for _, part := range parts {
		text = fmt.Appendf(text, "%d:%s", len(part), part)
	}
	return sha256.Sum256(text)
}

// Cache is a folder of entries. With no Dir it holds nothing.
type Cache struct {
	Dir   string
	Limit int64 // in bytes; the entries used longest ago make room
}

// Default returns the cache in CLKIT_CACHE_DIR, or else in the user's cache
// folder.
func Default() Cache {
	dir := os.Getenv("CLKIT_CACHE_DIR")
	if dir == "" {
		if base, err := os.UserCacheDir(); err == nil {
			dir = filepath.Join(base, "clkit")
		}
	}
	return Cache{Dir: dir, Limit: defaultLimit}
}

func (c Cache) path(key Key) string {
	return filepath.Join(c.Dir, hex.EncodeToString(key[:])+".clbin")
}

func checksum(key Key, contents []byte) []byte {
	sum := sha256.Sum256(slices.Concat(key[:], contents))
	return sum[:]
}

// Check returns why the folder is not to be trusted, or nil. It need not exist yet.
func (c Cache) Check() error {
	if c.Dir == "" {
		return errors.New("there is no cache folder")
	}
	info, err := os.Stat(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return checkPrivate(info)
}

// Load returns an entry's contents, and whether there is a sound one.
func (c Cache) Load(key Key) ([]byte, bool) {
	if c.Check() != nil {
		return nil, false
	}
	path := c.path(key)
	file, err := os.OpenFile(path, readFlags, 0)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	// The open file is judged, not its name, which may have come to mean another.
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > c.Limit || checkPrivate(info) != nil {
		return nil, false
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil || len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], checksum(key, data[sha256.Size:])) {
		return nil, false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > useResolution {
		_ = os.Chtimes(path, now, now) // a read-only cache still serves
	}
	return data[sha256.Size:], true
}

// Store adds or replaces an entry, which only the user can read.
func (c Cache) Store(key Key, contents []byte) error {
	if int64(sha256.Size+len(contents)) > c.Limit {
		return fmt.Errorf("an entry of %d bytes is too large for a cache of %d", len(contents), c.Limit)
	}
	if err := c.Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	path := c.path(key)
	file, err := os.CreateTemp(c.Dir, filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	// No sync: the checksum exposes whatever a power cut leaves.
	_, err = file.Write(append(checksum(key, contents), contents...))
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	c.trim()
	return nil
}

// trim removes abandoned files, and the entries that are past the limit. It
// ignores failures, since another process may be doing the same.
func (c Cache) trim() {
	files, _ := os.ReadDir(c.Dir)
	var entries []fs.FileInfo
	for _, file := range files {
		if !ownFile.MatchString(file.Name()) {
			continue
		}
		switch info, err := file.Info(); {
		case err != nil:
		case filepath.Ext(file.Name()) == ".clbin":
			entries = append(entries, info)
		case time.Since(info.ModTime()) > abandonedAfter:
			_ = os.Remove(filepath.Join(c.Dir, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, entry := range entries {
		if total += max(entry.Size(), c.Limit/mostEntries); total > c.Limit {
			_ = os.Remove(filepath.Join(c.Dir, entry.Name()))
		}
	}
}
