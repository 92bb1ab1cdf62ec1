package labs

import (
	"os"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// The kernel for tensor cores must be right before it meets one. It runs here with
// the library's emulation of mma.
func TestMatmulOnEmulatedTensorCores(t *testing.T) {
	if !cltest.Full() {
		t.Skip("the emulation is slow to compile")
	}
	library, err := os.ReadFile(testenv.Path("kernels/testdata/matmul_emulation.cl"))
	if err != nil {
		t.Fatal(err)
	}
	emulation := string(library[strings.Index(string(library), "// A warp's matrices"):])

	experiment := func(s *lab.Session) {
		kernel := strings.NewReplacer("#pragma unroll", "#pragma unroll 1", "    int line =", "    KERNEL_LOCALS int line =").
			Replace(string(lab.Must(sources.ReadFile("matmul_tensor.cl"))))
		d := newMatmulData(s, 256)
		p := newProduct(s, d, matmulToHalves(d.a), matmulToHalves(d.b), lab.Parameter{})
		v := matmulOnTensorCores(p)
		v.Program = lab.Must(s.Device.Build(s.Ctx, "#define INLINE static inline\n"+emulation+kernel, lab.Define("GROUP_Y", v.Group[1])))
		p.Measure(v)
	}
	emulated := lab.Lab{Name: "matmul", Sources: sources, Experiments: []lab.Experiment{{Name: "emulated", Run: experiment}}}
	if result := runTiny(t, &lab.Runner{Device: cltest.Device(t), Scale: lab.Tiny}, emulated, nil); rowsOf(result, lab.Teaching) != 1 {
		t.Error("the kernel did not run")
	}
}
