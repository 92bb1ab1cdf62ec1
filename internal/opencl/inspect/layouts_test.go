package inspect_test

import (
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/opencl/inspect"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

const types = `
typedef unsigned char byte;
typedef float3 corners[2];
typedef __global short *row;
typedef void nothing;
typedef struct later later;
struct unseen;
#pragma pack(push, 1)
struct later { byte kind; long \
	count; };
#pragma pack(pop)
typedef struct { struct { char a; }; const int b __attribute__((aligned(16))), distance; } spaced;
typedef struct { enum { OFF = -1, ON } state; union { int i; float f; } value; __global int *next; } odd;
__constant char text[] = "struct later { ) ;";
float twice(float x
#ifdef UNDEFINED
	, it's not even C
#endif
) { typedef int byte; byte two = 2; return two * x; }
typedef struct { uint n; float values[]; } list;
typedef struct { bool on; short s; char c; float f; } plain;
#define bool char
#define half float
#define kind unrelated + tokens
`

func TestLayouts(t *testing.T) {
	dev := cltest.Device(t)
	program := inspect.Program{Source: types, Run: func(source string) ([]byte, error) {
		probe, err := dev.Build(t.Context(), source, cl.WithFlags("-w"))
		if err != nil {
			return nil, err
		}
		q, out := dev.Queue(), make([]byte, inspect.OutputBytes)
		answers, err := cl.Upload(t.Context(), q, out)
		if err != nil {
			return nil, err
		}
		defer answers.Close()
		if _, err := probe.Launch(q, inspect.Kernel, cl.Range1D(1), answers); err != nil {
			return nil, err
		}
		return out, answers.Download(t.Context(), q, out)
	}}
	cases := []struct {
		param string
		size  int
		want  string
	}{
		{"byte*", 1, "uchar"},
		{"corners*", 32, "float3[2]"},
		{"float[3]*", 12, "float[3]"},
		{"row", 2, "short"},
		{"nothing*", 1, "void"},
		{"later*", 9, "{uchar kind at 0, long count at 1}"},
		{"spaced*", 32, "{char a at 0, int b at 16, int distance at 20}"},
		{"odd*", 16, "{int state at 0, a union value at 4, a pointer next at 8}"},
		{"list*", 4, "{uint n at 0, an array of no fixed length values at 4}"},
		{"plain*", 12, "{uchar on at 0, short s at 2, char c at 4, float f at 8}"},
		{"struct unseen*", 1, "a struct whose members are not in the source"},
	}
	var params []inspect.Param
	for _, c := range cases {
		params = append(params, inspect.Param{Type: c.param, IsPointer: true})
	}
	layouts, err := program.Layouts(params)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if got := layouts[i]; got.String() != c.want || got.Size != c.size {
			t.Errorf("%s is %v in %d bytes, want %s in %d", c.param, got, got.Size, c.want, c.size)
		}
	}
	if got := layouts[len(cases)-2].Members[2].Number; got != dtype.Int8 {
		t.Errorf("where bool is a macro for char, a char is a %v", got)
	}
}

func TestOnlyKernelsAreRenamed(t *testing.T) {
	const source = `// not a kernel
void step(void); __kernel __attribute__((vec_type_hint(int))) void /* */ dot (int a); kernel void dots(void) { dot(1); }`
	const want = `// not a kernel
void step(void); __kernel __attribute__((vec_type_hint(int))) void /* */ clkit_kernel_dot (int a); kernel void dots(void) { dot(1); }`
	if got := inspect.RenameKernels(source); got != want {
		t.Errorf("got %s", got)
	}
}
