package exprgo

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/array/expr"
)

var (
	ofOne = map[expr.Op]func(float64) float64{
		expr.Exp: math.Exp, expr.Log: math.Log, expr.Sin: sine64, expr.Cos: cosine64, expr.Tanh: math.Tanh,
		expr.Floor: math.Floor, expr.Ceil: math.Ceil, expr.Round: math.RoundToEven,
	}
	ofTwo  = map[expr.Op]func(a, b float64) float64{expr.Mod: modulo, expr.Pow: math.Pow, expr.Atan2: math.Atan2, expr.Hypot: math.Hypot}
	fast32 = [expr.Where]func(out, a []float32){
		expr.Exp: exp32,
		expr.Sin: func(out, a []float32) { sine32(out, a, 0, math.Sin) },
		expr.Cos: func(out, a []float32) { sine32(out, a, 0.5, math.Cos) },
	}
)

func sign[T number](x T) T {
	var zero T
	switch {
	case x > 0:
		return 1
	case x < 0:
		return zero - 1
	default:
		return x + zero // NaN, or 0 without its sign
	}
}

// divide rounds down, so that the remainder has the sign of b.
func divide[T integer](a, b T) (quotient, remainder T) {
	if b == 0 {
		return 0, 0
	}
	if quotient, remainder = a/b, a%b; remainder != 0 && remainder < 0 != (b < 0) {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

func modulo(a, b float64) float64 {
	switch m := math.Mod(a, b); {
	case m == 0:
		return math.Copysign(0, b)
	case m < 0 != (b < 0):
		return m + b
	default:
		return m
	}
}

func power[T integer](base, exponent T) T {
	if exponent < 0 {
		if base != 1 && base+1 != 0 {
			return 0
		}
		exponent &= 1
	}
	result := T(1)
	for ; exponent != 0; exponent, base = exponent>>1, base*base {
		if exponent&1 != 0 {
			result *= base
		}
	}
	return result
}

// overflows reports whether a checked step has wrapped in a block.
func overflows(s *expr.Step, result []byte, args [3][]byte) bool {
	if s.Op == expr.Cast {
		least, most := s.Type.Range()
		sums := expr.Slice[int64](args[0])
		return slices.Min(sums) < int64(least) || slices.Max(sums) > int64(most)
	}
	a, b := operands[int64](args)
	for i, r := range expr.Slice[int64](result) {
		if wrapped(s.Op, a[i], b[i], r) {
			return true
		}
	}
	return false
}

// wrapped reports whether r, the result of an operation on a and b, is not the true one.
func wrapped(op expr.Op, a, b, r int64) bool {
	switch op {
	case expr.Add:
		return (a^r)&(b^r) < 0
	case expr.Sub:
		return (a^b)&(a^r) < 0
	case expr.Mul:
		return a != 0 && (r/a != b || a == -1 && b == math.MinInt64)
	case expr.Div:
		return a == math.MinInt64 && b == -1
	case expr.Pow:
		product := int64(1)
		for ; b > 0 && (a > 1 || a < -1); b-- { // overflows within 64 turns
			if wrapped(expr.Mul, product, a, product*a) {
				return true
			}
			product *= a
		}
		return false
	default:
		return a == math.MinInt64
	}
}

// Adding rounder to a small float64 leaves the nearest integer in the sum's low bits.
const rounder = 0x1.8p52

// powersOfTwo has the bits of 2^(i/64), less what exp32 adds to them along with the exponent.
var powersOfTwo = func() (table [64]uint64) {
	for i := range table {
		table[i] = math.Float64bits(math.Exp2(float64(i)/64)) - uint64(i)<<46
	}
	return table
}()

// exp32 writes eˣ as 2^(k/64) × eʳ. A table has the first factor, and r is so small that three
// terms of the series give the second to float32's precision.
func exp32(out, a []float32) {
	out = out[:len(a)]
	for i, x := range a {
		v := float64(x)
		if !(math.Abs(v) < 700) {
			out[i] = float32(math.Exp(v))
			continue
		}
		k := v*(64/math.Ln2) + rounder
		bits, r := math.Float64bits(k), v-(k-rounder)*(math.Ln2/64)
		out[i] = float32(math.Float64frombits(powersOfTwo[bits%64]+bits<<46) * (1 + r + r*r*0.5))
	}
}

// sine32 gives sin(x + turn × π) as ± sin r, where r lies within ±π/2. Large arguments go to exact.
func sine32(out, a []float32, turn float64, exact func(float64) float64) {
	const piHigh = 0x1.921fb544p1 // so short that its multiples are exact
	out = out[:len(a)]
	for i, x := range a {
		v := float64(x)
		if !(math.Abs(v) < 1e5) || v == 0 {
			out[i] = float32(exact(v))
			continue
		}
		k := v*(1/math.Pi) + turn + rounder
		halves := k - rounder - turn
		r := v - halves*piHigh - halves*(math.Pi-piHigh)
		s := r * r
		s2 := s * s
		series := 1 - s*(1.0/6) + s2*(1.0/120-s*(1.0/5040)) + s2*s2*(1.0/362880-s*(1.0/39916800)+s2*(1.0/6227020800))
		out[i] = float32(math.Float64frombits(math.Float64bits(r*series) ^ math.Float64bits(k)<<63))
	}
}
