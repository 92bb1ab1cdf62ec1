package dtype_test

import (
	"math"
	"testing"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

var nan, inf = float32(math.NaN()), float32(math.Inf(1))

func TestRoundingClampsAndTakesTheNearest(t *testing.T) {
	for k := range 65536 {
		for _, off := range []float64{-0.49, 0, 0.49} {
			if got := dtype.Round16(float32((float64(k) + off) / 65535)); int(got) != k {
				t.Fatalf("%d%+v rounds to %d", k, off, got)
			}
			if got := dtype.Round8(float32((float64(k) + off) / 255)); int(got) != min(k, 255) {
				t.Fatalf("%d%+v rounds to %d in 8 bits", k, off, got)
			}
		}
	}
	for v, want := range map[float32]uint8{nan: 0, -inf: 0, -3: 0, 0.5: 128, inf: 255} {
		if got := dtype.Round8(v); got != want {
			t.Errorf("%v rounds to %d, want %d", v, got, want)
		}
	}
}

func TestKeysKeepTheOrder(t *testing.T) {
	rising := []float32{-inf, -math.MaxFloat32, -1, -1e-45, 0, 1e-45, 0.5, 1, math.MaxFloat32, inf}
	for i, v := range rising {
		if key := dtype.Key(v); dtype.FromKey(key) != v || i > 0 && key <= dtype.Key(rising[i-1]) {
			t.Errorf("%v has the key %#x, which stands for %v", v, key, dtype.FromKey(key))
		}
	}
}

func TestBinOfSkipsEmptyBins(t *testing.T) {
	for rank, want := range [][2]int64{{1, 0}, {1, 1}, {3, 0}, {4, 0}, {4, 1}} {
		if bin, within := dtype.BinOf([]int64{0, 2, 0, 1, 2, 0}, int64(rank)); [2]int64{int64(bin), within} != want {
			t.Errorf("rank %d is at %d in bin %d, want %v", rank, within, bin, want)
		}
	}
}
