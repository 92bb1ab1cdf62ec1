// Release builds what "make dist" leaves in build/dist: an archive for each platform,
// a Debian package for each Linux one, and their checksums. It runs at the root of a
// git checkout. The same commit and Go version give the same bytes.
//
//	go run ./internal/release [OS/ARCH...]
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const outputFolder = "build/dist"

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

// A build is the command for one platform, and what its packages say of it.
type build struct {
	system, architecture string
	program              []byte
	version              string    // as "clkit --version" has it
	date                 time.Time // the commit's, which every file gets
	maintainer           string    // the commit's committer
	notices              string    // the licences of all that is linked in
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	chosen := os.Args[1:]
	if len(chosen) == 0 {
		chosen = platforms
	}
	if err := release(chosen); err != nil {
		log.Fatal(err)
	}
}

func release(chosen []string) error {
	for _, platform := range chosen {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("%q is not one of %s", platform, strings.Join(platforms, ", "))
		}
	}
	products := map[string][]byte{}
	for _, platform := range chosen {
		log.Print("building for ", platform)
		b, err := compile(platform)
		if err != nil {
			return err
		}
		if err := b.pack(products); err != nil {
			return err
		}
	}
	return publish(products)
}

func compile(platform string) (*build, error) {
	scratch, err := os.MkdirTemp("", "clkit-release")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	b, path := new(build), filepath.Join(scratch, "clkit")
	b.system, b.architecture, _ = strings.Cut(platform, "/")
	if err := b.readCommit(); err != nil {
		return nil, err
	}
	// Whatever the user has set must not reach the program: it has to run on any processor.
	environment := []string{"CGO_ENABLED=0", "GOOS=" + b.system, "GOARCH=" + b.architecture,
		"GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off", "GOFLAGS=-trimpath -buildvcs=true"}
	if _, err := output(environment, "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/clkit"); err != nil {
		return nil, err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if b.version = info.Main.Version; !strings.HasPrefix(b.version, "v") {
		return nil, fmt.Errorf("the build has the version %q: this must be the root of a git clone", b.version)
	}
	if b.notices, err = notices(info); err != nil {
		return nil, err
	}
	b.program, err = os.ReadFile(path)
	return b, err
}

func (b *build) readCommit() error {
	line, err := output(nil, "git", "log", "-1", "--no-show-signature", "--format=%ct %cn <%ce>")
	if err != nil {
		return err
	}
	stamp, committer, _ := strings.Cut(line, " ")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	b.date, b.maintainer = time.Unix(seconds, 0).UTC(), committer
	return err
}

// pack adds the build's archive to products, and its Debian package if it has one.
func (b *build) pack(products map[string][]byte) error {
	extras, err := b.extras()
	if err != nil {
		return err
	}
	name := fmt.Sprintf("clkit_%s_%s_%s", strings.TrimPrefix(b.version, "v"), b.system, b.architecture)
	files := b.archiveFiles(extras).under(name)
	if b.system == "windows" {
		products[name+".zip"], err = files.zip(b.date)
	} else {
		products[name+".tar.gz"], err = files.tarGzip(b.date)
	}
	if err == nil && b.system == "linux" {
		products[fmt.Sprintf("clkit_%s_%s.deb", debianVersion(b.version), b.architecture)], err = b.debianPackage(extras)
	}
	return err
}

// publish replaces the output folder, so that it never mixes two releases.
func publish(products map[string][]byte) error {
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(products)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(products[name]), name)
	}
	products["SHA256SUMS"] = sums
	if err := os.RemoveAll(outputFolder); err != nil {
		return err
	}
	if err := os.MkdirAll(outputFolder, 0o777); err != nil {
		return err
	}
	for name, content := range products {
		if err := os.WriteFile(filepath.Join(outputFolder, name), content, 0o666); err != nil {
			return err
		}
	}
	_, err := os.Stdout.Write(sums)
	return err
}

// output runs a command with more environment variables, and returns what it printed.
func output(environment []string, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Env, command.Stderr = append(os.Environ(), environment...), os.Stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", name, args[0], err)
	}
	return strings.TrimSpace(string(text)), nil
}
