package inspect

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/layout"
)

// largestStruct bounds the columns that a layout can have.
const largestStruct = 4 << 20

type builtin struct {
	name, needs string // needs is an extension, or empty
	*layout.Type
}

// builtins lists OpenCL C's numbers and vectors.
var builtins = func() []builtin {
	all := []builtin{{"bool", "", layout.Number(dtype.Bool)}, {"signed char", "", layout.Number(dtype.Int8)}}
	for t := range dtype.All {
		for _, lanes := range []int{1, 2, 3, 4, 8, 16} {
			b := builtin{name: t.OpenCL(), Type: layout.Vector(t, lanes)}
			if lanes > 1 {
				b.name += strconv.Itoa(lanes)
			}
			if t == dtype.Float64 {
				b.needs = "cl_khr_fp64"
			} else if t == dtype.Half && lanes > 1 {
				b.needs = "cl_khr_fp16"
			}
			if t != dtype.Bool {
				all = append(all, b)
			}
		}
	}
	return all
}()

// A Param is the type of a kernel's parameter, as the driver names it.
type Param struct {
	Type      string
	IsPointer bool // a typedef can hide that
}

// Layouts returns the layout of each parameter's value, or of what it points at. It is
// nil for the zero Param. Nothing runs if all the types are built in.
func (p Program) Layouts(params []Param) ([]*layout.Type, error) {
	types := make([]*layout.Type, len(params))
	var q *questions
	for i, param := range params {
		if types[i] = Builtin(param.Type); types[i] != nil || param.Type == "" {
			continue
		}
		if q == nil {
			text, err := p.whole()
			if err != nil {
				return nil, err
			}
			expanded, err := p.preprocess(text, withoutBodies)
			if err != nil {
				return nil, err
			}
			q = &questions{scope: readScope(expanded)}
		}
		types[i] = q.aboutParam(param)
	}
	if q == nil {
		return types, nil
	}
	out, err := p.Run(p.Source + q.source())
	if err != nil {
		return nil, err
	}
	for i, take := range q.takers {
		take(int(binary.LittleEndian.Uint64(out[8*i:])))
	}
	return types, nil
}

// Builtin returns the layout of a number, a vector or void, or of what a pointer to one
// points at. It is nil for any other type.
func Builtin(name string) *layout.Type {
	if name = strings.TrimSuffix(name, "*"); name == "void" {
		return &layout.Type{Size: 1, Opaque: "void"}
	}
	for _, b := range builtins {
		if b.name == name {
			return b.Type
		}
	}
	return nil
}

// questions is a kernel that is being written, and what to do with each number that it stores.
type questions struct {
	scope
	typedefs, statements strings.Builder
	names                int
	takers               []func(answer int)
}

func (q *questions) ask(take func(int), format string, args ...any) {
	fmt.Fprintf(&q.statements, "clkit_answers[%d] = %s;\n", len(q.takers), fmt.Sprintf(format, args...))
	q.takers = append(q.takers, take)
}

// name gives a type a short name. A macro that came after a word's use must not touch it.
func (q *questions) name(word, format string, args ...any) string {
	if q.names++; word != "" && !strings.Contains(word, " ") {
		fmt.Fprintf(&q.typedefs, "#undef %s\n", word)
	}
	fmt.Fprintf(&q.typedefs, "typedef __typeof__(%s) clkit_type_%d;\n", fmt.Sprintf(format, args...), q.names)
	return fmt.Sprint("clkit_type_", q.names)
}

func (q *questions) aboutParam(param Param) *layout.Type {
	spelling, hasStar := strings.CutSuffix(param.Type, "*")
	d, _ := q.readType(tokenize(spelling))
	d.rank = strings.Count(spelling, "[") // as in "float[3]*"
	if d = q.resolve(d); param.IsPointer && !hasStar {
		d.isPointer, spelling = false, "*("+spelling+")0"
	}
	switch d = q.resolve(d); {
	case d.base == "void" && !d.isPointer:
		return Builtin("void")
	case d.keyword == "struct" && !d.hasBody && !d.isPointer && d.rank == 0:
		return &layout.Type{Size: 1, Opaque: "a struct whose members are not in the source"}
	}
	return q.about(q.name("", "%s", spelling), d)
}

