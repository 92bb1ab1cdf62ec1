package arrays

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/base/border"
)

func heatMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestHeatBordersByHand(t *testing.T) {
	src, got := []float32{8, 0, 0, 4}, make([]float32, 4)
	for rule, want := range map[border.Rule][]float32{
		border.Clamp: {5, 2.75, 1.75, 2.5},
		border.Wrap:  {4, 2.5, 2, 3.5},
		border.Zero:  {2.5, 2.25, 1.5, 1.25},
		border.Fixed: {8, 3.25, 2, 4},
	} {
		heatMust(t, Heat(t.Context(), got, src, 4, 2, 0.25, rule))
		if !slices.Equal(got, want) {
			t.Errorf("rule %d: got %v, want %v", rule, got, want)
		}
	}
}

// Each rule has waves that keep their shape, and shrink by a known factor at
// every step. The field is large enough to be cut in the middle of a row.
func TestHeat2DShrinksItsWaves(t *testing.T) {
	const rows, cols, steps, alpha = 211, 331, 5, 0.2
	for rule, wave := range map[border.Rule]func(i, n float64) (frequency, value float64){
		border.Clamp: func(i, n float64) (float64, float64) { f := 50 * math.Pi / n; return f, math.Cos(f * (i + 0.5)) },
		border.Wrap:  func(i, n float64) (float64, float64) { f := 50 * math.Pi / n; return f, math.Sin(f*i + 1) },
		border.Zero:  func(i, n float64) (float64, float64) { f := 50 * math.Pi / (n + 1); return f, math.Sin(f * (i + 1)) },
		border.Fixed: func(i, n float64) (float64, float64) { f := 50 * math.Pi / (n - 1); return f, math.Sin(f * i) },
	} {
		src, want, got := make([]float64, rows*cols), make([]float64, rows*cols), make([]float64, rows*cols)
		for i := range src {
			fy, y := wave(float64(i/cols), rows)
			fx, x := wave(float64(i%cols), cols)
			src[i] = x * y
			want[i] = x * y * math.Pow(1+alpha*(2*math.Cos(fx)+2*math.Cos(fy)-4), steps)
		}
		heatMust(t, Heat2D(t.Context(), got, src, rows, cols, steps, alpha, rule))
		for i := range got {
			if !(math.Abs(got[i]-want[i]) < 1e-12) {
				t.Fatalf("rule %d: cell %d is %v, want %v", rule, i, got[i], want[i])
			}
		}
	}
}

func TestCheckHeatHoldsItsTolerance(t *testing.T) {
	src := []float32{100, 100, 100, 100}
	for cell, passes := range map[float32]bool{100.0009: true, 100.0011: false, float32(math.NaN()): false, float32(math.Inf(1)): false} {
		got := []float32{100, cell, 100, 100}
		for _, err := range []error{
			CheckHeat(t.Context(), got, src, 4, 3, 0.2, border.Clamp),
			CheckHeat2D(t.Context(), got, src, 2, 2, 3, 0.2, border.Wrap),
		} {
			if (err == nil) != passes {
				t.Errorf("a cell of %v: got %v", cell, err)
			}
		}
	}
}

func TestStencilBordersByHand(t *testing.T) {
	// The weights spell out the window as digits.
	src, weights, got := []float64{1, 2, 3}, []float64{1e2, 1e1, 1}, make([]float64, 3)
	wide := []float64{1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1}
	for rule, want := range map[border.Rule][2][]float64{
		border.Clamp: {{112, 123, 233}, {111112333, 111123333, 111233333}},
		border.Wrap:  {{312, 123, 231}, {312312312, 123123123, 231231231}},
		border.Zero:  {{12, 123, 230}, {12300, 123000, 1230000}},
		border.Fixed: {{1, 123, 3}, {1, 2, 3}},
	} {
		for i, weights := range [][]float64{weights, wide} {
			heatMust(t, Stencil(t.Context(), got, src, weights, rule))
			if !slices.Equal(got, want[i]) {
				t.Errorf("rule %d: got %v, want %v", rule, got, want[i])
			}
		}
	}
}

func TestCheckStencilMeasuresAgainstTheTerms(t *testing.T) {
	src, weights := []float32{500, 500}, []float32{-1, 0, 1}
	for element, passes := range map[float32]bool{0.009: true, -0.011: false, float32(math.NaN()): false} {
		if err := CheckStencil(t.Context(), []float32{0, element}, src, weights, border.Clamp); (err == nil) != passes {
			t.Errorf("an element of %v: got %v", element, err)
		}
	}
}
