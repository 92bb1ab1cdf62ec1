package userkernel

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
)

// bind matches a job with a kernel that has parameters such as "__global float* a", without a driver.
func bind(t *testing.T, job Job, params ...string) (c *call, warnings []string, err error) {
	t.Helper()
	b := built{
		Device:  cl.Info{Name: "the device", MaxGroupSize: 1024, MaxGroupShape: [3]int{1024, 1024, 64}, LocalMemory: 48 << 10},
		Kernels: []string{"k"},
	}
	kernel, elements := cl.KernelInfo{Name: "k", MaxGroupSize: 256}, []element{}
	for _, param := range params {
		words := strings.Fields(param)
		if len(words) == 2 {
			words = append([]string{string(cl.PrivateSpace)}, words...)
		}
		p := cl.Param{Space: cl.Space(words[0]), Type: words[1], Name: words[2]}
		kernel.Params, elements = append(kernel.Params, p), append(elements, elementNamed(p.Type))
	}
	if err := b.add(kernel, elements); err != nil {
		t.Fatal(err)
	}
	job.Steps, job.Warn = max(job.Steps, 1), func(message string) { warnings = append(warnings, message) }
	c, err = newCall(t.Context(), &job, b)
	return c, warnings, err
}

// elementNamed stands in for the compiler.
func elementNamed(name string) element {
	if t := inspect.Builtin(name); t != nil {
		return elementOf(t)
	}
	if e, known := madeUpTypes[strings.TrimSuffix(name, "*")]; known {
		return e
	}
	return element{Image: inspect.ImageUse{Type: name}}
}

func numbers(t *testing.T, s dtype.Type, list string, shape ...int) array {
	t.Helper()
	a, isList, err := parseList(list, s)
	if !isList || err != nil {
		t.Fatalf("%q as %s: %v", list, s, err)
	}
	if shape != nil {
		a.shape = shape
	}
	return a
}

