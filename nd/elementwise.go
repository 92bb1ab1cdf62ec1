package nd

import (
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// An Operand is an [Array] of the receiver's type, or a Go number or bool. A number is rounded
// for an array of floats, and must fit an array of integers exactly.
type Operand any

func (a Array[T]) operand(op expr.Op, b Operand) lazy.Array {
	if b, ok := b.(AnyArray); ok {
		return graphOf(b)
	}
	return lazy.Scalar(a.lazy.Device(), op.String(), dtype.Of[T](), b)
}

func (a Array[T]) unary(op expr.Op) Array[T] { return Array[T]{lazy.Apply(op, a.lazy)} }

func (a Array[T]) binary(op expr.Op, b Operand) Array[T] {
	return Array[T]{lazy.Apply(op, a.lazy, a.operand(op, b))}
}

func (a Array[T]) compare(op expr.Op, b Operand) Array[bool] { return Array[bool](a.binary(op, b)) }

// Add returns a + b.
func (a Array[T]) Add(b Operand) Array[T] { return a.binary(expr.Add, b) }

// Sub returns a − b.
func (a Array[T]) Sub(b Operand) Array[T] { return a.binary(expr.Sub, b) }

// Mul returns a × b.
func (a Array[T]) Mul(b Operand) Array[T] { return a.binary(expr.Mul, b) }

// Div returns a ÷ b. Integers round down and give 0 where b is 0, as with NumPy's //.
func (a Array[T]) Div(b Operand) Array[T] { return a.binary(expr.Div, b) }

// Mod returns what a ÷ b leaves, with the sign of b. Integers give 0 where b is 0.
func (a Array[T]) Mod(b Operand) Array[T] { return a.binary(expr.Mod, b) }

// Minimum returns the lesser of a and b, or NaN if either is.
func (a Array[T]) Minimum(b Operand) Array[T] { return a.binary(expr.Minimum, b) }

// Maximum returns the greater of a and b, or NaN if either is.
func (a Array[T]) Maximum(b Operand) Array[T] { return a.binary(expr.Maximum, b) }

// Atan2 returns the angle of the point with y = a and x = b.
func (a Array[T]) Atan2(b Operand) Array[T] { return a.binary(expr.Atan2, b) }

// Hypot returns √(a² + b²), with no overflow on the way.
func (a Array[T]) Hypot(b Operand) Array[T] { return a.binary(expr.Hypot, b) }

// And returns a and b, bit by bit for integers.
func (a Array[T]) And(b Operand) Array[T] { return a.binary(expr.And, b) }

// Or returns a or b, bit by bit for integers.
func (a Array[T]) Or(b Operand) Array[T] { return a.binary(expr.Or, b) }

// Xor returns a or b but not both, bit by bit for integers.
func (a Array[T]) Xor(b Operand) Array[T] { return a.binary(expr.Xor, b) }

// Pow returns a to the power b. A negative power of an integer other than ±1 is 0.
func (a Array[T]) Pow(b Operand) Array[T] { return a.binary(expr.Pow, b) }

// Square returns a × a.
func (a Array[T]) Square() Array[T] { return a.Mul(a) }

// Clip returns a, brought within low…high.
func (a Array[T]) Clip(low, high Operand) Array[T] { return a.Maximum(low).Minimum(high) }

// Reciprocal returns 1 ÷ a.
func (a Array[T]) Reciprocal() Array[T] {
	if a.Err() != nil {
		return a
	}
	return Array[T]{a.operand(expr.Div, 1)}.Div(a)
}

// Abs returns the magnitude. That of a complex number is complex too: see [Magnitude].
func (a Array[T]) Abs() Array[T] { return Cast[T](a.unary(expr.Abs)) }

// Neg returns −a.
func (a Array[T]) Neg() Array[T] { return a.unary(expr.Neg) }

// Sign returns −1, 0 or 1, or NaN for NaN.
func (a Array[T]) Sign() Array[T] { return a.unary(expr.Sign) }

// Not returns the opposite, bit by bit for integers.
func (a Array[T]) Not() Array[T] { return a.unary(expr.Not) }

// Sqrt returns the square root.
func (a Array[T]) Sqrt() Array[T] { return a.unary(expr.Sqrt) }

// Exp returns e to the power a.
func (a Array[T]) Exp() Array[T] { return a.unary(expr.Exp) }

// Log returns the natural logarithm.
func (a Array[T]) Log() Array[T] { return a.unary(expr.Log) }

// Sin returns the sine.
func (a Array[T]) Sin() Array[T] { return a.unary(expr.Sin) }

// Cos returns the cosine.
func (a Array[T]) Cos() Array[T] { return a.unary(expr.Cos) }

// Tanh returns the hyperbolic tangent.
func (a Array[T]) Tanh() Array[T] { return a.unary(expr.Tanh) }

// Floor returns the greatest whole number that is not above a.
func (a Array[T]) Floor() Array[T] { return a.unary(expr.Floor) }

// Ceil returns the least whole number that is not below a.
func (a Array[T]) Ceil() Array[T] { return a.unary(expr.Ceil) }

// Round returns the nearest whole number, and the even one of two.
func (a Array[T]) Round() Array[T] { return a.unary(expr.Round) }

// Conj returns the complex conjugate.
func (a Array[T]) Conj() Array[T] { return a.unary(expr.Conj) }

// Equal returns a = b.
func (a Array[T]) Equal(b Operand) Array[bool] { return a.compare(expr.Equal, b) }

// NotEqual returns a ≠ b.
func (a Array[T]) NotEqual(b Operand) Array[bool] { return a.compare(expr.NotEqual, b) }

// Less returns a < b.
func (a Array[T]) Less(b Operand) Array[bool] { return a.compare(expr.Less, b) }

// LessEqual returns a ≤ b.
func (a Array[T]) LessEqual(b Operand) Array[bool] { return a.compare(expr.LessEqual, b) }

// Greater returns a > b.
func (a Array[T]) Greater(b Operand) Array[bool] { return a.compare(expr.Greater, b) }

// GreaterEqual returns a ≥ b.
func (a Array[T]) GreaterEqual(b Operand) Array[bool] { return a.compare(expr.GreaterEqual, b) }

// IsNaN returns where a is not a number.
func (a Array[T]) IsNaN() Array[bool] { return a.NotEqual(a) }

// Where returns a where the condition holds, and b elsewhere.
func Where[T Element](condition Array[bool], a Array[T], b Operand) Array[T] {
	return Array[T]{lazy.Apply(expr.Where, condition.lazy, a.lazy, a.operand(expr.Where, b))}
}

// Cast converts the elements, as in Cast[float32](a). An integer wraps into a narrower one.
// A float that becomes an integer loses its fraction and saturates, and NaN gives 0. All
// but 0 is true. Complex numbers are refused: see [Real] and [Magnitude].
func Cast[To, From Element](a Array[From]) Array[To] { return Array[To]{a.lazy.Cast(dtype.Of[To]())} }

// Complex returns re + im × i.
func Complex(re Array[float32], im Operand) Array[complex64] {
	return Array[complex64](re.binary(expr.Complex, im))
}

// Real returns the real parts.
func Real(z Array[complex64]) Array[float32] { return Array[float32](z.unary(expr.Real)) }

// Imag returns the imaginary parts.
func Imag(z Array[complex64]) Array[float32] { return Array[float32](z.unary(expr.Imag)) }

// Magnitude returns the absolute values.
func Magnitude(z Array[complex64]) Array[float32] { return Array[float32](z.unary(expr.Abs)) }
