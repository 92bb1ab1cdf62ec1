package builtins_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// Clang accepts these, so no driver at hand would notice. Apple's header takes the
// reserved names for itself, and OpenCL C 1.2 has no variadic macros.
func TestKernelsUseNothingReserved(t *testing.T) {
	comment := regexp.MustCompile(`//.*`)
	reserved := regexp.MustCompile(`\b(quad\d*|bool\d+|complex|imaginary|long long|long double|(float|double)\d+x\d+|generic|pipe|uniform|__VA_ARGS__)\b`)
	checked := 0
	err := filepath.WalkDir(testenv.Path("."), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "build") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".cl" {
			return err
		}
		source, err := os.ReadFile(path)
		if word := reserved.Find(comment.ReplaceAll(source, nil)); word != nil {
			t.Errorf("%s uses %s", path, word)
		}
		checked++
		return err
	})
	if err != nil || checked == 0 {
		t.Errorf("%d kernels were checked: %v", checked, err)
	}
}
