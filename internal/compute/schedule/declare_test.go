package schedule

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/compute/kerneltext"
)

func TestValuesKeepToTheirDeclaration(t *testing.T) {
	rows := &Setting{Name: "rows", Default: 16, Min: 4, Max: 64, PowerOfTwo: true}
	for settings, want := range map[Settings]int{"": 16, "rows=8": 8, "rows=31": 16, "rows=0": 4, "rows=999": 64, "cols=8": 16} {
		if got := settings.Get(rows); got != want {
			t.Errorf("%q gives %d, want %d", settings, got, want)
		}
	}
	if got := Settings("").GetOr(rows, 1000); got != 64 {
		t.Errorf("a default that varies is %d, and past the limit", got)
	}
}

// library_test.go links the packages that declare settings.
func TestDeclarationsAreWellFormed(t *testing.T) {
	for i, op := range Tunable() {
		if op.Turn != i+1 || op.Weight < 1 || op.Parameters(GPU) == nil || op.Parameters(CPU) == nil || op.Kernels == nil {
			t.Errorf("%s is incomplete, or its turn is not %d", op.Name, i+1)
		}
		for _, pattern := range append([]string{dialectFile}, op.Kernels...) {
			if names, err := fs.Glob(kerneltext.Files, pattern); len(names) == 0 {
				t.Errorf("%s matches no kernel: %v", pattern, err)
			}
		}
	}
	seen := map[string]bool{}
	for _, op := range All() {
		for _, s := range op.Settings {
			if seen[s.Name] || s.Help == "" || s.Varies != "" && s.Default != 0 {
				t.Errorf("%s is declared twice, has no help, or has two defaults", s.Name)
			}
			seen[s.Name] = true
			values := slices.Concat(s.GPU, s.CPU)
			if s.Varies == "" {
				values = append(values, s.Default)
			}
			for _, value := range values {
				if got := Settings("").GetOr(s, value); got != value {
					t.Errorf("%s cannot be %d: that gives %d", s.Name, value, got)
				}
			}
		}
	}
	if !seen["fused.items"] || !seen["sort.rows"] || !seen["terrain.rows"] {
		t.Errorf("the declarations of a package are missing from %v", seen)
	}
}
