package exprgo

import (
	"math"

	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

type (
	integer interface{ uint8 | int32 | uint32 | int64 }
	float   interface{ float32 | float64 }
	number  interface{ integer | float }
)

// A form is the loops for operands of one type. Blocks are passed as their bytes.
type form interface {
	typed(block []byte) any
	constant(out []byte, word uint64)
	gather(out, memory []byte, w *walk, first int)
	scatter(memory, values []byte, w *walk, first int)
	apply(s *expr.Step, out []byte, args [3][]byte)
	reducer(op expr.Op) reducer
}

var forms = [...]form{
	dtype.Bool: integers[uint8]{}, dtype.Uint8: integers[uint8]{}, dtype.Int32: integers[int32]{}, dtype.Uint32: integers[uint32]{},
	dtype.Int64: integers[int64]{}, dtype.Float32: floats[float32]{}, dtype.Float64: floats[float64]{},
}

type (
	common[T number]    struct{}
	integers[T integer] struct{ common[T] }
	floats[T float]     struct{ common[T] }
)

func (common[T]) typed(block []byte) any { return expr.Slice[T](block) }

func (integers[T]) constant(out []byte, word uint64) { fill(expr.Slice[T](out), T(word)) }

func (floats[T]) constant(out []byte, word uint64) {
	fill(expr.Slice[T](out), T(math.Float64frombits(word)))
}

// operands returns two blocks of one length, which lets the compiler drop its checks of
// bounds. A unary operation gets its operand twice.
func operands[T number](args [3][]byte) (a, b []T) {
	if a = expr.Slice[T](args[0]); args[1] == nil {
		return a, a
	}
	return a, expr.Slice[T](args[1])[:len(a)]
}

func (common[T]) apply(s *expr.Step, result []byte, args [3][]byte) {
	switch s.Op {
	case expr.Where:
		where(expr.Slice[T](result), args[0], expr.Slice[T](args[1]), expr.Slice[T](args[2]))
		return
	case expr.Cast:
		cast(s.Type, result, expr.Slice[T](args[0]))
		return
	}
	a, b := operands[T](args)
	if s.Op.Compares() {
		compare(s.Op, result, a, b)
		return
	}
	switch out := expr.Slice[T](result)[:len(a)]; s.Op {
	case expr.Add:
		add(out, a, b)
	case expr.Sub:
		sub(out, a, b)
	case expr.Mul:
		mul(out, a, b)
	case expr.Neg:
		for i, x := range a {
			out[i] = -x
		}
	case expr.Minimum:
		for i, x := range a {
			out[i] = min(x, b[i])
		}
	case expr.Maximum:
		for i, x := range a {
			out[i] = max(x, b[i])
		}
	case expr.Sign:
		for i, x := range a {
			out[i] = sign(x)
		}
	}
}

func (f integers[T]) apply(s *expr.Step, result []byte, args [3][]byte) {
	switch s.Op {
	case expr.Not, expr.And, expr.Or, expr.Xor, expr.Abs, expr.Div, expr.Mod, expr.Pow:
	default:
		f.common.apply(s, result, args)
		return
	}
	a, b := operands[T](args)
	ones := ^T(0)
	if s.Type == dtype.Bool {
		ones = 1
	}
	switch out := expr.Slice[T](result)[:len(a)]; s.Op {
	case expr.Not:
		for i, x := range a {
			out[i] = x ^ ones
		}
	case expr.And:
		for i, x := range a {
			out[i] = x & b[i]
		}
	case expr.Or:
		for i, x := range a {
			out[i] = x | b[i]
		}
	case expr.Xor:
		for i, x := range a {
			out[i] = x ^ b[i]
		}
	case expr.Abs:
		for i, x := range a {
			out[i] = x * sign(x)
		}
	case expr.Div:
		for i, x := range a {
			out[i], _ = divide(x, b[i])
		}
	case expr.Mod:
		for i, x := range a {
			_, out[i] = divide(x, b[i])
		}
	case expr.Pow:
		for i, x := range a {
			out[i] = power(x, b[i])
		}
	}
}

func (f floats[T]) apply(s *expr.Step, result []byte, args [3][]byte) {
	if s.Op == expr.Where || s.Op == expr.Cast || s.Op.Compares() {
		f.common.apply(s, result, args)
		return
	}
	a, b := operands[T](args)
	if s.Type == dtype.Float32 && fast32[s.Op] != nil {
		fast32[s.Op](expr.Slice[float32](result), expr.Slice[float32](args[0]))
		return
	}
	switch out := expr.Slice[T](result)[:len(a)]; s.Op {
	case expr.Div:
		div(out, a, b)
	case expr.Abs:
		for i, x := range a {
			out[i] = T(math.Abs(float64(x)))
		}
	case expr.Sqrt:
		for i, x := range a {
			out[i] = T(math.Sqrt(float64(x)))
		}
	case expr.Exp, expr.Log, expr.Sin, expr.Cos, expr.Tanh, expr.Floor, expr.Ceil, expr.Round:
		function := ofOne[s.Op]
		for i, x := range a {
			out[i] = T(function(float64(x)))
		}
	case expr.Mod, expr.Pow, expr.Atan2, expr.Hypot:
		function := ofTwo[s.Op]
		for i, x := range a {
			out[i] = T(function(float64(x), float64(b[i])))
		}
	default:
		f.common.apply(s, result, args)
	}
}

// The commonest loops take four elements a turn, since Go's compiler unrolls none.

func add[T number](out, a, b []T) {
	i := 0
	for ; i+4 <= len(a); i += 4 {
		z, x, y := (*[4]T)(out[i:i+4]), (*[4]T)(a[i:i+4]), (*[4]T)(b[i:i+4])
		z[0], z[1], z[2], z[3] = x[0]+y[0], x[1]+y[1], x[2]+y[2], x[3]+y[3]
	}
	for ; i < len(a); i++ {
		out[i] = a[i] + b[i]
	}
}

func sub[T number](out, a, b []T) {
	i := 0
	for ; i+4 <= len(a); i += 4 {
		z, x, y := (*[4]T)(out[i:i+4]), (*[4]T)(a[i:i+4]), (*[4]T)(b[i:i+4])
		z[0], z[1], z[2], z[3] = x[0]-y[0], x[1]-y[1], x[2]-y[2], x[3]-y[3]
	}
	for ; i < len(a); i++ {
		out[i] = a[i] - b[i]
	}
}

func mul[T number](out, a, b []T) {
	i := 0
	for ; i+4 <= len(a); i += 4 {
		z, x, y := (*[4]T)(out[i:i+4]), (*[4]T)(a[i:i+4]), (*[4]T)(b[i:i+4])
		z[0], z[1], z[2], z[3] = x[0]*y[0], x[1]*y[1], x[2]*y[2], x[3]*y[3]
	}
	for ; i < len(a); i++ {
		out[i] = a[i] * b[i]
	}
}

func div[T float](out, a, b []T) {
	i := 0
	for ; i+4 <= len(a); i += 4 {
		z, x, y := (*[4]T)(out[i:i+4]), (*[4]T)(a[i:i+4]), (*[4]T)(b[i:i+4])
		z[0], z[1], z[2], z[3] = x[0]/y[0], x[1]/y[1], x[2]/y[2], x[3]/y[3]
	}
	for ; i < len(a); i++ {
		out[i] = a[i] / b[i]
	}
}

func compare[T number](op expr.Op, result []byte, a, b []T) {
	out, b := expr.Slice[bool](result)[:len(a)], b[:len(a)]
	switch op {
	case expr.Equal:
		for i, x := range a {
			out[i] = x == b[i]
		}
	case expr.NotEqual:
		for i, x := range a {
			out[i] = x != b[i]
		}
	case expr.Less:
		for i, x := range a {
			out[i] = x < b[i]
		}
	case expr.LessEqual:
		for i, x := range a {
			out[i] = x <= b[i]
		}
	case expr.Greater:
		for i, x := range a {
			out[i] = x > b[i]
		}
	case expr.GreaterEqual:
		for i, x := range a {
			out[i] = x >= b[i]
		}
	}
}

// where indexes a pair, since a branch on the data would often be mispredicted.
func where[T number](out []T, condition []uint8, a, b []T) {
	for i, c := range condition {
		out[i] = [2]T{b[i], a[i]}[c&1]
	}
}

func cast[T number](to dtype.Type, out []byte, a []T) {
	switch to {
	case dtype.Bool:
		truths := expr.Slice[bool](out)
		for i, x := range a {
			truths[i] = x != 0
		}
	case dtype.Uint8:
		convert(out, a)
	case dtype.Int32:
		convert(expr.Slice[int32](out), a)
	case dtype.Uint32:
		convert(expr.Slice[uint32](out), a)
	case dtype.Int64:
		convert(expr.Slice[int64](out), a)
	case dtype.Float32:
		convert(expr.Slice[float32](out), a)
	default:
		convert(expr.Slice[float64](out), a)
	}
}

func convert[To, From number](out []To, a []From) {
	out = out[:len(a)]
	if dtype.Of[To]().IsFloat() || !dtype.Of[From]().IsFloat() {
		for i, x := range a {
			out[i] = To(x)
		}
		return
	}
	least, most := dtype.Of[To]().Range()
	for i, x := range a {
		switch v := float64(x); {
		case v <= least:
			out[i] = To(least)
		case v >= most:
			out[i] = To(least) - 1 // wraps to the greatest, which a float64 may not hold
		case math.IsNaN(v):
			out[i] = 0
		default:
			out[i] = To(x)
		}
	}
}
