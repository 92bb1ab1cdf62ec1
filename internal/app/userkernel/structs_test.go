package userkernel

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
)

func structOf(size int, members ...layout.Member) element {
	return elementOf(&layout.Type{Size: size, Members: members})
}

func member(name string, offset int, s dtype.Type, lanes int) layout.Member {
	return layout.Member{Name: name, Offset: offset, Type: layout.Vector(s, lanes)}
}

var madeUpTypes = map[string]element{
	"mixed":  structOf(16, member("id", 0, dtype.Uint64, 1), member("w", 8, dtype.Float32, 1)),
	"body":   structOf(32, member("at", 0, dtype.Float32, 3), member("mass", 16, dtype.Float32, 1)),
	"either": elementOf(&layout.Type{Size: 4, Opaque: "a union"}),
}

func textFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// The files are read as structs, and printed again.
func TestStructArguments(t *testing.T) {
	bound := func(param, text string) array {
		c, _, err := bind(t, Job{Global: Sides{2}, Args: []Setting{{"x", text}}}, param)
		if err != nil {
			t.Fatal(err)
		}
		return c.buffers[0].array
	}
	records := save(t, "a.npy", bound("__global mixed* x", "1,2.5,3,4"))
	for _, c := range []struct{ param, text, want, warning string }{
		{"mixed*", "18446744073709551615,0.5", "18446744073709551615,0.5\n", ""},
		{"mixed*", textFile(t, "9007199254740993,0.1\n3,4\n"), "9007199254740993,0.1\n3,4\n", ""},
		{"mixed*", textFile(t, "W,ID\n2.5,1\n"), "1,2.5\n", ""},
		{"mixed*", textFile(t, "# w,spare,id\n2.5,9,1\n"), "1,2.5\n", "only the 2"},
		{"mixed*", textFile(t, "key,weight\n1,2\n"), "1,2\n", "taken in order"},
		{"mixed*", records, "1,2.5\n3,4\n", ""},
		{"mixed*", save(t, "a.npy", numbers(t, dtype.Float64, "1,0.1", 1, 2)), "1,0.1\n", "rounded"},
		{"mixed*", "range:2", "0,1\n2,3\n", ""},
		{"mixed*", "uint:1,2,3,4", "1\n2\n3\n4\n", ""},
		{"body*", "1,2,3,4,5,6,7,8", "1,2,3,4\n5,6,7,8\n", "2 structs"},
		{"body*", textFile(t, "1,2,3,0,4,0,0,0\n5,6,7,0,8,0,0,0\n"), "1,2,3,0,4,0,0,0\n5,6,7,0,8,0,0,0\n", ""},
		{"void*", "float:1.5", "1.5\n", ""},
		{"void*", "zeros:2", "0\n0\n", "2 bytes"},
		{"either*", save(t, "a.npy", numbers(t, dtype.Float32, "1.5")), "1.5\n", "as the bytes of 1 float"},
		{"float2*", records, "1,2.5\n3,4\n", ""},
	} {
		call, warnings, err := bind(t, Job{Global: Sides{2}, Args: []Setting{{"x", c.text}}}, "__global "+c.param+" x")
		if err != nil {
			t.Errorf("%s=%s: %v", c.param, c.text, err)
			continue
		}
		var got bytes.Buffer
		if err := textEncoder(",")(t.Context(), &got, call.buffers[0].result(call.arguments[0].Data), nil); err != nil || got.String() != c.want {
			t.Errorf("%s=%s: got %q, want %q: %v", c.param, c.text, &got, c.want, err)
		}
		if got := strings.Join(warnings, "\n"); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("%s=%s: the warnings are %q, want %q", c.param, c.text, got, c.warning)
		}
	}

	for _, c := range []struct{ param, text, want string }{
		{"__global mixed* x", "1,2,3", "a struct is 2 numbers (id, w), and there are 3 in all"},
		{"__global mixed* x", textFile(t, "1,2,3,4\n5,6,7,8\n"), "a row has 4"},
		{"__global mixed* x", "1,2,2.5,3", "element [1].id is 2.5, which does not fit ulong"},
		{"__global mixed* x", textFile(t, "w,key\n1,2\n"), "column 1 is named w"},
		{"__global mixed* x", "uchar:1,2,3", "whole elements of 16 bytes"},
		{"__global void* x", "1,2", "--arg x=float:1,2"},
		{"__global either* x", "random:4", "a union has no one type"},
		{"__global either* x", records, "its records have 16 bytes"},
		{"__global float* x", records, "its records are 2 numbers"},
		{"__global float* x", "int:1,2", "its numbers are float"},
		{"mixed x", "1,2,3,4", "2 numbers (id, w) with commas between"},
		{"either x", "1", "float:1"},
		{"image image2d_t x", "null", "no null image"},
		{"image image2d_t x", "uint:zeros:2x2", "not for samples of uint"},
		{"image image3d_t x", "zeros:2x2", "depth × height × width"},
		{"image image1d_t x", "zeros:2", "only image2d_t and image3d_t"},
	} {
		_, _, err := bind(t, Job{Global: Sides{2}, Args: []Setting{{"x", c.text}}}, c.param)
		if !errors.As(err, new(*CallError)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s=%s: got %v, want a wrong call that says %q", c.param, c.text, err, c.want)
		}
	}

	// A large id must not loosen the small member beside it, nor a float's tolerance the id.
	want := bound("__global mixed* x", "1000000000,1")
	for got, wrong := range map[string]string{"1000000000,1.000001": "", "1000000000,1.01": "x[0].w is 1.01, not 1", "1000000001,1": "x[0].id"} {
		err := compare("x", bound("__global mixed* x", got), want, usualTolerance(want.scalar))
		if (err == nil) != (wrong == "") || err != nil && !strings.Contains(err.Error(), wrong) {
			t.Errorf("%s: got %v, want %q", got, err, wrong)
		}
	}
}

func TestMacrosFollowTheGroup(t *testing.T) {
	side, sides := recipe{Defines: []Setting{{"T", "(@group+2)"}}}, recipe{Flags: "-DW=@group.x -DH=@group.y -DN=@group.items"}
	if got, err := side.forGroup(Sides{8, 8}); err != nil || got.Defines[0].Value != "(8+2)" {
		t.Errorf("got %v: %v", got, err)
	}
	if got, err := sides.forGroup(Sides{8, 2}); err != nil || got.Flags != "-DW=8 -DH=2 -DN=16" {
		t.Errorf("got %v: %v", got, err)
	}
	if _, err := side.forGroup(Sides{8, 2}); err == nil {
		t.Error("8x2 has a side")
	}
	if got := (groupLimits{1024, [3]int{1024, 1024, 64}}).usual(Sides{64, 24}, side); got.String() != "8x8" {
		t.Errorf("the usual square is %v", got)
	}
}
