package launch

import (
	"testing"

	"github.com/clkit-go/clkit/cl"
)

func TestRegistersAreCappedWhereTheCompilerCan(t *testing.T) {
	capable := cl.Info{Extensions: "cl_khr_fp64 cl_nv_compiler_options"}
	for registers, want := range map[int]string{0: "-w", 168: "-w -cl-nv-maxrregcount=168", 999: "-w -cl-nv-maxrregcount=255"} {
		p := Program{Registers: registers}
		if got := p.flags(capable); got != want {
			t.Errorf("%d registers: got %q, want %q", registers, got, want)
		}
		if got := p.flags(cl.Info{Extensions: "cl_khr_fp64"}); got != "-w" {
			t.Errorf("%d registers: another compiler is given %q", registers, got)
		}
	}
}

func TestProgramsDoNotShareTheirMacros(t *testing.T) {
	common := Program{Defines: make([]Define, 0, 8)}.With(Text("T", "float"))
	a, _ := common.With(Int("N", 1)), common.With(Bool("B", false))
	if got := Lines(a.Defines...); got != "#define T float\n#define N 1\n" {
		t.Errorf("the macros are %q", got)
	}
}
