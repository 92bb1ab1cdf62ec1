package lazy

import (
	"math"
	"reflect"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Apply returns an element-wise operation of operands that have one type, and whose shapes
// broadcast. Where's first operand is bool. Integers wrap.
func Apply(op expr.Op, operands ...Array) Array { return apply(op, false, operands) }

// ApplyChecked is [Apply], but an int64 result that overflows is an [expr.ErrOverflow].
func ApplyChecked(op expr.Op, operands ...Array) Array { return apply(op, true, operands) }

func apply(op expr.Op, checked bool, operands []Array) Array {
	name := op.String()
	if err := Check(name, operands...); err != nil {
		return Failed(err)
	}
	t := operands[len(operands)-1].Type()
	shapes := make([][]int, len(operands))
	for i, a := range operands {
		shapes[i] = a.Shape()
		if op == expr.Where && i == 0 {
			if a.Type() != dtype.Bool {
				return Refuse(name, "the condition is %v, not bool", a.Type())
			}
		} else if a.Type() != t {
			return Refuse(name, "the operands are %v and %v; cast one of them", a.Type(), t)
		}
	}
	if !op.Takes(t) || op == expr.Complex && t != dtype.Float32 {
		return refuseType(op, t)
	}
	shape, err := CommonShape(name, shapes...)
	if err != nil {
		return Failed(err)
	}
	switch {
	case op == expr.Real || op == expr.Imag:
		t = dtype.Float32
	case t == dtype.Complex64:
		return applyComplex(op, operands)
	case op == expr.Pow && t.IsFloat() && operands[1].isTwo():
		return Apply(expr.Mul, operands[0], operands[0])
	case op == expr.Conj:
		return operands[0]
	case op == expr.Complex:
		t = dtype.Complex64
	case op.Compares():
		t = dtype.Bool
	}
	switch op {
	case expr.Add, expr.Sub, expr.Mul, expr.Div, expr.Pow, expr.Neg, expr.Abs:
		checked = checked && t == dtype.Int64
	default:
		checked = false
	}
	w := &work{op: op, checked: checked, operands: make([]Array, len(operands))}
	for i, a := range operands {
		a.layout, _ = a.layout.Broadcast(shape)
		w.operands[i] = a
	}
	return operands[0].node.on.pending(name, t, shape, w)
}

func (a Array) isTwo() bool {
	w := a.node.work.Load()
	return w != nil && w.op == expr.Constant && w.words[0] == math.Float64bits(2) && a.Rank() == 0
}

func refuseType(op expr.Op, t dtype.Type) Array {
	if t == dtype.Complex64 {
		return Refuse(op.String(), "it is not defined for complex64; take the real parts or magnitudes")
	}
	return Refuse(op.String(), "it is not defined for %v; cast the array first", t)
}

// Cast converts the elements. Integers wrap. A float loses its fraction and saturates, and NaN
// becomes 0. All but 0 is true.
func (a Array) Cast(t dtype.Type) Array { return a.cast(t, false) }

// CastChecked is [Array.Cast] for sums, which are int64. One that a narrower integer cannot hold
// is an [expr.ErrOverflow].
func (a Array) CastChecked(t dtype.Type) Array {
	return a.cast(t, a.Type() == dtype.Int64 && expr.Index.Takes(t))
}

func (a Array) cast(t dtype.Type, checked bool) Array {
	switch {
	case a.node == nil || a.Type() == t:
		return a
	case t == dtype.Complex64:
		return Apply(expr.Complex, a.Cast(dtype.Float32), Scalar(a.node.on, "cast", dtype.Float32, 0))
	case a.Type() == dtype.Complex64:
		return Refuse("cast", "%v cannot hold complex numbers; take their real parts or magnitudes", t)
	}
	return a.node.on.pending("cast", t, a.Shape(), &work{op: expr.Cast, checked: checked, operands: []Array{a}})
}

// Scalar returns an array of no axes that holds a Go number or bool as type t. Floats are
// rounded, and any other type must hold the value exactly. An error names the operation.
func Scalar(on *Device, operation string, t dtype.Type, value any) Array {
	var number complex128
	var integer int64
	isInteger := false
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool && t == dtype.Bool:
		if isInteger = true; v.Bool() {
			number, integer = 1, 1
		}
	case v.CanInt():
		number, integer, isInteger = complex(float64(v.Int()), 0), v.Int(), true
	case v.CanUint():
		number, integer, isInteger = complex(float64(v.Uint()), 0), int64(v.Uint()), v.Uint() <= math.MaxInt64
	case v.CanFloat():
		f := v.Float()
		number, integer, isInteger = complex(f, 0), int64(f), f == math.Trunc(f) && f >= -1<<63 && f < 1<<63
	case v.CanComplex() && t == dtype.Complex64:
		number = v.Complex()
	default:
		return Refuse(operation, "a value of type %T is no operand for an array of %v", value, t)
	}
	w := &work{op: expr.Constant}
	switch least, most := t.Range(); {
	case t == dtype.Complex64:
		return Apply(expr.Complex, Scalar(on, operation, dtype.Float32, real(number)), Scalar(on, operation, dtype.Float32, imag(number)))
	case t.IsFloat():
		w.words[0] = math.Float64bits(real(number))
	case !isInteger || real(number) < least || real(number) > most:
		return Refuse(operation, "%v cannot hold %v; cast the array first", t, value)
	default:
		w.words[0] = uint64(integer)
	}
	return on.pending(operation, t, nil, w)
}

// Reduce returns a reduction along the axes, or along all if there are none. With keep, those
// axes stay, with one element. A sum of integers is an int64, which wraps.
func Reduce(op expr.Op, a Array, axes []int, keep bool) Array {
	return reduce(op, false, a, axes, keep)
}

// ReduceChecked is [Reduce], but a sum that int64 cannot hold is an [expr.ErrOverflow].
func ReduceChecked(op expr.Op, a Array, axes []int, keep bool) Array {
	return reduce(op, true, a, axes, keep)
}

func reduce(op expr.Op, checked bool, a Array, axes []int, keep bool) Array {
	name, t := op.String(), a.Type()
	reduced, err := a.axisSet(name, axes)
	switch {
	case a.node == nil:
		return a
	case err != nil:
		return Failed(err)
	case op == expr.Sum && expr.Not.Takes(t):
		a, t = a.Cast(dtype.Int64), dtype.Int64
	case !op.Takes(t):
		return refuseType(op, t)
	case t == dtype.Complex64:
		re, im := parts(a)
		return Apply(expr.Complex, Reduce(op, re, axes, keep), Reduce(op, im, axes, keep))
	case op == expr.ArgMin || op == expr.ArgMax:
		t = dtype.Int64
	}
	if a.node == nil {
		return a
	}
	if len(axes) == 0 {
		reduced = 1<<a.Rank() - 1
	}
	var shape []int
	for axis, side := range a.Shape() {
		switch {
		case reduced>>axis&1 == 0:
			shape = append(shape, side)
		case side == 0 && op >= expr.Min:
			return Refuse(name, "axis %d of shape %s is empty", axis, Spell(a.Shape()))
		case keep:
			shape = append(shape, 1)
		}
	}
	switch {
	case a.Size() > 0:
	case op == expr.Sum || op >= expr.Min:
		return Scalar(a.node.on, name, t, 0).Broadcast(shape...)
	default:
		return Scalar(a.node.on, name, t, math.NaN()).Broadcast(shape...)
	}
	checked = checked && op == expr.Sum && t == dtype.Int64
	return a.node.on.pending(name, t, shape, &work{op: op, checked: checked, operands: []Array{a}, reduced: reduced})
}
