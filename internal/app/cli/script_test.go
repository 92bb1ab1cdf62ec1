package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"clkit": func() { os.Exit(Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
	})
}

// TestScripts runs the scripts in testdata. In them $DEVICE is the name of the
// device that the other packages' tests use, and sample.png the sample picture.
func TestScripts(t *testing.T) {
	info := cltest.Device(t).Info()
	sample, err := os.ReadFile(testenv.Path("testdata/sample.png"))
	if err != nil {
		t.Fatal(err)
	}
	cache := t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// Scripts start from an empty environment, and drivers need theirs.
			forDrivers := regexp.MustCompile(`^(CLKIT_(DEVICE|OPENCL|LIMITS)|OCL_|POCL_|RUSTICL_|CUDA_|NVIDIA_|LD_|XDG_CACHE_HOME=|HOME=)`)
			for _, variable := range os.Environ() {
				if name, value, _ := strings.Cut(variable, "="); forDrivers.MatchString(variable) {
					env.Setenv(name, value)
				}
			}
			env.Setenv("CLKIT_CACHE_DIR", cache)
			env.Setenv("DEVICE", info.Name)
			return os.WriteFile(filepath.Join(env.WorkDir, "sample.png"), sample, 0o666)
		},
		// [group:N] holds if the device allows work-groups of N, [images] and [float64] if it has those,
		// [exists:PATH] if the machine has that file, [webp] if it has libwebp, and [oclgrind-off] if the tests are
		// asked to leave out Oclgrind.
		Condition: func(condition string) (bool, error) {
			if path, ok := strings.CutPrefix(condition, "exists:"); ok {
				_, err := os.Stat(path)
				return err == nil, nil
			}
			switch condition {
			case "images":
				return info.Images, nil
			case "webp":
				return imageio.WebP.CanWrite(), nil
			case "float64":
				return info.Float64, nil
			case "oclgrind-off":
				return os.Getenv("CLKIT_TEST_OCLGRIND") == "off", nil
			}
			items, err := strconv.Atoi(strings.TrimPrefix(condition, "group:"))
			return items <= info.MaxGroupSize, err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "flat": flat, "image": checkImage, "near": near, "json": checkJSON, "cut": cut,
		},
	})
}

// status N COMMAND... runs a command that must exit with N and show no stack trace.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
	if regexp.MustCompile(`goroutine \d|internal error`).MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("the command panicked")
	}
}

// flat FILE VALUE saves a 9 × 7 grey image of one float value, or at 16 bits of one level.
func flat(ts *testscript.TestScript, _ bool, args []string) {
	value, err := strconv.ParseFloat(args[1], 32)
	ts.Check(err)
	var img *imageops.Image
	if strings.Contains(args[1], ".") {
		img, err = flatImage(float32(value))
	} else {
		img, err = flatImage(uint16(value))
	}
	ts.Check(err)
	ts.Check(imageio.Save(context.Background(), ts.MkAbs(args[0]), img))
}

func flatImage[T imageops.Sample](value T) (*imageops.Image, error) {
	samples := make([]T, 9*7)
	for i := range samples {
		samples[i] = value
	}
	return imageops.FromSamples(samples, 9, 7, 1)
}

// image FILE DESCRIPTION checks the start of, say, "PNG 9×7 grey 8-bit, first 128".
func checkImage(ts *testscript.TestScript, _ bool, args []string) {
	r, err := imageio.NewReader(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	img, err := r.Decode(context.Background())
	ts.Check(err)
	first := fmt.Sprint(img.Pix[0])
	if samples, err := imageops.Samples[uint16](img); err == nil {
		first = fmt.Sprint(samples[0])
	} else if samples, err := imageops.Samples[float32](img); err == nil {
		first = fmt.Sprintf("%.4f", samples[0])
	}
	if got := fmt.Sprintf("%v %v, first %s.", r.Format(), img.Shape, first); !strings.HasPrefix(got, args[1]) {
		ts.Fatalf("%s is %q, want %q", args[0], got, args[1])
	}
}

// near A B checks that two 8-bit PNG files are within one level, as Go's own decoder reads them.
func near(ts *testscript.TestScript, negated bool, args []string) {
	var pix [2][]byte
	for i := range pix {
		decoded, err := png.Decode(strings.NewReader(ts.ReadFile(args[i])))
		ts.Check(err)
		img, err := imageops.FromImage(decoded)
		ts.Check(err)
		pix[i] = img.Pix
	}
	isNear := len(pix[0]) == len(pix[1])
	for i := 0; isNear && i < len(pix[0]); i++ {
		isNear = math.Abs(float64(pix[0][i])-float64(pix[1][i])) <= 1
	}
	if isNear == negated {
		ts.Fatalf("%s within one level of %s: %v", args[0], args[1], isNear)
	}
}

// json FILE PATH PATTERN checks that FILE is one JSON value, in which the value at a.0.b matches.
func checkJSON(ts *testscript.TestScript, _ bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &value))
	for key := range strings.SplitSeq(args[1], ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			ts.Check(err)
			value = parent[i]
		default:
			value = nil
		}
	}
	if value == nil || !regexp.MustCompile(args[2]).MatchString(fmt.Sprint(value)) {
		ts.Fatalf("%s is %v, want a match for %s", args[1], value, args[2])
	}
}

// cut FROM TO N copies the first N bytes of a file.
func cut(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[2])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(ts.ReadFile(args[0])[:n]), 0o666))
}
