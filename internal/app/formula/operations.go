package formula

import (
	"go/token"
	"strings"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// An operation is an operator or a function. It has one of each and whole.
type operation struct {
	// form is a function's line in the help, and says what it takes: arrays, which are x, y
	// and c, and then whole numbers. Brackets make one optional, and … allows any number.
	form  string
	each  func(e *evaluation, args []value) lazy.Array // element by element, so numbers give a number
	whole func(arrays []lazy.Array, numbers []int) lazy.Array
}

var prefixes = map[token.Token]*operation{token.SUB: {each: arithmetic(expr.Neg)}, token.NOT: {each: logic(expr.Not)}}

var operators = map[token.Token]*operation{
	token.ADD: {each: arithmetic(expr.Add)}, token.SUB: {each: arithmetic(expr.Sub)}, token.MUL: {each: arithmetic(expr.Mul)},
	token.QUO: {each: floating(expr.Div)}, token.REM: {each: arithmetic(expr.Mod)},
	token.EQL: {each: comparison(expr.Equal)}, token.NEQ: {each: comparison(expr.NotEqual)},
	token.LSS: {each: comparison(expr.Less)}, token.LEQ: {each: comparison(expr.LessEqual)},
	token.GTR: {each: comparison(expr.Greater)}, token.GEQ: {each: comparison(expr.GreaterEqual)},
	token.LAND: {each: logic(expr.And)}, token.LOR: {each: logic(expr.Or)},
}

var functions = []*operation{
	{form: "abs(x)", each: arithmetic(expr.Abs)},
	{form: "sqrt(x)", each: floating(expr.Sqrt)},
	{form: "exp(x)", each: floating(expr.Exp)},
	{form: "log(x)", each: floating(expr.Log)},
	{form: "sin(x)", each: floating(expr.Sin)},
	{form: "cos(x)", each: floating(expr.Cos)},
	{form: "tanh(x)", each: floating(expr.Tanh)},
	{form: "floor(x)", each: floor},
	{form: "pow(x, y)", each: power},
	{form: "minimum(x, y)", each: choice(expr.Minimum)},
	{form: "maximum(x, y)", each: choice(expr.Maximum)},
	{form: "where(c, x, y)", each: where},
	{form: "sum(x[, axis])", whole: reduction(expr.Sum)},
	{form: "mean(x[, axis])", whole: mean},
	{form: "std(x[, axis])", whole: deviation},
	{form: "min(x[, axis])", whole: reduction(expr.Min)},
	{form: "max(x[, axis])", whole: reduction(expr.Max)},
	{form: "argmin(x[, axis])", whole: reduction(expr.ArgMin)},
	{form: "argmax(x[, axis])", whole: reduction(expr.ArgMax)},
	{form: "cumsum(x[, axis])", whole: cumsum},
	{form: "sort(x[, axis])", whole: sorted},
	{form: "topk(x, k)", whole: topK},
	{form: "matmul(x, y)", whole: matmul},
	{form: "transpose(x[, axes…])", whole: func(x []lazy.Array, axes []int) lazy.Array { return x[0].Transpose(axes...) }},
	{form: "reshape(x, sides…)", whole: func(x []lazy.Array, sides []int) lazy.Array { return x[0].Reshape(sides...) }},
	{form: "fft(x)", whole: transform(lazy.Array.FFT)},
	{form: "ifft(x)", whole: transform(lazy.Array.IFFT)},
	{form: "fft2(x)", whole: transform(lazy.Array.FFT, -2, -1)},
	{form: "real(x)", each: realPart},
	{form: "imag(x)", each: imaginaryPart},
}

// Functions returns how each function is called, as in "sum(x[, axis])".
func Functions() (forms []string) {
	for _, op := range functions {
		forms = append(forms, op.form)
	}
	return forms
}

func (op *operation) name() string { return op.form[:strings.IndexByte(op.form, '(')] }

// takes reports whether a function can have n arguments.
func (op *operation) takes(n int) bool {
	most := strings.Count(op.form, ",") + 1
	return n >= most-strings.Count(op.form, "[") && (n <= most || strings.Contains(op.form, "…"))
}

// arrays returns how many arguments of a function of whole arrays come before its numbers.
func (op *operation) arrays() int { return 1 + strings.Count(op.form, ", y") }

// arithmetic is an operation that keeps integers whole.
func arithmetic(op expr.Op) func(*evaluation, []value) lazy.Array {
	return func(e *evaluation, args []value) lazy.Array {
		return lazy.ApplyChecked(op, e.promote(args, dtype.Int64)...)
	}
}

func floating(op expr.Op) func(*evaluation, []value) lazy.Array {
	return func(e *evaluation, args []value) lazy.Array { return lazy.Apply(op, e.promote(args, e.float)...) }
}

func choice(op expr.Op) func(*evaluation, []value) lazy.Array {
	return func(e *evaluation, args []value) lazy.Array { return lazy.Apply(op, e.promote(args, dtype.Bool)...) }
}

// comparison sets integers against floats in float64. In float32, 16777217 would equal 16777216.
func comparison(op expr.Op) func(*evaluation, []value) lazy.Array {
	return func(e *evaluation, args []value) lazy.Array {
		least := dtype.Int64
		for i, a := range args {
			if a.number == nil && a.Type() == dtype.Int64 && e.typeOf(args[1-i]).IsFloat() {
				least = dtype.Float64
			}
		}
		return lazy.Apply(op, e.promote(args, least)...)
	}
}

func logic(op expr.Op) func(*evaluation, []value) lazy.Array {
	return func(e *evaluation, args []value) lazy.Array {
		var truths []lazy.Array
		for _, a := range args {
			truths = append(truths, e.truth(a))
		}
		return lazy.Apply(op, truths...)
	}
}

func where(e *evaluation, args []value) lazy.Array {
	either := e.promote(args[1:], dtype.Bool)
	return lazy.Apply(expr.Where, e.truth(args[0]), either[0], either[1])
}

func floor(e *evaluation, args []value) lazy.Array {
	x := e.promote(args, dtype.Int64)[0]
	if x.Type() == dtype.Int64 {
		return x
	}
	return lazy.Apply(expr.Floor, x)
}

// power takes integers for floats where an exponent is written as a negative number. An array
// of exponents has one type, so a negative one among them is an error, as in NumPy.
func power(e *evaluation, args []value) lazy.Array {
	switch n, isWhole := args[1].number.(int64); {
	case isWhole && n == 2:
		return arithmetic(expr.Mul)(e, []value{args[0], args[0]})
	case isWhole && n < 0:
		return floating(expr.Pow)(e, args)
	}
	x := e.promote(args, dtype.Int64)
	if args[1].number == nil && x[1].Type() == dtype.Int64 && x[1].Size() > 0 {
		switch least, err := lazy.Values[int64](e.ctx, lazy.Reduce(expr.Min, x[1], nil, false)); {
		case err != nil:
			return lazy.Failed(err)
		case least[0] < 0:
			return lazy.Refuse("pow", "an integer to the power %d is no integer; multiply the base by 1.0", least[0])
		}
	}
	return lazy.ApplyChecked(expr.Pow, x...)
}

func realPart(e *evaluation, args []value) lazy.Array {
	x := e.promote(args, dtype.Bool)[0]
	if x.Type() != dtype.Complex64 {
		return x
	}
	return lazy.Apply(expr.Real, x)
}

func imaginaryPart(e *evaluation, args []value) lazy.Array {
	return lazy.Apply(expr.Imag, e.promote(args, dtype.Complex64)...)
}
