package stage_test

import (
	"math"
	"testing"

	"github.com/clkit-go/clkit/internal/chain/stage"
)

// The parser needs the built-in stages, so package pipeline tests it.

func FuzzNumbersReadBack(f *testing.F) {
	for _, v := range []float64{0, -1, 0.1, 500.0 / 65535, 1e-6, 9.9e-7, 1e10, 1<<32 - 1, math.MaxFloat64, 5e-324, math.Inf(1), math.NaN()} {
		f.Add(v)
	}
	f.Fuzz(func(t *testing.T, v float64) {
		got, err := stage.ParseNumber(stage.FormatNumber(v))
		if isFinite := !math.IsNaN(v) && !math.IsInf(v, 0); (err == nil) != isFinite || isFinite && got != v {
			t.Errorf("%v is written as %s and read as %v, %v", v, stage.FormatNumber(v), got, err)
		}
	})
}

func TestParseNumberTakesOnlyDecimals(t *testing.T) {
	for _, text := range []string{"", " ", "-", "1 2", "1,5", "1_000", "1_0/2", "0x1p4", "infinity", "1/", "/2", "1/2/3", "0/0", "1f", "５"} {
		if v, err := stage.ParseNumber(text); err == nil {
			t.Errorf("%q is read as %v", text, v)
		}
	}
}
