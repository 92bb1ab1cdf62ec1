package main

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/clkit-go/clkit/internal/app/cli"
)

const noticesName = "THIRD-PARTY-LICENSES"

// extras is what goes with the program, in archives and packages alike.
type extras struct {
	licence, manualPage []byte
	documents           tree              // the README and what it refers to, as they lie in the checkout
	completions         map[string][]byte // by shell
}

func (b *build) extras() (e extras, err error) {
	e = extras{manualPage: []byte(cli.Manual(b.version, b.date)), documents: tree{}, completions: map[string][]byte{}}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		var script bytes.Buffer
		if cli.Main([]string{"completion", shell}, nil, &script, os.Stderr) != 0 {
			return e, fmt.Errorf("there is no completion script for %s", shell)
		}
		e.completions[shell] = script.Bytes()
	}
	names, err := output(nil, "git", "ls-files", "README.md", "docs", "api", "examples",
		"bench/README.md", "cl/example_server_test.go", "packaging/Containerfile", "testdata/sample.png")
	if err != nil {
		return e, err
	}
	for name := range strings.SplitSeq(names, "\n") {
		if e.documents[name], err = readFile(name); err != nil {
			return e, err
		}
	}
	e.licence, err = os.ReadFile("LICENSE")
	return e, err
}

func readFile(name string) (file, error) {
	content, err := os.ReadFile(name)
	return file{content: content}, err
}

func (b *build) archiveFiles(e extras) tree {
	files := maps.Clone(e.documents)
	files["LICENSE"] = file{content: e.licence}
	files[noticesName] = file{content: []byte(b.notices)}
	for shell, script := range e.completions {
		files["completions/clkit."+shell] = file{content: script}
	}
	if b.system == "windows" {
		files["clkit.exe"] = file{content: b.program, executable: true}
	} else {
		files["clkit"] = file{content: b.program, executable: true}
		files["clkit.1"] = file{content: e.manualPage}
	}
	return files
}

// notices gathers the licences of Go and of each module that is linked into a program.
func notices(info *debug.BuildInfo) (string, error) {
	root, err := output(nil, "go", "env", "GOROOT")
	if err != nil {
		return "", err
	}
	text, err := notice("Go's runtime and standard library, "+info.GoVersion, root)
	if err != nil {
		return "", err
	}
	for _, module := range info.Deps {
		folder, err := output(nil, "go", "list", "-m", "-f", "{{.Dir}}", module.Path)
		if err != nil {
			return "", err
		}
		next, err := notice(module.Path+" "+module.Version, folder)
		if err != nil {
			return "", err
		}
		text += next
	}
	return "The clkit program contains the following, each under its own terms.\n" + text, nil
}

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)(\.txt|\.md)?$`)

// notice refuses a folder without a licence: code under unknown terms is not shipped.
func notice(title, folder string) (string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return "", err
	}
	var text string
	for _, entry := range entries {
		if licenceName.MatchString(entry.Name()) {
			terms, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return "", err
			}
			text += fmt.Sprintf("\n==== %s: %s ====\n\n%s\n", title, entry.Name(), bytes.TrimSpace(terms))
		}
	}
	if text == "" {
		return "", fmt.Errorf("%s has no licence in %s", title, folder)
	}
	return text, nil
}
