package nd

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// A fusedForm is one of the three ways in which a fused kernel runs.
type fusedForm struct {
	ctx context.Context
	on  *Device
}

// smallTiles makes small arrays take several work-groups and parts.
const smallTiles = "nd.group=16,nd.columns=4,nd.stretch=16"

func formOn(t *testing.T, dev *cl.Device, kind schedule.Kind, settings schedule.Settings) fusedForm {
	on := On(dev.Queue())
	t.Cleanup(func() { _ = on.Close() })
	return fusedForm{schedule.With(schedule.Force(t.Context(), kind), settings), on}
}

func inEachFusedForm(t *testing.T, settings schedule.Settings, body func(t *testing.T, f fusedForm)) {
	t.Run("go", func(t *testing.T) { body(t, fusedForm{t.Context(), On(nil)}) })
	for _, kind := range []schedule.Kind{schedule.CPU, schedule.GPU} {
		t.Run(string(kind), func(t *testing.T) { body(t, formOn(t, cltest.Device(t), kind, settings)) })
	}
}

// A drawing makes the same random expression on any device. Its values are small whole numbers
// and its operations exact, so all forms must agree to the bit. If eager, every step is stored,
// which checks the fusion against none.
type drawing struct {
	*rand.Rand
	fusedForm
	eager bool
	types []dtype.Type
}

func pickOne[T any](d *drawing, from ...T) T { return from[d.IntN(len(from))] }

func (d *drawing) shape() []int {
	shape := make([]int, d.IntN(4))
	for k := range shape {
		shape[k] = pickOne(d, 1, 2, 3, 4, 7, 16, 17, 37)
	}
	if len(shape) > 0 && d.IntN(4) == 0 {
		shape[d.IntN(len(shape))] = pickOne(d, 0, 131, 260, 1031)
	}
	if expr.Count(shape) > 20_000 {
		return d.shape()
	}
	return shape
}

func (d *drawing) leaf(t dtype.Type, shape []int) lazy.Array {
	values := make([]int32, expr.Count(shape))
	for i := range values {
		values[i] = int32(d.IntN(9) - 3)
	}
	// Casting in Go leaves the device a plain load.
	typed, _ := lazy.Values[byte](d.ctx, lazy.From(On(nil).lazy, dtype.Int32, expr.Slice[byte](values), shape).Cast(t))
	return lazy.From(d.on.lazy, t, typed, shape)
}

// array returns an expression of that type and shape.
func (d *drawing) array(t dtype.Type, shape []int, depth int) lazy.Array {
	a := d.lazily(t, shape, depth)
	if d.eager {
		a = lazy.Apply(expr.Copy, a)
		if err := lazy.Eval(d.ctx, a); err != nil {
			return lazy.Failed(err)
		}
	}
	return a
}

func (d *drawing) lazily(t dtype.Type, shape []int, depth int) lazy.Array {
	if depth == 0 {
		if d.IntN(6) == 0 {
			return lazy.Arange(d.on.lazy, shape...).Cast(dtype.Uint8).Cast(t)
		}
		return d.leaf(t, shape)
	}
	same := func() lazy.Array { return d.array(t, shape, d.IntN(depth)) }
	changed := append([]int(nil), shape...)
	axis, side := 0, 0
	if len(shape) > 0 {
		axis = d.IntN(len(shape))
		side = shape[axis]
	}
	switch choice := d.IntN(12); {
	case choice == 0 && len(shape) > 0:
		step := pickOne(d, 1, 2, -1, -3)
		changed[axis] = side*max(step, -step) + 1
		return d.array(t, changed, depth-1).Slice(axis, 1, changed[axis]).Step(axis, step)
	case choice == 1 && len(shape) > 0:
		order := d.Perm(len(shape))
		for k, from := range order {
			changed[from] = shape[k]
		}
		return d.array(t, changed, depth-1).Transpose(order...)
	case choice == 2 && len(shape) > 0:
		changed[axis] = 1
		return d.binary(t, same(), d.array(t, changed, depth-1))
	case choice == 3 && len(shape) > 1:
		return d.array(t, []int{expr.Count(shape[1:]), shape[0]}, depth-1).Transpose().Reshape(shape...)
	case choice == 4 && side > 0:
		x := d.array(t, shape, depth-1)
		return d.binary(t, x, d.reduce(x, []int{pickOne(d, axis, -1)}, true).Cast(t))
	case choice == 5:
		return d.array(pickOne(d, d.types...), shape, depth-1).Cast(dtype.Int32).Cast(t)
	case choice == 6:
		other := pickOne(d, dtype.Int32, dtype.Uint8, dtype.Float32)
		condition := lazy.Apply(expr.Equal+expr.Op(d.IntN(6)), d.array(other, shape, depth-1), lazy.Scalar(d.on.lazy, "", other, 1))
		return lazy.Apply(expr.Where, condition, same(), same())
	case choice == 7:
		if op := pickOne(d, expr.Neg, expr.Abs, expr.Sign, expr.Not, expr.Floor); op.Takes(t) {
			return lazy.Apply(op, d.array(t, shape, depth-1))
		}
	}
	return d.binary(t, d.array(t, shape, depth-1), same())
}

