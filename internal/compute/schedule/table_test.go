package schedule

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// librarySource returns the Go code of the packages that read settings.
func librarySource(t *testing.T) (source string) {
	for _, folder := range []string{"kernels", "terrain", "pipeline", "internal/chain/fuse", "internal/chain/rank/rankcl"} {
		names, err := filepath.Glob(testenv.Path(folder + "/*.go"))
		must(t, err)
		for _, name := range names {
			if text, err := os.ReadFile(name); !strings.HasSuffix(name, "_test.go") {
				must(t, err)
				source += string(text)
			}
		}
	}
	if source == "" {
		t.Skip("the library's source is not here")
	}
	return source
}

func TestEveryParameterIsOneThatTheLibraryReads(t *testing.T) {
	source := librarySource(t)
	isRead := func(name string) bool {
		family, rest, _ := strings.Cut(name, ".")
		switch {
		case strings.Contains(source, `"`+name+`"`):
			return true
		case family == "median":
			return strings.Contains(source, `p.setting("`+rest+`"`)
		}
		return strings.Contains(source, `Int(name+".`+rest+`"`) && regexp.MustCompile(`newReading.*"`+family+`"`).MatchString(source)
	}
	for _, op := range Operations {
		for _, p := range slices.Concat(op.GPU, op.CPU) {
			if !isRead(p.Name) || isRead(p.Name+"x") {
				t.Errorf("nothing reads %s", p.Name)
			}
		}
	}
	if strings.Contains(source, "schedule.From(") {
		t.Error("the library calls schedule.From, which leaves out the stored winners: call schedule.For")
	}
}

func TestTheTableIsWellFormed(t *testing.T) {
	owners := map[string]string{}
	for _, op := range Operations {
		if op.Weight < 1 || len(op.GPU) == 0 || len(op.CPU) == 0 || len(op.Kernels) == 0 {
			t.Errorf("%s is incomplete", op.Name)
		}
		for _, pattern := range append([]string{dialectFile}, op.Kernels...) {
			if names, err := fs.Glob(kerneltext.Files, pattern); len(names) == 0 {
				t.Errorf("%s matches no kernel: %v", pattern, err)
			}
		}
		for _, kind := range []Kind{GPU, CPU} {
			for _, p := range op.Parameters(kind) {
				key := string(kind) + " " + p.Name
				if owners[key] != "" || len(p.Values) == 0 || slices.Min(p.Values) < 0 {
					t.Errorf("%s has the values %v, and the owners %s and %q", key, p.Values, op.Name, owners[key])
				}
				owners[key] = op.Name
			}
		}
	}
}
