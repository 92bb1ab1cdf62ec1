package schedule

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/opencl/progcache"
)

const (
	fileVersion = 1
	largestFile = 64 << 10
	dialectFile = "internal/compute/kerneltext/dialect.cl" // which nearly every program opens with
)

// identity is what winners are valid for.
type identity struct {
	Platform string `json:"platform"`
	Device   string `json:"device"`
	Driver   string `json:"driver"`
}

func identify(info cl.Info) identity { return identity{info.Platform, info.Name, info.Driver} }

type file struct {
	Version int `json:"version"`
	identity
	Winners []Winner `json:"winners"`
}

// A Winner is the best settings found for one operation under one schedule.
type Winner struct {
	Operation string   `json:"operation"`
	Schedule  Kind     `json:"schedule"`
	Settings  Settings `json:"settings"`
	Gain      float64  `json:"gain"` // the default's time over the winner's
	// Seal is a hash of the settings and the kernels that they were checked on.
	Seal string `json:"seal"`
}

// InForce reports whether this build uses the winner. It does not if the
// kernels have changed since the search, or the settings have.
func (w Winner) InForce() bool {
	op, known := Find(w.Operation)
	return known && op.isCandidate(w.Schedule, w.Settings) && w.Seal == w.seal(kerneltext.Files)
}

func (w Winner) seal(kernels fs.FS) string {
	hash := sha256.New()
	fmt.Fprintln(hash, w.Operation, w.Schedule, w.Settings)
	op, _ := Find(w.Operation)
	for _, pattern := range append([]string{dialectFile}, op.Kernels...) {
		names, _ := fs.Glob(kernels, pattern) // a test sees to the patterns, and embedded files can be read
		for _, name := range names {
			text, _ := fs.ReadFile(kernels, name)
			hash.Write(text)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}

// A Store is the file that holds one device's winners.
type Store struct {
	Path string // "" if the user has no cache folder
	id   identity
}

// StoreFor returns a device's store. It lies below the folder of compiled
// programs, and is never removed to make room for those.
func StoreFor(info cl.Info) Store { return identify(info).store() }

var notInFileName = regexp.MustCompile(`[^a-z0-9]+`)

func (id identity) store() Store {
	// A driver's strings may be any bytes, and must come back from JSON unchanged.
	for _, text := range []*string{&id.Platform, &id.Device, &id.Driver} {
		*text = strings.ToValidUTF8(*text, "?")
	}
	folder := progcache.Default().Dir
	if folder == "" {
		return Store{id: id}
	}
	name, key := notInFileName.ReplaceAllString(strings.ToLower(id.Device), "-"), progcache.NewKey(id.Platform, id.Device, id.Driver)
	return Store{filepath.Join(folder, "tuning", fmt.Sprintf("%.40s-%x.json", strings.Trim(name, "-"), key[:6])), id}
}

// Winners returns what the file holds, in force or not. A file that is missing,
// damaged, of another version or for another device or driver holds nothing.
func (s Store) Winners() []Winner {
	if info, err := os.Stat(s.Path); err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
		return nil
	}
	var contents file
	text, err := os.ReadFile(s.Path)
	if err != nil || json.Unmarshal(text, &contents) != nil || contents.Version != fileVersion || contents.identity != s.id {
		return nil
	}
	return contents.Winners
}

// Settings returns an operation's winner if it is in force, and otherwise "".
func (s Store) Settings(operation string, kind Kind) Settings {
	for _, w := range s.Winners() {
		if w.Operation == operation && w.Schedule == kind && w.InForce() {
			return w.Settings
		}
	}
	return ""
}

func (s Store) byKind() map[Kind]Settings {
	all := map[Kind]Settings{}
	for _, w := range s.Winners() {
		if w.InForce() {
			all[w.Schedule] += "," + w.Settings
		}
	}
	return all
}

// Prepare makes the store's folder, and returns the error that Save would meet.
func (s Store) Prepare() error {
	if s.Path == "" {
		return errors.New("there is no cache folder: set CLKIT_CACHE_DIR")
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o700); err != nil {
		return err
	}
	return atomicfile.Check(s.Path)
}

// Save replaces an operation's winner under one schedule, and keeps all others.
// A winner without settings leaves the operation its defaults.
func (s Store) Save(w Winner) error {
	winners := slices.DeleteFunc(s.Winners(), func(old Winner) bool {
		return old.Operation == w.Operation && old.Schedule == w.Schedule
	})
	if w.Settings == "" {
		return s.write(winners)
	}
	if w.Seal = w.seal(kerneltext.Files); !w.InForce() {
		return fmt.Errorf("%q is no candidate for %s under the %s schedule", w.Settings, w.Operation, w.Schedule)
	}
	return s.write(append(winners, w))
}

// Reset removes the winners of the named operations, or with no names of all.
func (s Store) Reset(operations ...string) error {
	return s.write(slices.DeleteFunc(s.Winners(), func(w Winner) bool {
		return len(operations) == 0 || slices.Contains(operations, w.Operation)
	}))
}

// write takes no context: an interrupt must not lose what is already confirmed.
func (s Store) write(winners []Winner) error {
	defer forget()
	if len(winners) == 0 {
		if err := os.Remove(s.Path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := s.Prepare(); err != nil {
		return err
	}
	return atomicfile.Write(context.Background(), s.Path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(file{fileVersion, s.id, winners})
	})
}
