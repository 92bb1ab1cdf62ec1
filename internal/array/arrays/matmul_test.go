package arrays_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/x448/float16"
	"gonum.org/v1/gonum/mat"

	"github.com/clkit-go/clkit/internal/array/arrays"
)

// matmulEighths returns multiples of 1/8, whose products and sums are exact in every type.
func matmulEighths(n int) (doubles []float64, singles []float32, halves []float16.Float16) {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	for range n {
		v := float32(random.IntN(65)-32) / 8
		doubles, singles, halves = append(doubles, float64(v)), append(singles, v), append(halves, float16.Fromfloat32(v))
	}
	return doubles, singles, halves
}

func TestMatmulAgreesWithGonum(t *testing.T) {
	ctx := t.Context()
	for _, s := range [][3]int{{1, 1, 1}, {1, 1031, 1}, {67, 1, 3}, {64, 128, 64}, {131, 257, 65}} {
		m, k, n := s[0], s[1], s[2]
		a64, a32, a16 := matmulEighths(m * k)
		b64, b32, b16 := matmulEighths(k * n)
		want64, want32 := make([]float64, m*n), make([]float32, m*n)
		mat.NewDense(m, n, want64).Mul(mat.NewDense(m, k, a64), mat.NewDense(k, n, b64))
		for i, v := range want64 {
			want32[i] = float32(v)
		}
		got64, got32, got16 := make([]float64, m*n), make([]float32, m*n), make([]float32, m*n)
		for i, err := range []error{
			arrays.Matmul(ctx, got64, a64, b64, m, k, n), arrays.Equal(got64, want64),
			arrays.Matmul(ctx, got32, a32, b32, m, k, n), arrays.Equal(got32, want32),
			arrays.MatmulHalf(ctx, got16, a16, b16, m, k, n), arrays.Equal(got16, want32),
			arrays.CheckMatmul(ctx, want64, a64, b64, m, k, n), arrays.CheckMatmulHalf(ctx, want32, a16, b16, m, k, n),
		} {
			if err != nil {
				t.Errorf("%v, call %d: %v", s, i, err)
			}
		}
	}
}

func TestMatmulOfNoTermsIsZero(t *testing.T) {
	got := []float32{1, 2, 3, 4, 5, 6}
	if arrays.CheckMatmul(t.Context(), got, nil, nil, 2, 0, 3) == nil {
		t.Error("the check took other values than zeros")
	}
	if err := arrays.Matmul(t.Context(), got, nil, nil, 2, 0, 3); err != nil {
		t.Fatal(err)
	}
	if err := arrays.Equal(got, make([]float32, 6)); err != nil {
		t.Error(err)
	}
}

func TestCheckMatmulDrawsTheLine(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	for _, c := range []struct {
		a0, a1, got float32
		right       bool
	}{
		{1, -1, 1.9e-5, true}, {1, -1, 2.1e-5, false}, {1, 1, nan, false}, {1, 1, inf, false},
		{inf, 1, inf, true}, {inf, 1, -inf, false}, {inf, 1, nan, false}, {inf, 1, 3e38, false},
		{inf, -inf, nan, true}, {nan, 1, 1, false}, {3e38, 3e38, inf, true},
	} {
		err := arrays.CheckMatmul(t.Context(), []float32{c.got}, []float32{c.a0, c.a1}, []float32{1, 1}, 1, 2, 1)
		if (err == nil) != c.right {
			t.Errorf("%v + %v = %v: got %v", c.a0, c.a1, c.got, err)
		}
	}
	if arrays.CheckMatmul(t.Context(), []float64{float64(float32(0.1))}, []float64{0.1}, []float64{1}, 1, 1, 1) == nil {
		t.Error("float32's precision passed for float64")
	}
}

func TestCheckMatmulSamplesTheCorners(t *testing.T) {
	const m, k, n = 601, 499, 607
	a, b, got := make([]float32, m*k), make([]float32, k*n), make([]float32, m*n)
	for _, wrong := range []int{n - 1, (m - 1) * n} {
		clear(got)
		got[wrong] = 1
		if arrays.CheckMatmul(t.Context(), got, a, b, m, k, n) == nil {
			t.Errorf("a wrong element %d passed", wrong)
		}
	}
}
