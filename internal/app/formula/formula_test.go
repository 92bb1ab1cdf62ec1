package formula

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/format/npy"
	"github.com/clkit-go/clkit/internal/format/table"
)

func inputs(t testing.TB) (all []Input, names []string) {
	for name, a := range map[string]arrayfile.Array{
		"b":    {Shape: []int{2}, Values: []bool{true, false}},
		"u":    {Shape: []int{2}, Values: []uint8{200, 100}},
		"m":    {Shape: []int{2, 3}, Values: []int16{3, -1, 2, 0, 5, -4}},
		"f":    {Shape: []int{2}, Values: []float32{1, 4}},
		"d":    {Shape: []int{2}, Values: []float64{3, 9}},
		"z":    {Shape: []int{2}, Values: []complex64{3 + 4i, -2i}},
		"late": {Shape: []int{2}, Values: []int64{1<<40 + 1, 1<<40 + 3}},
		"huge": {Shape: []int{3}, Values: []int64{math.MaxInt64, 1, -2}},
		"none": {Shape: []int{0, 2}, Values: []int32{}},
	} {
		var file bytes.Buffer
		if err := npy.Write(&file, a.Shape, a.Values); err != nil {
			t.Fatal(err)
		}
		in, err := Read(t.Context(), name, work.StandardStream, &file, table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		all, names = append(all, in), append(names, name)
	}
	return all, names
}

func evaluate(ctx context.Context, text string, all []Input, names []string) (string, error) {
	f, err := Parse(text, names)
	if err != nil {
		return "", err
	}
	result, err := f.On(ctx, work.Device{}, all)
	if err != nil {
		return "", err
	}
	a, err := result.Compute(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(a.Type(), a.Shape, a.Values), nil
}

var results = map[string]string{
	"u + u":                  "int64 [2] [400 200]",
	"-u % 7":                 "int64 [2] [3 5]",
	"b + b":                  "int64 [2] [2 0]",
	"u / 8":                  "float32 [2] [25 12.5]",
	"u * 0.5 + f":            "float32 [2] [101 54]",
	"f / d":                  "float64 [2] [0.3333333333333333 0.4444444444444444]",
	"d * (1/3)":              "float64 [2] [1 3]",
	"f * 1e300":              "float64 [2] [1e+300 4e+300]",
	"1/4 + 0x10":             "float32 [] [16.25]",
	"2--3":                   "int64 [] [5]",
	"sqrt(f) + log(exp(0))":  "float32 [2] [1 2]",
	"sin(pi/2)*cos(0*d)":     "float64 [2] [1 1]",
	"tanh(f*inf)":            "float32 [2] [1 1]",
	"floor(u / -3)":          "float32 [2] [-67 -34]",
	"abs(m)":                 "int64 [2 3] [3 1 2 0 5 4]",
	"pow(u, 3) - pow(u, 2)":  "int64 [2] [7960000 990000]",
	"pow(2, abs(m))":         "int64 [2 3] [8 2 4 1 32 16]",
	"pow(u, -1)":             "float32 [2] [0.005 0.01]",
	"minimum(f, 2)":          "float32 [2] [1 2]",
	"maximum(f, nan)":        "float32 [2] [NaN NaN]",
	"where(m<-1, 9, m)":      "int64 [2 3] [3 -1 2 0 5 9]",
	"where(b, 0.1, d)":       "float64 [2] [0.1 9]",
	"!b || f != 1 && 1 > 2":  "bool [2] [false true]",
	"(f >= 4) == (d <= 3)":   "bool [2] [false false]",
	"late > 1099511627777.5": "bool [2] [false true]",
	"sum(b)":                 "int64 [] [1]",
	"sum(m, -1)":             "int64 [2] [4 1]",
	"sum(huge)":              "int64 [] [9223372036854775806]",
	"sum(none, 0)":           "int64 [2] [0 0]",
	"mean(m, 0)":             "float32 [3] [1.5 2 -1]",
	"std(late)":              "float32 [] [1]",
	"std(d)":                 "float64 [] [3]",
	"min(m) * max(m, 1)":     "int64 [2] [-12 -20]",
	"argmin(m)":              "int64 [] [5]",
	"argmax(m, 0)":           "int64 [3] [0 1 0]",
	"cumsum(m)":              "int64 [6] [3 2 4 4 9 5]",
	"cumsum(m, 0)":           "int64 [2 3] [3 -1 2 3 4 -2]",
	"sort(m)":                "int64 [2 3] [-1 2 3 -4 0 5]",
	"sort(m, 0)":             "int64 [2 3] [0 -1 -4 3 5 2]",
	"topk(m, 1+1)":           "int64 [2 2] [3 2 5 0]",
	"matmul(u, m)":           "int64 [3] [600 300 0]",
	"matmul(f, d)":           "float64 [] [39]",
	"transpose(m)":           "int64 [3 2] [3 0 -1 5 2 -4]",
	"reshape(m, -1, 1, 2)":   "int64 [3 1 2] [3 -1 2 0 5 -4]",
	"fft(d)":                 "complex64 [2] [(12+0i) (-6+0i)]",
	"real(ifft(u))":          "float32 [2] [150 50]",
	"abs(z) + imag(z * 1i)":  "float32 [2] [8 2]",

	"real(fft2(reshape(d, 2, 1) + f))": "float32 [2 2] [34 -6 -12 0]",
}

func TestResults(t *testing.T) {
	all, names := inputs(t)
	for text, want := range results {
		if got, err := evaluate(t.Context(), text, all, names); got != want {
			t.Errorf("%s is %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	all, names := inputs(t)
	check := func(isWrongCall bool, cases map[string]string) {
		for text, want := range cases {
			got, err := evaluate(t.Context(), text, all, names)
			if err == nil || !strings.Contains(err.Error(), want) || errors.As(err, new(work.WrongCallError)) != isWrongCall {
				t.Errorf("%.40s is %s, %v; want an error with %q", text, got, err, want)
			}
		}
	}
	check(true, map[string]string{
		" ": "empty", "f ^ 2": "pow(a, b)", "^f": "pow(a, b)", "f ** 2": "pow(a, b)", "f // 2": "floor", "f /* 2 */": "floor",
		"f << 1": "no operator", "b & b": "&&", "0 < f < 1": "chains", "010": "octal", "'a'": "text", `"x); kill("`: "text",
		"9223372036854775808": "int64", "1e999": "float64", "g": "g=FILE", "sqr(f)": `"sqrt"`, "np.sum(f)": "not made of", "f[0]": "not made of",
		"sum(f": "ends too soon", "sum(f, axis=0)": "without its name", "f f": "cannot read", "sum()": "sum(x[, axis])", "sum(m, 0, 1)": "wrong number",
		"topk(f)": "wrong number", "reshape(f)": "wrong number", "sum(m, 0.0)": "whole number", "sum(m, u)": "whole number", "sum(m...)": "not made of",
		strings.Repeat("(", MaxBytes+1): "limit of 4096", "f" + strings.Repeat("+f", MaxOperations+1): "limit of 256",
	})
	const overflow = "does not fit int64"
	check(false, map[string]string{
		"huge + 1": overflow, "-huge - 2": overflow, "late * late": overflow, "pow(late, 2)": overflow, "pow(2, 63)": overflow,
		"-(-huge - 1)": overflow, "abs(-huge - 1)": overflow, "sum(abs(huge))": overflow, "cumsum(huge)": overflow,
		"matmul(late, late)": overflow, "(huge + 1) / 2 > 0": overflow, "pow(u, -u)": "power -200",
		"m + f": "(2, 3) and (2,)", "sum(m, 2)": "no axis 2", "std(m, 2)": "std: ", "min(none)": "empty", "topk(m, 4)": "4 elements",
		"reshape(m, 4)": "cannot become", "matmul(m, m)": "inner sides", "sort(z)": "no order", "z < 1": "complex64", "fft2(f)": "no axis",
	})
	if got, err := evaluate(t.Context(), "f"+strings.Repeat("+f", MaxOperations), all, names); got != "float32 [2] [257 1028]" {
		t.Errorf("the longest expression is %s, %v", got, err)
	}
}

func TestVerifyFindsADifference(t *testing.T) {
	nan, inf := float32(math.NaN()), float32(math.Inf(1))
	for _, pair := range [][2]any{
		{[]int64{1, 2}, []int64{1, 3}}, {[]float64{100, 1}, []float64{100, 1.02}}, {[]float32{inf, 1}, []float32{inf, nan}}, {[]complex64{1, 1i}, []complex64{1, 2i}},
	} {
		if err := compare(pair[0], pair[1]); err == nil || !strings.HasPrefix(err.Error(), "element 1 ") {
			t.Errorf("%v against %v: %v", pair[0], pair[1], err)
		}
	}
	if err := compare([]float32{nan, inf, 100, 1}, []float32{nan, inf, 100, 1.001}); err != nil {
		t.Error(err)
	}
}

func FuzzFormula(f *testing.F) {
	for text := range results {
		f.Add(text)
	}
	all, names := inputs(f)
	f.Fuzz(func(t *testing.T, text string) {
		formula, err := Parse(text, names)
		if err != nil {
			if !errors.As(err, new(work.WrongCallError)) {
				t.Errorf("%v is no wrong call", err)
			}
			return
		}
		if result, err := formula.On(t.Context(), work.Device{}, all); err == nil && result.array.Size() < 1000 {
			if a, err := result.Compute(t.Context()); err == nil && a.Len() != result.array.Size() {
				t.Errorf("the shape %v has %d elements", a.Shape, a.Len())
			}
		}
	})
}
