package nd

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestViews(t *testing.T) {
	f := fusedForm{t.Context(), On(nil)}
	values := []int32{0, 1, 2, 3, 4, 5}
	x := From(f.on, values, -1, 3)
	values[1] = 99 // From has its own copy
	for i, c := range []struct {
		view  Array[int32]
		shape []int
		want  []int32
	}{
		{x.T(), []int{3, 2}, []int32{0, 3, 1, 4, 2, 5}},
		{x.T().Reshape(2, 3), []int{2, 3}, []int32{0, 3, 1, 4, 2, 5}},
		{x.Slice(1, -2, 3).Step(0, -1), []int{2, 2}, []int32{4, 5, 1, 2}},
		{x.Step(1, math.MinInt), []int{2, 1}, []int32{2, 5}},
		{x.At(1, -1), nil, []int32{5}},
		{x.Pick(1, 1).NewAxis(-1).Broadcast(2, 2), []int{2, 2}, []int32{1, 1, 4, 4}},
		{x.Add(x.At(0)).Reshape(6).Slice(0, 2, 5), []int{3}, []int32{4, 3, 5}},
		{x.Slice(0, 2, 2), []int{0, 3}, nil},
		{Eye[int32](f.on, 2), []int{2, 2}, []int32{1, 0, 0, 1}},
		{Cast[int32](Linspace[float32](f.on, 10, 4, 3)), []int{3}, []int32{10, 7, 4}},
		{Cast[int32](Linspace[float32](f.on, -0x1.8p127, 0x1.8p127, 7).Div(0x1p126)), []int{7}, []int32{-3, -2, -1, 0, 1, 2, 3}},
		{Cast[int32](Linspace[float32](f.on, 3, 4, 1)), []int{1}, []int32{3}},
		{Cast[int32](Arange[uint8](f.on, 256).At(-1)), nil, []int32{255}},
		{Arange[int32](f.on, 1<<26).Slice(0, 5, 7), []int{2}, []int32{5, 6}},
	} {
		if got := computed(t, f, c.view); !slices.Equal(got, c.want) || !slices.Equal(c.view.Shape(), c.shape) {
			t.Errorf("view %d is %v of shape %v, want %v of %v", i, got, c.view.Shape(), c.want, c.shape)
		}
	}
}

func TestBadCallsNameTheOperation(t *testing.T) {
	on := On(nil)
	x, i := Zeros[float32](on, 2, 3), Zeros[uint8](on, 3)
	_, notOne := x.Item(t.Context())
	for want, err := range map[string]error{
		"add: shapes (2, 3) and (3, 2) do not broadcast":        x.Add(x.T()).Exp().Sum().Err(),
		"sum: there is no axis 2 in shape (2, 3)":               x.Sum(2).Err(),
		"max: axis 1 of shape (2, 3) is named twice":            x.Max(1, -1).Err(),
		"argmin: axis 0 of shape (0, 3) is empty":               x.Slice(0, 0, 0).ArgMin(0).Err(),
		"slice: 1:4 is out of range for axis 1 of shape (2, 3)": x.Slice(1, 1, 4).Err(),
		"index: 2 is out of range for axis 0 of shape (2, 3)":   x.At(2, 0).Err(),
		"reshape: shape (2, 3) cannot become (4, -1)":           x.Reshape(4, -1).Err(),
		"transpose: [0] does not name every axis":               x.Transpose(0).Err(),
		"broadcast: shape (2, 3) does not stretch to (3,)":      x.Broadcast(3).Err(),
		"broadcast: shape (-1,) has a negative side":            x.Broadcast(-1).Err(),
		"past the limit": Zeros[float32](on, 1<<30, 1<<30, 1<<30).Err(),
		"from: shape (2, 2) takes 4 values, not 3":    From(on, []bool{true, true, true}, 2, 2).Err(),
		"mul: the operands are float32 and uint8":     x.Mul(i).Err(),
		"mul: uint8 cannot hold 0.5":                  i.Mul(0.5).Err(),
		"sub: uint8 cannot hold -1":                   i.Sub(-1).Err(),
		"div: a value of type string is no operand":   x.Div("2").Err(),
		"mean: it is not defined for uint8":           i.Mean().Err(),
		"add: the arrays belong to different devices": x.Add(Ones[float32](On(nil))).Err(),
		"item: shape (2, 3) has 6 elements":           notOne,
		"the array is a zero value":                   Array[float32]{}.Add(1).T().Mean().Err(),
		"is a zero value":                             x.Add((*Array[float32])(nil)).Err(),
		"a zero value":                                Eval(t.Context(), (*Array[float32])(nil)),
		"take: axis 1 of shape (0, 3), by indices":    x.Slice(0, 0, 0).Take(1, Full[int64](on, 3)).Err(),
		"arange: uint8 cannot hold 256":               Arange[uint8](on, 257).Err(),
		"frombuffer: the buffer is nil":               FromBuffer[uint8](nil, nil).Err(),
		"max: it is not defined for complex64; take":  Ones[complex64](on).Max().Err(),
		"the device is nil":                           Arange[int32](nil, 3).Err(),
	} {
		if !errors.Is(err, cl.ErrArgument) || !strings.Contains(strings.Replace(err.Error(), "bad argument: ", "", 1), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatFuses(t *testing.T) {
	on := On(nil)
	x, y := From(on, make([]float32, 600), 20, 30), From(on, make([]float32, 600), 20, 30)
	twice := x.Mul(y)
	for want, a := range map[string]AnyArray{
		"mul|sum|sub":                            twice.Sub(twice.Sum(0)),
		"mean, std|sub, div":                     x.Sub(x.Mean(0)).Div(x.Std(0)),
		"mean, sub, std, div":                    x.Sub(x.Mean(1, KeepDims)).Div(x.Std(1, KeepDims)),
		"max, sub, exp, sum, div":                softmaxOfRows(x),
		"mul, neg, exp, sin, mul, mul, add, sum": x.Square().Neg().Exp().Mul(y.Sin()).Add(x.Mul(y)).Sum(),
		"sub, mul, sum|argmin":                   x.NewAxis(1).Sub(y).Square().Sum(2).ArgMin(1),
		"exp, add":                               x.Exp().T().Slice(0, 1, 9).Add(1),
	} {
		text, err := Explain(t.Context(), a)
		var kernels []string
		for line := range strings.Lines(text) {
			steps, _, _ := strings.Cut(line[len("1. "):], " of ")
			kernels = append(kernels, steps)
		}
		if got := strings.Join(kernels, "|"); got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestGoroutinesShareArrays(t *testing.T) {
	inEachFusedForm(t, "", func(t *testing.T, f fusedForm) {
		shared := From(f.on, slices.Repeat([]float32{2}, 17*19), 17, 19).Mean(1)
		var all sync.WaitGroup
		for i := range 8 {
			all.Go(func() {
				if got, err := shared.Add(i).Values(f.ctx); err != nil || got[16] != float32(2+i) {
					t.Errorf("goroutine %d got %v and %v", i, got, err)
				}
			})
		}
		all.Wait()
	})
}

func TestCancelledWorkCanBeRepeated(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	sum := Arange[int64](On(nil), 5).Sum()
	if _, err := sum.Item(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	if got, err := sum.Item(t.Context()); got != 10 || err != nil {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestDeviceWithoutFloat64(t *testing.T) {
	name := cltest.Device(t).Info().Name
	t.Setenv("CLKIT_LIMITS", "float64=0")
	on, err := Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer on.Close()
	if err := Cast[float64](Ones[float32](on, 2)).Err(); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("the error is %v", err)
	}
}