// about asks what there is to know of a type. The result is whole once the answers are taken.
func (q *questions) about(name string, d declaration) *layout.Type {
	t := new(layout.Type)
	switch d = q.resolve(d); {
	case d.isFlexible: // it has no sizeof
		return &layout.Type{Opaque: "an array of no fixed length"}
	case d.rank > 0:
		d.rank--
		t.Elem = q.about(q.name("", "(*(%s *)0)[0]", name), d)
	case d.isPointer:
		t.Opaque = "a pointer"
	case d.keyword == "union":
		t.Opaque = "a union"
	case d.keyword == "struct":
		q.aboutMembers(t, name, d.members)
	default:
		q.ask(func(which int) {
			if t.Opaque = "an unknown type"; which > 0 {
				*t = *builtins[which-1].Type
			}
			t.IsEnum = d.keyword == "enum"
		}, "CLKIT_WHICH(%s)", name)
	}
	q.ask(func(size int) {
		if t.Size = size; t.Elem != nil && !t.IsVector && size > 0 {
			t.Len = size / t.Elem.Size
		}
		if size > largestStruct || size == 0 && t.Elem == nil {
			*t = layout.Type{Size: max(size, 1), Opaque: fmt.Sprintf("a type of %d bytes", size)}
		}
	}, "sizeof(%s)", name)
	return t
}

func (q *questions) aboutMembers(t *layout.Type, name string, members []declaration) {
	for _, d := range members {
		if d.name == "" { // the members of an anonymous struct or union count as the outer one's
			first := len(t.Members)
			if q.aboutMembers(t, name, d.members); d.keyword == "union" {
				for i := first; i < len(t.Members); i++ {
					t.Members[i].Type = &layout.Type{Opaque: "a part of a union"}
				}
			}
			continue
		}
		i := len(t.Members)
		t.Members = append(t.Members, layout.Member{Name: Unrenamed(d.name), Type: q.about(q.name(d.name, "((%s *)0)->%s", name, d.name), d)})
		q.ask(func(offset int) { t.Members[i].Offset = offset }, "__builtin_offsetof(%s, %s)", name, d.name)
	}
}

// inKeywords spells the types whose usual names may be a driver's macros, and so must stay defined.
var inKeywords = map[string]string{"bool": "_Bool", "uchar": "unsigned char", "ushort": "unsigned short", "uint": "unsigned int", "ulong": "unsigned long"}

// test returns a condition that holds if T is the type. half has no other spelling, but its size tells it from float.
func (b builtin) test() string {
	test := fmt.Sprintf("__builtin_types_compatible_p(T, %s)", cmp.Or(inKeywords[b.name], b.name))
	if b.name == "half" {
		test += " && sizeof(T) == 2"
	}
	return test
}

// source returns the kernel, to go after the program. CLKIT_WHICH counts the builtins from 1.
// It must see through the likes of "#define float double", "#define bool int" and "#define half float".
func (q *questions) source() string {
	var text strings.Builder
	text.WriteString("\n\n#line 1 \"layout probe\"\n")
	which := ""
	for group, needs := range []string{"", "cl_khr_fp64", "cl_khr_fp16"} {
		tests := ""
		for i, b := range builtins {
			if b.needs == needs {
				if b.IsVector || isOneOf(b.name, "char short int long float double") {
					fmt.Fprintf(&text, "#undef %s\n", b.name)
				}
				tests += fmt.Sprintf(" %s ? %d :", b.test(), i+1)
			}
		}
		if which += fmt.Sprintf("CLKIT_WHICH_%d(T) ", group); needs == "" {
			fmt.Fprintf(&text, "#define CLKIT_WHICH_%d(T)%s\n", group, tests)
			continue
		}
		fmt.Fprintf(&text, "#ifdef %s\n#pragma OPENCL EXTENSION %[1]s : enable\n#define CLKIT_WHICH_%[2]d(T)%[3]s\n#else\n#define CLKIT_WHICH_%[2]d(T)\n#endif\n", needs, group, tests)
	}
	fmt.Fprintf(&text, "#define CLKIT_WHICH(T) (%s0)\n%s", which, &q.typedefs)
	fmt.Fprintf(&text, "__kernel void %s(__global uchar *clkit_out) {\n__global long *clkit_answers = (__global long *)clkit_out;\n", Kernel)
	fmt.Fprintf(&text, "typedef char clkit_answers_fit[%d];\n%s}\n", OutputBytes/8-len(q.takers), &q.statements)
	return text.String()
}
