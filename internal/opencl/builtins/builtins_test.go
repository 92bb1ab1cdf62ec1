package builtins_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/opencl/builtins"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

var (
	declaration = regexp.MustCompile(`(?m)^(.*?)\b(\w+)\(([^()]*)\);`)
	decoration  = regexp.MustCompile(`__attribute__\(\(\w+\)\)|__ovld|__cnfn|__conv|\b(p|val|cmp|flags)\b|__| `)
	// Halves are left out, and pointers without an address space are OpenCL C++'s.
	leftOut = regexp.MustCompile(`half|\(volatile(u?int|float)\*`)
)

// overloads returns the signatures of each function that a header declares.
func overloads(header string) map[string]map[string]bool {
	found := map[string]map[string]bool{}
	for _, match := range declaration.FindAllStringSubmatch(header, -1) {
		if found[match[2]] == nil {
			found[match[2]] = map[string]bool{}
		}
		if signature := decoration.ReplaceAllString(match[0], ""); !leftOut.MatchString(signature) {
			found[match[2]][signature] = true
		}
	}
	return found
}

func standardHeader(t *testing.T) string {
	header, err := os.ReadFile("/usr/share/pocl/include/opencl-c.h")
	if err != nil {
		t.Skip("PoCL's copy of the standard header is not in its usual place")
	}
	return string(header)
}

func TestOverloadsAreTheStandardOnes(t *testing.T) {
	header := standardHeader(t)
	standard, ours := overloads(header), overloads(builtins.Declarations(header))
	if len(ours) < 20 {
		t.Fatalf("only %d functions are declared", len(ours))
	}
	for name, signatures := range ours {
		if !maps.Equal(signatures, standard[name]) {
			t.Errorf("%s has the overloads\n%v\nand should have\n%v", name, signatures, standard[name])
		}
	}
}

// A function that is missing would only show as a slow build.
func TestImageKernelsCallNothingElse(t *testing.T) {
	standard, call := overloads(standardHeader(t)), regexp.MustCompile(`//.*|(\w+)\(`)
	for _, folder := range []string{"../../base/border", "../../chain/fuse", "../../compute/kerneltext", "../../chain/pass", "../../chain/target", "../../../imageops"} {
		files, _ := filepath.Glob(folder + "/*.cl")
		if len(files) == 0 {
			t.Errorf("%s has no kernels", folder)
		}
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			declared := overloads(builtins.Declarations(string(source)))
			for _, match := range call.FindAllStringSubmatch(string(source), -1) {
				forOtherCompilers := match[1] == "vload16" || match[1] == "vstore16"
				if name := match[1]; standard[name] != nil && declared[name] == nil && !forOtherCompilers {
					t.Errorf("%s calls %s", file, name)
				}
			}
		}
	}
}

func TestProgramsWorkWithAndWithoutTheHeader(t *testing.T) {
	// The header defines its guard as nothing, and the flag that skips it as 1.
	const source = `kernel void f(global float *out) {
		out[0] = CALL;
	#if _OPENCL_H_ + 0 == 0
		out[1] = 1;
	#endif
	}`
	ctx, dev := t.Context(), cltest.Device(t)
	for call, needsHeader := range map[string]bool{"fmax(out[0], 5)": false, "cbrt(out[0] + 122)": true} {
		program, err := dev.Build(ctx, source, cl.WithDefine("CALL", call), cl.WithFlags(builtins.Flag))
		if err != nil {
			t.Fatal(err)
		}
		got := []float32{3, 0}
		out, err := cl.Upload(ctx, dev.Queue(), got)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := program.Launch(dev.Queue(), "f", cl.Range1D(1), out); err != nil {
			t.Fatal(err)
		}
		if err := out.Download(ctx, dev.Queue(), got); err != nil || got[0] < 4.999 || got[0] > 5.001 {
			t.Errorf("%s gave %v, %v", call, got[0], err)
		}
		if strings.HasPrefix(dev.Info().Platform, "Portable") && needsHeader != (got[1] == 1) {
			t.Errorf("%s: the header was read: %v", call, got[1] == 1)
		}
		_ = out.Close()
	}
}
