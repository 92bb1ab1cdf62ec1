package progcache

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	if NewKey("ab", "c") == NewKey("a", "bc") || NewKey("a") == NewKey("a", "") {
		t.Error("different parts gave one key")
	}
}

func TestEntriesArePrivateAndChecked(t *testing.T) {
	c, key := Cache{Dir: filepath.Join(t.TempDir(), "new"), Limit: 1000}, NewKey("a")
	check(t, c.Store(key, []byte("binary")))
	if got, ok := c.Load(key); !ok || string(got) != "binary" {
		t.Fatalf("got %q, %v", got, ok)
	}
	for _, path := range []string{c.Dir, c.path(key)} {
		info, err := os.Stat(path)
		check(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
	sound, err := os.ReadFile(c.path(key))
	check(t, err)
	check(t, os.WriteFile(c.path(NewKey("b")), sound, 0o600))
	if _, ok := c.Load(NewKey("b")); ok {
		t.Error("an entry was loaded under another's key")
	}
	for i := range sound {
		flipped := slices.Clone(sound)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{sound[:i], flipped} {
			check(t, os.WriteFile(c.path(key), damaged, 0o600))
			if _, ok := c.Load(key); ok {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestLimitRemovesTheLongestUnusedAndNothingForeign(t *testing.T) {
	c := Cache{Dir: t.TempDir(), Limit: 300} // room for two
	age := func(path string, days int) {
		then := time.Now().AddDate(0, 0, -days)
		check(t, os.Chtimes(path, then, then))
	}
	used, unused, latest := NewKey("used"), NewKey("unused"), NewKey("latest")
	for key, days := range map[Key]int{used: 3, unused: 2} {
		check(t, c.Store(key, make([]byte, 100)))
		age(c.path(key), days)
	}
	foreign, abandoned, inProgress := filepath.Join(c.Dir, "mine.clbin"), c.path(used)+".1", c.path(used)+".2"
	for path, days := range map[string]int{foreign: 9, abandoned: 9, inProgress: 0} {
		check(t, os.WriteFile(path, make([]byte, 1000), 0o600))
		age(path, days)
	}
	c.Load(used)
	check(t, c.Store(latest, make([]byte, 100)))
	if c.Store(NewKey("huge"), make([]byte, 300)) == nil {
		t.Error("an entry past the limit was stored")
	}
	for path, want := range map[string]bool{
		c.path(used): true, c.path(latest): true, foreign: true, inProgress: true, c.path(unused): false, abandoned: false,
	} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: kept %v, want %v", path, err == nil, want)
		}
	}
}

func TestTinyEntriesAreBoundedInNumber(t *testing.T) {
	c := Cache{Dir: t.TempDir(), Limit: defaultLimit}
	check(t, c.Store(NewKey("first"), nil))
	for i := range mostEntries + 5 {
		if err := os.Link(c.path(NewKey("first")), c.path(NewKey(strconv.Itoa(i)))); err != nil {
			t.Skipf("links are the quick way to so many files: %v", err)
		}
	}
	check(t, c.Store(NewKey("last"), nil))
	if files, err := os.ReadDir(c.Dir); err != nil || len(files) != mostEntries {
		t.Errorf("%d files are left: %v", len(files), err)
	}
}

func TestReadersNeverSeeHalfAnEntry(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows may refuse to replace a file that is being read")
	}
	c, key := Cache{Dir: t.TempDir(), Limit: 1 << 20}, NewKey("shared")
	var wg sync.WaitGroup
	for writer := range byte(4) {
		wg.Go(func() {
			for range 25 {
				if err := c.Store(key, bytes.Repeat([]byte{writer}, 50_000)); err != nil {
					t.Error(err)
				}
				if got, ok := c.Load(key); !ok || bytes.Count(got, got[:1]) != 50_000 {
					t.Error("the entry was missing or mixed")
				}
			}
		})
	}
	wg.Wait()
}
