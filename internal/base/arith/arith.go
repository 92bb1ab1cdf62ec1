// Package arith has the arithmetic of sizes and counts that Go's library lacks.
package arith

import (
	"math/bits"
)

// CeilDiv returns a ÷ b, rounded up. Neither is negative.
func CeilDiv[T int | uint64](a, b T) T { return (a + b - 1) / b }

// RoundUp returns the least multiple of b that is at least a.
func RoundUp[T int | uint64](a, b T) T { return CeilDiv(a, b) * b }

// OneIf returns 1 for true and 0 for false.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// PowerOfTwo returns the largest power of two that is at most n, kept within low…high.
// low is a power of two itself.
func PowerOfTwo(n, low, high int) int { return 1 << (bits.Len(uint(min(max(n, low), high))) - 1) }
