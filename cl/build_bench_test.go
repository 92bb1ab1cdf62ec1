package cl_test

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// BenchmarkBuildAgain is what a library's call pays before each launch.
func BenchmarkBuildAgain(b *testing.B) {
	dev := cltest.Device(b)
	source := strings.Repeat("// As long as the library's programs are.\n", 300) + "__kernel void idle(__global ELEMENT* a) {}"
	build := func() {
		_, err := dev.Build(b.Context(), source, cl.WithFileName("idle.cl"), cl.WithFlags("-w"), cl.WithDefine("ELEMENT", "float"),
			cl.WithDefine("TILE_ROWS", "64"), cl.WithDefine("TILE_COLS", "64"), cl.WithDefine("GROUP_X", "32"), cl.WithDefine("GROUP_Y", "8"), cl.WithDefine("EACH(X)", "X(a) X(b)"))
		if err != nil {
			b.Fatal(err)
		}
	}
	build()
	b.ReportAllocs()
	for b.Loop() {
		build()
	}
}