// save writes an array as an output would be, and returns the path.
func save(t *testing.T, name string, a array) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	var content bytes.Buffer
	encode, err := encoderFor(path, a)
	if err == nil {
		err = errors.Join(encode(t.Context(), &content, a, func(string) {}), os.WriteFile(path, content.Bytes(), 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestArguments(t *testing.T) {
	grey := save(t, "grey.png", numbers(t, dtype.Uint8, "0,51,255,102", 2, 2))
	rgb := save(t, "rgb.png", numbers(t, dtype.Uint8, "1,2,3,4,5,6", 1, 2, 3))
	signed := save(t, "signed.tif", numbers(t, dtype.Int16, "-510,900", 1, 2))
	for _, c := range []struct{ param, text, want, warning string }{
		{"char x", "-128", "-128", ""},
		{"uint x", "0xffu", "255", ""},
		{"int x", "010", "10", ""},
		{"float x", "-inf", "-inf", ""},
		{"float4 x", "2", "2,2,2,2", ""},
		{"int3 x", "1,2,3", "1,2,3,0", ""},
		{"__global short2* x", "range:2", "0,1,2,3", ""},
		{"__constant int3* x", "1,2,3", "1,2,3,255", ""},
		{"__global float* x", grey, "0,0.2,1,0.4", ""},
		{"__global float* x", signed, "-510,900", ""},
		{"image image2d_t x", signed, "-510,-510,-510,1,900,900,900,1", ""},
		{"__global int* x", grey, "0,51,255,102", ""},
		{"__global uchar4* x", grey, "0,0,0,255,51,51,51,255,255,255,255,255,102,102,102,255", ""},
		{"__global uchar4* x", rgb, "1,2,3,255,4,5,6,255", ""},
		{"__global float* x", save(t, "a.npy", numbers(t, dtype.Int64, "1,-2")), "1,-2", ""},
		{"__global float* x", save(t, "a.npy", numbers(t, dtype.Float64, "0.1,2")), "0.1,2", "holds double, and is rounded to float"},
		{"__global double* x", save(t, "a.npy", numbers(t, dtype.Int64, "9007199254740993,0")), "9007199254740992,0", "rounded"},
		{"__global float* x", save(t, "a.csv", numbers(t, dtype.Float64, "0.1,2")), "0.1,2", ""},
	} {
		call, warnings, err := bind(t, Job{Global: Sides{4}, Args: []Setting{{"x", c.text}}}, c.param)
		if err != nil {
			t.Errorf("%s=%s: %v", c.param, c.text, err)
			continue
		}
		if got := call.arguments[0]; !bytes.Equal(got.Data, numbers(t, got.Scalar, c.want).data) {
			t.Errorf("%s=%s: got the bytes %v, want the numbers %s", c.param, c.text, got.Data, c.want)
		}
		if got := strings.Join(warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("%s=%s: the warnings are %q, want %q", c.param, c.text, got, c.warning)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	x := func(text string) Job { return Job{Global: Sides{12}, Args: []Setting{{"x", text}}} }
	for _, c := range []struct {
		job    Job
		params string
		want   string
	}{
		{x("128"), "char x", "128 does not fit char"},
		{x("-1"), "ulong x", "-1 does not fit ulong"},
		{x("2.5"), "int x", "2.5 does not fit int"},
		{x("1e39"), "float x", "does not fit float"},
		{x("a.npy"), "float x", "it takes a number\n  __kernel void k(float x)"},
		{x("1,2,3"), "int2 x", "2 numbers"},
		{x("2.5"), "__global float* x", "an array or image file"},
		{x("random:0"), "__global float* x", "whole numbers from 1"},
		{x("range:300"), "__global uchar* x", "256 does not fit uchar"},
		{x("1,2,3"), "__global float4* x", "whole elements of 4"},
		{x(save(t, "a.npy", numbers(t, dtype.Float32, "1,2.5"))), "__global int* x", "element [1] is 2.5, which does not fit int"},
		{x("random:4"), "__local float* x", "a count of elements"},
		{x("20000"), "__local float* x", "80000 bytes"},
		{x("wrap"), "sampler_t x", "normalized"},
		{x("zeros:4"), "image image2d_t x", "height × width"},
		{x("1"), "int x; float y", "--arg y=… is missing: a number"},
		{Job{Args: []Setting{{"widht", "1"}}}, "int width", `did you mean "width"?`},
		{Job{Args: []Setting{{"x", "1"}, {"x", "2"}}}, "int x", "twice"},
		{Job{Args: []Setting{{"x", "@step"}}, Steps: 257}, "uchar x", "0 to 256"},
		{Job{Args: []Setting{{"x", "zeros:4"}}}, "__global int* x", "--global is missing"},
		{Job{Outputs: []Setting{{"x", "-"}}}, "int x", "x is not one"},
		{Job{Global: Sides{4}, Outputs: []Setting{{"x", "x.png"}}}, "__global int* x", "--global WxH"},
		{Job{Global: Sides{4}, Outputs: []Setting{{"x", "x.doc"}}}, "__global int* x", "does not end in .npy"},
		{Job{Global: Sides{12}, Group: Sides{5}, Args: []Setting{{"x", "1"}}}, "int x", "the sizes that do are 1, 2, 3, 4, 6, 12"},
		{Job{Global: Sides{12}, Group: Sides{2, 2}, Args: []Setting{{"x", "1"}}}, "int x", "does not divide"},
		{Job{Global: Sides{2048}, Group: Sides{2048}, Args: []Setting{{"x", "1"}}}, "int x", "more than the 1024"},
		{Job{Global: Sides{2}, Swaps: [][]string{{"x", "y"}}, Args: []Setting{{"x", "1,2"}}}, "__global int* x; __global float* y", "one type"},
		{Job{Global: Sides{2}, Swaps: [][]string{{"x", "y"}}, Args: []Setting{{"x", "1,2"}, {"y", "1,2,3"}}}, "__global int* x; __global int* y", "one size"},
		{Job{Global: Sides{2}, Swaps: [][]string{{"x", "x"}}}, "__global int* x", "twice"},
	} {
		_, _, err := bind(t, c.job, strings.Split(c.params, ";")...)
		if !errors.As(err, new(*CallError)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %v: got %v, want a wrong call that says %q", c.params, c.job.Args, err, c.want)
		}
	}
}

func TestAnOutputHasTheGlobalShape(t *testing.T) {
	c, _, err := bind(t, Job{Global: Sides{5, 3}, Outputs: []Setting{{"x", "-"}}}, "__global float3* x")
	if err != nil {
		t.Fatal(err)
	}
	if got := c.buffers[0].result(c.arguments[0].Data); got.String() != "3 × 5 × 3 float" || got.len() != 45 || len(c.arguments[0].Data) != 15*16 {
		t.Errorf("got %v with %d numbers, from %d bytes", got, got.len(), len(c.arguments[0].Data))
	}
}

func TestRandomDependsOnNameAndSeed(t *testing.T) {
	draw := func(name string, seed uint64) []byte {
		a, err := generate("random", "5000", elementNamed("half"), Sides{1}, name, seed)
		if err != nil {
			t.Fatal(err)
		}
		for i := range a.len() {
			if v := a.at(i).float; v < 0 || v >= 1 {
				t.Fatalf("element %d is %v", i, v)
			}
		}
		return a.data
	}
	if first := draw("a", 0); !bytes.Equal(first, draw("a", 0)) || bytes.Equal(first, draw("b", 0)) || bytes.Equal(first, draw("a", 1)) {
		t.Error("want the same numbers for the same name and seed alone")
	}
}

func TestEveryTypeSurvivesItsFiles(t *testing.T) {
	for s, extremes := range map[dtype.Type]string{
		dtype.Int8: "-128,127", dtype.Uint8: "0,255", dtype.Int16: "-32768,32767", dtype.Uint16: "0,65535",
		dtype.Int32: "-2147483648,2147483647", dtype.Uint32: "0,4294967295",
		dtype.Int64: "-9223372036854775808,9223372036854775807", dtype.Uint64: "9223372036854775807,18446744073709551615",
		dtype.Half: "-65504,0.1", dtype.Float32: "1e-40,3.4e38", dtype.Float64: "5e-324,0.1",
	} {
		for _, name := range []string{"a.npy", "a.csv"} {
			want := numbers(t, s, extremes)
			if s == dtype.Uint64 && name == "a.csv" {
				want = numbers(t, s, "1,9223372036854775807") // text is read as far as long goes
			}
			c, _, err := bind(t, Job{Global: Sides{2}, Args: []Setting{{"x", save(t, name, want)}}}, "__global "+s.OpenCL()+"* x")
			if err != nil || !bytes.Equal(c.arguments[0].Data, want.data) || !slices.Equal(c.buffers[0].shape, want.shape) {
				t.Errorf("%s through %s changed, or: %v", s, name, err)
			}
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		scalar            dtype.Type
		got, want, within string
		wrong             string
	}{
		{dtype.Float32, "1.000001,nan,inf", "1,nan,inf", "", ""},
		{dtype.Float32, "1,1.0001", "1,1", "", "b[1] is 1.0001, not 1; 1 of 2"},
		{dtype.Float32, "1e-7,1", "0,1", "", ""},
		{dtype.Float32, "2e-20,1e-20", "1e-20,1e-20", "", "b[0]"},
		{dtype.Float32, "nan,1,1", "1,nan,inf", "1e30", "3 of 3"},
		{dtype.Float32, "101,1", "100,1", "2%", ""},
		{dtype.Int64, "9007199254740993", "9007199254740992", "", "b[0] is 9007199254740993"},
		{dtype.Int32, "-1,5", "1,4", "1", "b[0] is -1, not 1; 1 of 2"},
		{dtype.Int32, "1,2", "1,2,3", "", "b has 2 elements"},
	} {
		tolerance := usualTolerance(c.scalar)
		if given, err := ParseTolerance(c.within); err == nil {
			tolerance = *given
		}
		err := compare("b", numbers(t, c.scalar, c.got), numbers(t, c.scalar, c.want), tolerance)
		if (err == nil) != (c.wrong == "") || err != nil && !strings.Contains(err.Error(), c.wrong) {
			t.Errorf("%s against %s: got %v, want %q", c.got, c.want, err, c.wrong)
		}
	}
}

func TestSweepSizes(t *testing.T) {
	limits := groupLimits{1024, [3]int{1024, 1024, 64}}
	for _, global := range []Sides{{1}, {1009}, {720720}, {1920, 1080}, {128, 128, 128}, {math.MaxInt32}} {
		all := limits.dividing(global)
		groups := sample(all, sweepSizes)
		if len(groups) != min(len(all), sweepSizes) || groups[0].items() != 1 || len(slices.CompactFunc(slices.Clone(groups), slices.Equal)) != len(groups) {
			t.Errorf("%v: tries %v of %d", global, groups, len(all))
		}
		for _, group := range groups {
			if !group.divides(global) || group.items() > limits.items || group.padded(3)[2] > 64 {
				t.Errorf("%v: tries %v", global, group)
			}
		}
	}
	if got := limits.usual(Sides{640, 480}, recipe{}); got.String() != "16x16" {
		t.Errorf("the usual group is %v", got)
	}
}

func TestSweepVerdicts(t *testing.T) {
	trials := []Trial{{Group: Sides{1}, Time: 9, Verdict: Correct}, {Group: Sides{2}, Time: 1, Verdict: Differs}, {Group: Sides{4}, Verdict: Refused}}
	c, _, err := bind(t, Job{})
	if err != nil {
		t.Fatal(err)
	}
	if best, _ := Fastest(trials); best.Items() != 1 || c.judgeSweep(trials) != nil {
		t.Errorf("the fastest is %v, and the verdict %v", best, c.judgeSweep(trials))
	}
	if err := c.judgeSweep(append(trials, Trial{Group: Sides{8}, Verdict: Crashed})); err == nil || !strings.Contains(err.Error(), "--group 8 --check") {
		t.Errorf("a crash gives %v", err)
	}
}
