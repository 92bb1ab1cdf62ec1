package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"
)

// packed returns the products of a made-up program, with the checkout's documents.
func packed(t *testing.T, system string) map[string][]byte {
	t.Helper()
	if _, err := os.Stat(".git"); err != nil {
		t.Skip("the documents are listed by git, and this is no checkout")
	}
	b := build{system: system, architecture: "arm64", program: []byte("program"), version: "v1.2.0-rc.1",
		date: time.Unix(1e9, 0).UTC(), notices: "notices"}
	products := map[string][]byte{}
	if err := b.pack(products); err != nil {
		t.Fatal(err)
	}
	return products
}

const windowsName = "clkit_1.2.0-rc.1_windows_arm64"

func windowsArchive(t *testing.T) *zip.Reader {
	t.Chdir("../..")
	content := packed(t, "windows")[windowsName+".zip"]
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestWindowsGetsAZip(t *testing.T) {
	archive := windowsArchive(t)
	for path, want := range map[string]string{
		"clkit.exe": "program", "THIRD-PARTY-LICENSES": "notices", "LICENSE": "MIT", "README.md": "clkit",
		"docs/commands.md": "clkit", "completions/clkit.bash": "complete",
	} {
		if got, err := fs.ReadFile(archive, windowsName+"/"+path); !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %q: %v", path, want, err)
		}
	}
}

func TestTheManualsLinksStayInTheArchive(t *testing.T) {
	archive := windowsArchive(t)
	local, links := regexp.MustCompile(`(?:\]\(|(?:src|href)=")([\w./-]+)[)"#]`), 0
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	for _, page := range archive.File {
		if path.Ext(page.Name) != ".md" {
			continue
		}
		text, err := fs.ReadFile(archive, page.Name)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range local.FindAllStringSubmatch(code.ReplaceAllString(string(text), ""), -1) {
			links++
			if _, err := fs.Stat(archive, path.Join(path.Dir(page.Name), link[1])); err != nil {
				t.Errorf("%s links to %s, which is not in the archive", page.Name, link[1])
			}
		}
	}
	if links < 100 {
		t.Errorf("found only %d links", links)
	}
}

func TestPackingAgainGivesTheSameBytes(t *testing.T) {
	t.Chdir("../..")
	first := packed(t, "linux")
	if len(first["clkit_1.2.0~rc.1_arm64.deb"]) == 0 || len(first["clkit_1.2.0-rc.1_linux_arm64.tar.gz"]) == 0 {
		t.Fatal("a product is missing")
	}
	if !reflect.DeepEqual(first, packed(t, "linux")) {
		t.Error("the products differ")
	}
}

func TestDebianVersions(t *testing.T) {
	for version, want := range map[string]string{
		"v1.2.0": "1.2.0",
		"v1.2.1-0.20260102030405-0123456789ab+dirty": "1.2.1~0.20260102030405.0123456789ab+dirty",
	} {
		if got := debianVersion(version); got != want {
			t.Errorf("%s became %s, want %s", version, got, want)
		}
	}
}

func TestAModuleNeedsALicence(t *testing.T) {
	folder := t.TempDir()
	if _, err := notice("module", folder); err == nil {
		t.Error("a module without a licence was accepted")
	}
	if err := os.WriteFile(filepath.Join(folder, "COPYING.txt"), []byte("terms"), 0o666); err != nil {
		t.Fatal(err)
	}
	if text, err := notice("module", folder); !strings.Contains(text, "terms") {
		t.Errorf("got %q, %v", text, err)
	}
}
