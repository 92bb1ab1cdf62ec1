package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Module is the import path of the module.
const Module = "github.com/clkit-go/clkit"

// A Package is what "go list" says of one.
type Package struct {
	ImportPath, Name, Dir, Export string
	GoFiles, Imports              []string
}

// Public reports whether other modules can import the package, and it is clkit's.
func (p Package) Public() bool {
	parts := strings.Split(p.ImportPath, "/")
	return strings.HasPrefix(p.ImportPath, Module) && p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(parts, "internal")
}

// Parse returns the syntax of the package's files, without its tests.
func (p Package) Parse(t testing.TB, positions *token.FileSet) (files []*ast.File) {
	t.Helper()
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

// List runs "go list" with args. It skips the test on a machine without Go.
func List(t testing.TB, args ...string) (packages []Package) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("this test needs the go command")
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "go", append([]string{"list", "-json=ImportPath,Name,Dir,Export,GoFiles,Imports"}, args...)...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p Package
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		// "go test" reuses a result until a folder that the test itself read changes.
		if strings.HasPrefix(p.ImportPath, Module) {
			_, _ = os.ReadDir(p.Dir)
		}
		packages = append(packages, p)
	}
	return packages
}

// Public returns the import paths of the library.
func Public(t testing.TB) (paths []string) {
	t.Helper()
	for _, p := range List(t, "-find", Module+"/...") {
		if p.Public() {
			paths = append(paths, p.ImportPath)
		}
	}
	return paths
}

// Importer returns an importer of the packages with those paths, and of all that they import.
func Importer(t testing.TB, paths ...string) types.Importer {
	t.Helper()
	compiled := map[string]string{}
	for _, p := range List(t, append([]string{"-export", "-deps"}, paths...)...) {
		compiled[p.ImportPath] = p.Export
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if compiled[path] == "" {
			return nil, fmt.Errorf("%s is not among %q and their imports", path, paths)
		}
		return os.Open(compiled[path])
	})
}
