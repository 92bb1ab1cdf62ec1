package schedule

import (
	"testing"

	"github.com/clkit-go/clkit/cl"
)

func TestRegisterCapFlag(t *testing.T) {
	capable := cl.Info{Extensions: "cl_khr_fp64 cl_nv_compiler_options"}
	for registers, want := range map[int]string{0: "", 168: "-cl-nv-maxrregcount=168", 999: "-cl-nv-maxrregcount=255"} {
		if got := RegisterCapFlag(capable, registers); got != want {
			t.Errorf("%d registers: got %q, want %q", registers, got, want)
		}
		if got := RegisterCapFlag(cl.Info{Extensions: "cl_khr_fp64"}, registers); got != "" {
			t.Errorf("%d registers: another compiler is given %q", registers, got)
		}
	}
}
