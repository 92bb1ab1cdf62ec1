package lazy

import (
	"math"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

func parts(z Array) (re, im Array) { return Apply(expr.Real, z), Apply(expr.Imag, z) }

// applyComplex spells an operation on complex numbers as operations on their parts, so that
// no kernel needs to know of them.
func applyComplex(op expr.Op, operands []Array) Array {
	add := func(x, y Array) Array { return Apply(expr.Add, x, y) }
	sub := func(x, y Array) Array { return Apply(expr.Sub, x, y) }
	mul := func(x, y Array) Array { return Apply(expr.Mul, x, y) }
	div := func(x, y Array) Array { return Apply(expr.Div, x, y) }
	join := func(re, im Array) Array { return Apply(expr.Complex, re, im) }
	number := func(v float64) Array { return Scalar(operands[0].node.on, op.String(), dtype.Float32, v) }

	// The last operand is c + di, and the one before it a + bi.
	c, d := parts(operands[len(operands)-1])
	switch op {
	case expr.Copy, expr.Neg:
		return join(Apply(op, c), Apply(op, d))
	case expr.Conj:
		return join(c, Apply(expr.Neg, d))
	case expr.Abs:
		return Apply(expr.Hypot, c, d)
	case expr.Exp:
		length := Apply(expr.Exp, c)
		d = Apply(expr.Where, Apply(expr.Equal, c, number(math.Inf(-1))), number(0), d) // no angle matters there
		isReal := Apply(expr.Equal, d, number(0))                                       // or an infinite length would give NaN
		return join(mul(length, Apply(expr.Cos, d)), Apply(expr.Where, isReal, d, mul(length, Apply(expr.Sin, d))))
	}
	a, b := parts(operands[len(operands)-2])
	switch op {
	case expr.Where:
		return join(Apply(op, operands[0], a, c), Apply(op, operands[0], b, d))
	case expr.Equal:
		return Apply(expr.And, Apply(op, a, c), Apply(op, b, d))
	case expr.NotEqual:
		return Apply(expr.Or, Apply(op, a, c), Apply(op, b, d))
	case expr.Mul:
		return join(sub(mul(a, c), mul(b, d)), add(mul(a, d), mul(b, c)))
	case expr.Div:
		// Smith's method scales the divisor to u + vi, whose larger part is 1, so that no square overflows.
		wide := Apply(expr.GreaterEqual, Apply(expr.Abs, c), Apply(expr.Abs, d))
		u := Apply(expr.Where, wide, number(1), div(c, d))
		v := Apply(expr.Where, wide, Apply(expr.Where, Apply(expr.Equal, d, number(0)), d, div(d, c)), number(1))
		scale := add(mul(c, u), mul(d, v))
		return join(div(add(mul(a, u), mul(b, v)), scale), div(sub(mul(b, u), mul(a, v)), scale))
	default:
		return join(Apply(op, a, c), Apply(op, b, d))
	}
}
