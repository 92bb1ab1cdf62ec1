package dtype

import (
	"fmt"
	"slices"
	"testing"

	"github.com/x448/float16"
)

func TestOfNamesEachGoType(t *testing.T) {
	type metres float32
	type level uint16
	for want, got := range map[string]Type{
		"bool uchar b1": Of[bool](),
		"int8 char i1":  Of[int8](), "uint8 uchar u1": Of[uint8](),
		"int16 short i2": Of[int16](), "uint16 ushort u2": Of[level](),
		"int32 int i4": Of[int32](), "uint32 uint u4": Of[uint32](),
		"int64 long i8": Of[int64](), "uint64 ulong u8": Of[uint64](),
		"half half f2": Of[float16.Float16](), "float32 float f4": Of[metres](), "float64 double f8": Of[float64](),
		"none  ": Of[int](),
	} {
		if names := fmt.Sprintf("%v %s %s", got, got.OpenCL(), got.NPY()); names != want {
			t.Errorf("the names are %q, want %q", names, want)
		}
	}
}

func TestColumnsAgree(t *testing.T) {
	letters := map[Class]string{Boolean: "b", Signed: "i", Unsigned: "u", Float: "f", Complex: "c"}
	types := append(slices.Collect(All), Complex64)
	if len(types) != len(table)-1 {
		t.Fatalf("All yields %v", types)
	}
	for _, each := range types {
		if inGo := table[each].inGo; fromGo(inGo) != each || int(inGo.Size()) != each.Size() {
			t.Errorf("%v has %d bytes, and is %v in Go", each, each.Size(), inGo)
		}
		if want := fmt.Sprint(letters[each.Class()], each.Size()); each.NPY() != want {
			t.Errorf("%v has the code %s, and its class and size give %s", each, each.NPY(), want)
		}
	}
}

func TestMemoryUndoesSlice(t *testing.T) {
	for each := range All {
		for _, data := range [][]byte{nil, slices.Repeat([]byte{0, 1}, 8)} {
			if got, memory := Memory(each.Slice(data)); got != each || !slices.Equal(memory, data) {
				t.Errorf("%v as %v came back as %v %v", data, each, got, memory)
			}
		}
	}
}

func TestOfDoesNotAllocate(t *testing.T) {
	var name string
	if n := testing.AllocsPerRun(100, func() { name = Of[float64]().OpenCL() }); n != 0 {
		t.Errorf("finding %q allocates %v times", name, n)
	}
}
