package arrays

import (
	"context"
	"errors"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

const (
	// Sums are taken in pieces of a fixed length and joined in order, so that
	// the number of cores has no bearing on their rounding.
	reducePiece = 1 << 16
	// So many terms are added plainly before their sum joins a runningSum.
	reduceBlock = 128
)

// A runningSum keeps what its additions round away, so that its error does not
// grow with their number.
type runningSum struct{ plain, lost float64 }

func (s runningSum) plus(x float64) runningSum {
	sum := s.plain + x
	taken := sum - s.plain
	return runningSum{sum, s.lost + (s.plain - (sum - taken)) + (x - taken)}
}

func (s runningSum) value() float64 {
	if s.lost-s.lost != 0 { // an infinity or a NaN, which the plain sum has dealt with
		return s.plain
	}
	return s.plain + s.lost
}

// reducePieces returns the result of each piece of 0…n.
func reducePieces[R any](ctx context.Context, n int, result func(from, to int) R) ([]R, error) {
	results := make([]R, (n+reducePiece-1)/reducePiece)
	err := parallel.For(ctx, n, reducePiece, func(from, to int) { results[from/reducePiece] = result(from, to) })
	return results, err
}

// Sum adds up src. S is T for floats, which are added as float64, and int64 for
// integers, which wrap.
func Sum[S, T Number](ctx context.Context, src []T) (S, error) {
	return sumOfTerms[S](ctx, src, nil)
}

// Dot is [Sum] of the products a[i] × b[i], which are taken in 64 bits.
func Dot[S, T Number](ctx context.Context, a, b []T) (S, error) {
	return sumOfTerms[S](ctx, a, b)
}

// sumOfTerms sums a, or its products with b if there is one.
func sumOfTerms[S, T Number](ctx context.Context, a, b []T) (S, error) {
	if dtype.Of[T]().IsFloat() {
		pieces, err := reducePieces(ctx, len(a), func(from, to int) float64 { return floatSum(a, b, from, to) })
		var sum runningSum
		for _, piece := range pieces {
			sum = sum.plus(piece)
		}
		return S(sum.value()), err
	}
	pieces, err := reducePieces(ctx, len(a), func(from, to int) int64 { return plainSum[int64](a, b, from, to) })
	return S(plainSum[int64](pieces, nil, 0, len(pieces))), err
}

func floatSum[T Number](a, b []T, from, to int) float64 {
	var sum runningSum
	for ; from < to; from += reduceBlock {
		sum = sum.plus(plainSum[float64](a, b, from, min(from+reduceBlock, to)))
	}
	return sum.value()
}

func plainSum[W int64 | float64, T Number](a, b []T, from, to int) (sum W) {
	a = a[from:to]
	if b == nil {
		for _, x := range a {
			sum += W(x)
		}
		return sum
	}
	for i, y := range b[from:to] {
		sum += W(a[i]) * W(y)
	}
	return sum
}

// Min returns the least element, or NaN if there is one. −0 is less than 0.
func Min[T Number](ctx context.Context, src []T) (T, error) {
	return reduceExtreme(ctx, src, func(values []T) T {
		least := values[0]
		for _, x := range values {
			if x > least { // nearly always, and quicker than min
				continue
			}
			least = min(least, x)
		}
		return least
	})
}

// Max returns the greatest element, or NaN if there is one.
func Max[T Number](ctx context.Context, src []T) (T, error) {
	return reduceExtreme(ctx, src, func(values []T) T {
		greatest := values[0]
		for _, x := range values {
			if x < greatest {
				continue
			}
			greatest = max(greatest, x)
		}
		return greatest
	})
}

func reduceExtreme[T Number](ctx context.Context, src []T, extreme func([]T) T) (T, error) {
	if len(src) == 0 {
		return 0, errors.New("an empty array has no least or greatest element")
	}
	pieces, err := reducePieces(ctx, len(src), func(from, to int) T { return extreme(src[from:to]) })
	return extreme(pieces), err
}
