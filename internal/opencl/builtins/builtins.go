// Package builtins declares the few OpenCL C functions that clkit's own kernels
// call. A compiler that would parse all the standard declarations for each
// program, which is about half its work on a small one, can be given these instead.
package builtins

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Flag is the build flag with which a program says that it calls no other
// built-in functions than these. If it does, it is built a second time, in full.
const Flag = "-DCLKIT_COMMON_BUILTINS"

var (
	integers = []string{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"}
	floats   = []string{"float", "double"}
	numbers  = slices.Concat(integers, floats)
	counters = []string{"int", "uint"}
	scalar   = []string{""}
	vectors  = []string{"2", "3", "4", "8", "16"}
	anyWidth = slices.Concat(scalar, vectors)
)

// family is functions with like overloads. Each has all of the standard's, but
// for those on halves, so that a call picks the one that it would have picked.
//
// In a form, F is the name, S a scalar type and T a vector of it, or S itself. I
// and U are the signed and unsigned integers of T's size.
type family struct {
	names         string
	types, widths []string
	forms         []string
}

var families = []family{
	{"get_global_id get_global_size get_group_id get_local_id get_local_size get_num_groups", []string{"uint"}, scalar, []string{"CONST size_t F(T)"}},
	{"barrier", []string{"cl_mem_fence_flags"}, scalar, []string{"CONVERGENT void F(T)"}},
	{"min max", numbers, anyWidth, []string{"CONST T F(T, T)", "CONST T F(T, S)"}},
	{"clamp", numbers, anyWidth, []string{"CONST T F(T, T, T)", "CONST T F(T, S, S)"}},
	{"select", numbers, anyWidth, []string{"CONST T F(T, T, I)", "CONST T F(T, T, U)"}},
	{"abs", integers, anyWidth, []string{"CONST U F(T)"}},
	{"popcount clz", integers, anyWidth, []string{"CONST T F(T)"}},
	{"mul_hi", integers, anyWidth, []string{"CONST T F(T, T)"}},
	{"sqrt exp2 log2 round rint fabs floor", floats, anyWidth, []string{"CONST T F(T)"}},
	{"exp log sin cos tanh ceil", floats, anyWidth, []string{"CONST T F(T)"}},
	{"pow fmod atan2 hypot", floats, anyWidth, []string{"CONST T F(T, T)"}},
	{"fmin fmax", floats, anyWidth, []string{"CONST T F(T, T)", "CONST T F(T, S)"}},
	{"fma", floats, anyWidth, []string{"CONST T F(T, T, T)"}},
	{"isfinite", floats, scalar, []string{"CONST int F(T)"}},
	{"isfinite", floats, vectors, []string{"CONST I F(T)"}},
	{"atomic_inc", counters, scalar, []string{"T F(volatile global T *)", "T F(volatile local T *)"}},
	{"atomic_add atomic_or atomic_min atomic_max", counters, scalar, []string{"T F(volatile global T *, T)", "T F(volatile local T *, T)"}},
	{"atomic_xchg", []string{"int", "uint", "float"}, scalar, []string{"T F(volatile global T *, T)", "T F(volatile local T *, T)"}},
	{"atomic_cmpxchg", counters, scalar, []string{"T F(volatile global T *, T, T)", "T F(volatile local T *, T, T)"}},
}

var (
	identifier = regexp.MustCompile(`\w+`)
	comment    = regexp.MustCompile(`//.*`)
)

// Declarations returns OpenCL C that declares those of the functions that source names.
func Declarations(source string) string {
	named := map[string]bool{}
	for _, name := range identifier.FindAllString(comment.ReplaceAllString(source, ""), -1) {
		named[name] = true
	}
	var text strings.Builder
	text.WriteString("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n")
	for _, f := range families {
		for name := range strings.FieldsSeq(f.names) {
			if named[name] {
				f.declare(&text, name)
			}
		}
	}
	return text.String()
}

// signed gives the signed integer of a float's size.
var signed = strings.NewReplacer("float", "int", "double", "long")

func (f family) declare(text *strings.Builder, name string) {
	for _, element := range f.types {
		for _, width := range f.widths {
			integer := signed.Replace(strings.TrimPrefix(element, "u")) + width
			fill := strings.NewReplacer("CONST", "__attribute__((const))", "CONVERGENT", "__attribute__((convergent))",
				"F", name, "T", element+width, "S", element, "I", integer, "U", "u"+integer)
			for _, form := range f.forms {
				fmt.Fprintf(text, "__attribute__((overloadable)) %s;\n", fill.Replace(form))
			}
		}
	}
}
