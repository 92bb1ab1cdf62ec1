package dtype

import "testing"

func TestHalvesRoundOnce(t *testing.T) {
	const tie = 1 + 0x1p-11
	for v, want := range map[float64]float32{tie: 1, tie + 0x1p-40: 1 + 0x1p-10, -tie - 0x1p-40: -1 - 0x1p-10, 65519.9999999: 65504, 1e-300: 0} {
		if got, fits := ToHalf(v); !fits || got.Float32() != want {
			t.Errorf("%v became %v (fits: %v), want %v", v, got, fits, want)
		}
	}
	if _, fits := ToHalf(65520); fits {
		t.Error("65520 fits")
	}
}