func (d *drawing) binary(t dtype.Type, a, b lazy.Array) lazy.Array {
	for {
		op := pickOne(d, expr.Add, expr.Sub, expr.Mul, expr.Div, expr.Mod, expr.Pow, expr.Minimum, expr.Maximum, expr.And, expr.Or, expr.Xor)
		if op.Takes(t) && (!t.IsFloat() || op != expr.Div && op != expr.Pow && op != expr.Mod && op != expr.Mul) {
			return lazy.Apply(op, a, b)
		}
	}
}

func (d *drawing) reduce(a lazy.Array, axes []int, keep bool) lazy.Array {
	return lazy.Reduce(pickOne(d, expr.Sum, expr.Sum, expr.Min, expr.Max, expr.ArgMin, expr.ArgMax), a, axes, keep)
}

// drawn returns the shape and the values of the expression of a seed, or the error of an empty axis.
func drawn(t *testing.T, f fusedForm, seed uint64, eager, doubles bool) (string, []int64) {
	d := &drawing{rand.New(rand.NewPCG(seed, 0)), f, eager, []dtype.Type{dtype.Bool, dtype.Uint8, dtype.Int32, dtype.Uint32, dtype.Int64, dtype.Float32}}
	if doubles {
		d.types = append(d.types, dtype.Float64)
	}
	shape := d.shape()
	a := d.array(pickOne(d, d.types...), shape, 3)
	if d.IntN(3) > 0 {
		if a.Type() == dtype.Float32 {
			a = a.Cast(dtype.Uint8).Cast(dtype.Float32) // so that its sum is exact
		}
		a = d.reduce(a, d.Perm(len(shape))[:d.IntN(len(shape)+1)], d.IntN(2) == 0)
	}
	bytes, err := lazy.Values[byte](f.ctx, a)
	if err != nil && strings.HasSuffix(err.Error(), "is empty") {
		return err.Error(), nil
	} else if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	values := Array[int64]{lazy.From(On(nil).lazy, a.Type(), bytes, a.Shape()).Cast(dtype.Int64)}
	return fmt.Sprint(a.Type(), a.Shape()), computed(t, f, values)
}

func checkDrawn(t *testing.T, f fusedForm, first, count uint64) {
	doubles := f.on.Queue() == nil || f.on.Queue().Device().Info().Float64
	for seed := first; seed < first+count; seed++ {
		wanted, want := drawn(t, fusedForm{t.Context(), On(nil)}, seed, true, doubles)
		kind, got := drawn(t, f, seed, false, doubles)
		if kind != wanted || len(got) != len(want) {
			t.Fatalf("seed %d: got %s, want %s", seed, kind, wanted)
		}
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("seed %d, %s: element %d is %d, want %d", seed, kind, i, got[i], want[i])
			}
		}
	}
}

func TestDrawnExpressionsAgree(t *testing.T) {
	inEachFusedForm(t, smallTiles, func(t *testing.T, f fusedForm) {
		count := uint64(2) // each takes a program or two
		if f.on.Queue() == nil {
			count = 1000
		} else if cltest.Full() {
			count = 60
		}
		checkDrawn(t, f, 0, count)
	})
}
