package nd

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func computed[T Element](t *testing.T, f fusedForm, a Array[T]) []T {
	t.Helper()
	values, err := a.Values(f.ctx)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

// asRows returns one kernel whose k-th row is the k-th array, so that a test compiles once.
func asRows[T Element](on *Device, arrays ...Array[T]) Array[T] {
	row, all := Arange[int32](on, len(arrays)).NewAxis(1), arrays[0]
	for k, a := range arrays[1:] {
		all = Where(row.Equal(k+1), a, all)
	}
	return all
}

func isNear(got, want, tolerance float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || !math.IsInf(want, 0) && math.Abs(got-want) <= tolerance
}

func TestFunctionsOfFloats(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	x := []float32{0, 0.5, 1.5, 2.5, -2.5, math.Pi, math.Pi / 2, 88.7, 89, -87, -200, 8191, 1e5, -3e9, inf, -inf, nan}
	for i := range 2000 {
		x = append(x, float32(i-1000)*0.0173, float32(i)*4.09)
	}
	type function struct {
		name string
		ours func(Array[float32]) Array[float32]
		want func(float64) float64
		ulps float64 // OpenCL's bound
	}
	functions := []function{
		{"exp", Array[float32].Exp, math.Exp, 3}, {"sin", Array[float32].Sin, math.Sin, 4}, {"cos", Array[float32].Cos, math.Cos, 4},
		{"log", Array[float32].Log, math.Log, 3}, {"tanh", Array[float32].Tanh, math.Tanh, 5}, {"sqrt", Array[float32].Sqrt, math.Sqrt, 3},
		{"round", Array[float32].Round, math.RoundToEven, 0}, {"ceil", Array[float32].Ceil, math.Ceil, 0},
		{"pow", func(a Array[float32]) Array[float32] { return a.Pow(3) }, func(v float64) float64 { return v * v * v }, 16},
		{"mod", func(a Array[float32]) Array[float32] { return a.Mod(-4) }, func(v float64) float64 { return v + 4*math.Floor(v/-4) }, 0},
		{"hypot", func(a Array[float32]) Array[float32] { return a.Hypot(2) }, func(v float64) float64 { return math.Hypot(v, 2) }, 4},
		{"atan2", func(a Array[float32]) Array[float32] { return a.Atan2(-2) }, func(v float64) float64 { return math.Atan2(v, -2) }, 6},
		{"clip", func(a Array[float32]) Array[float32] { return a.Clip(-1, 2) }, func(v float64) float64 { return min(max(v, -1), 2) }, 0},
	}
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		in := From(f.on, x)
		var rows []Array[float32]
		for _, function := range functions {
			rows = append(rows, function.ours(in))
		}
		for i, got := range computed(t, f, asRows(f.on, rows...)) {
			function, v := functions[i/len(x)], x[i%len(x)]
			want := float64(float32(function.want(float64(v))))
			if !isNear(float64(got), want, function.ulps*0x1p-23*math.Abs(want)) {
				t.Fatalf("%s(%v) = %v, want %v", function.name, v, got, want)
			}
		}
	})
}

func TestIntegersAtTheirEdges(t *testing.T) {
	const least, most = math.MinInt32, math.MaxInt32
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		a, b := From(f.on, []int32{7, -7, 7, 5, least, -1}), From(f.on, []int32{2, 2, -2, 0, -1, -3})
		x := From(f.on, []float32{-1.9, 300.5, 3e9, -1e30, float32(math.NaN()), 1e30})
		got := computed(t, f, asRows(f.on, Cast[int64](a.Div(b)), Cast[int64](a.Mod(b)), Cast[int64](a.Pow(b)), Cast[int64](Cast[uint8](a)),
			Cast[int64](Cast[uint8](x)), Cast[int64](Cast[int32](x)), Cast[int64](Cast[uint32](x)), Cast[int64](x), Cast[int64](Cast[bool](x).Not())))
		want := []int64{
			3, -4, -4, 0, least, 0,
			1, 1, -1, 0, 0, -1,
			49, 49, 0, 1, 0, -1,
			7, 249, 7, 5, 0, 255,
			0, 255, 255, 0, 0, 255,
			-1, 300, most, least, 0, most,
			0, 300, 3e9, 0, 0, math.MaxUint32,
			-1, 300, 3e9, math.MinInt64, 0, math.MaxInt64,
			0, 0, 0, 0, 0, 0,
		}
		if !slices.Equal(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
}

func TestManyShortRows(t *testing.T) {
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		values := computed(t, fusedForm{f.ctx, On(nil)}, Arange[float32](On(nil), 37*3))
		for i, got := range computed(t, f, From(f.on, values, 37, 3).Sub(From(f.on, values[:3])).Pow(2)) {
			if want := float32(i / 3 * 3 * (i / 3 * 3)); got != want {
				t.Fatalf("element %d is %v, want %v", i, got, want)
			}
		}
	})
}

func TestComplexArithmetic(t *testing.T) {
	a, b := []complex64{1 + 2i, -3 + 0.5i, 1e30 + 1e30i}, []complex64{2 - 1i, 4i, 2e30 - 1e30i}
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		for i, got := range computed(t, f, From(f.on, a).Div(From(f.on, b)).Conj().Mul(2i).Sub(1).Step(0, -1)) {
			q := complex128(a[2-i]) / complex128(b[2-i])
			want := complex(real(q), -imag(q))*2i - 1
			if !isNear(float64(real(got)), real(want), 1e-6) || !isNear(float64(imag(got)), imag(want), 1e-6) {
				t.Errorf("element %d is %v, want %v", i, got, want)
			}
		}
	})
}

func TestCheckedArithmetic(t *testing.T) {
	const least, most = math.MinInt64, math.MaxInt64
	cases := []struct {
		op          expr.Op
		fits, wraps []int64
	}{
		{expr.Mul, []int64{-1 << 32, 1 << 31}, []int64{1 << 32, 1 << 31}},
		{expr.Sum, []int64{most, most, least}, []int64{most, 2, -1}},
		{expr.Add, []int64{most, -1}, []int64{most, 1}},
		{expr.Sub, []int64{-1, least}, []int64{0, least}},
		{expr.Div, []int64{least, 1}, []int64{least, -1}},
		{expr.Pow, []int64{-2, 63}, []int64{2, 63}},
		{expr.Abs, []int64{least + 1}, []int64{least}},
	}
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		for i, c := range cases {
			if i > 1 && f.on.Queue() != nil && !cltest.Full() {
				break
			}
			try := func(values []int64) error {
				if c.op == expr.Sum {
					return lazy.Eval(f.ctx, lazy.ReduceChecked(c.op, From(f.on, values).lazy, nil, false))
				}
				var operands []lazy.Array
				for _, v := range values {
					operands = append(operands, From(f.on, []int64{1, 1, v}).lazy)
				}
				return lazy.Eval(f.ctx, lazy.ApplyChecked(c.op, operands...))
			}
			if err := try(c.fits); err != nil {
				t.Errorf("%v of %v: %v", c.op, c.fits, err)
			}
			if err := try(c.wraps); !errors.Is(err, ErrOverflow) {
				t.Errorf("%v of %v gives the error %v", c.op, c.wraps, err)
			}
		}
	})
}
