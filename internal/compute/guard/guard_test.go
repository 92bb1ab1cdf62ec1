package guard

import (
	"math"
	"slices"
	"testing"
)

// The packages that use guard bands test them with kernels that go astray.
func TestBandsAreDistinctSignallingNaNs(t *testing.T) {
	seen := map[uint32]bool{}
	for serial := range 10_000 {
		single, double := newBand[float32](8, serial, false)[0], newBand[float64](8, serial, true)[0]
		bits := newBand[uint32](8, serial, false)[0]
		if !math.IsNaN(float64(single)) || !math.IsNaN(double) || bits&(1<<22) != 0 || math.Float64bits(double)&(1<<51) != 0 {
			t.Fatalf("band %d is %#x and %#x", serial, bits, math.Float64bits(double))
		}
		if band := newBand[byte](8, serial, false); seen[bits] || slices.Contains(band, 0) || slices.Contains(band, 255) {
			t.Fatalf("band %d is % x, which is an earlier one's or has a common byte", serial, band)
		}
		seen[bits] = true
	}
}
