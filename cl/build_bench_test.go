package cl_test

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/cltest"
)

// BenchmarkBuildAgain is what a library's call pays before each launch.
func BenchmarkBuildAgain(b *testing.B) {
	dev := cltest.Device(b)
	source := strings.Repeat("// As long as the library's programs are.\n", 300) + "__kernel void idle(__global ELEMENT* a) {}"
	build := func() {
		_, err := dev.Build(b.Context(), source, cl.FileName("idle.cl"), cl.Flags("-w"), cl.Define("ELEMENT", "float"),
			cl.Define("TILE_ROWS", "64"), cl.Define("TILE_COLS", "64"), cl.Define("GROUP_X", "32"), cl.Define("GROUP_Y", "8"), cl.Define("EACH(X)", "X(a) X(b)"))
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
