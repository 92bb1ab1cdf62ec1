package exprgo

import (
	"math"
	"math/big"
	"sync"
)

// From 2²⁹ on, package math reduces an angle only to within 1e-16. That costs a result near 0 its
// last digits, which NumPy and OpenCL keep. So those few results are computed again.

func sine64(x float64) float64   { return refine(math.Sin(x), x, 0) }
func cosine64(x float64) float64 { return refine(math.Cos(x), x, 0.5) }

// refine returns sin(x + phase × π), of which rough is an estimate.
func refine(rough, x, phase float64) float64 {
	if isHard := math.Abs(x) >= 1<<29 && math.Abs(rough) < 0.01; !isHard {
		return rough
	}
	halfTurns := precise(math.Abs(x))
	halfTurns.Quo(halfTurns, pi()).Add(halfTurns, precise(phase))
	nearest, _ := precise(0).Add(halfTurns, precise(0.5)).Int(nil)
	rest, _ := halfTurns.Sub(halfTurns, precise(0).SetInt(nearest)).Float64()
	if nearest.Bit(0) == 1 != (x < 0 && phase == 0) {
		rest = -rest
	}
	return math.Sin(math.Pi * rest)
}

// precise returns v with enough bits to reduce the largest float64.
func precise(v float64) *big.Float { return new(big.Float).SetPrec(1200).SetFloat64(v) }

// pi sums Euler's series 2 (1 + 1/3 (1 + 2/5 (1 + …))), which gains a bit with each term.
var pi = sync.OnceValue(func() *big.Float {
	sum := precise(2)
	for k := 1200.0; k > 0; k-- {
		sum.Mul(sum, precise(k)).Quo(sum, precise(2*k+1)).Add(sum, precise(2))
	}
	return sum
})
