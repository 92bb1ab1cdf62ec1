package arrays

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Stencil sets dst[i] to the sum of weights[k] × src[i+k-radius], where there
// are 2 × radius + 1 weights. It sums in float64. dst does not overlap src.
func Stencil[T Float](ctx context.Context, dst, src, weights []T, rule border.Rule) error {
	return parallel.For(ctx, len(src), 1<<18/len(weights), func(from, to int) {
		spare := make([]T, len(weights))
		for i := from; i < to; i++ {
			window := stencilWindow(spare, src, i, rule)
			if window == nil {
				dst[i] = src[i]
				continue
			}
			sum := 0.0
			for k, v := range window {
				sum += float64(weights[k]) * float64(v)
			}
			dst[i] = T(sum)
		}
	})
}

// stencilWindow returns the len(spare) elements around src[i], in spare if they
// cross an end. It returns nil if the border keeps src[i] as it is.
func stencilWindow[T Float](spare, src []T, i int, rule border.Rule) []T {
	first := i - len(spare)/2
	if first >= 0 && first+len(spare) <= len(src) {
		return src[first : first+len(spare)]
	}
	if rule == border.Fixed {
		return nil
	}
	for k := range spare {
		spare[k] = bordered(src, first+k, rule)
	}
	return spare
}

// bordered returns values[i], for any i. The border is not border.Fixed.
func bordered[T Float](values []T, i int, rule border.Rule) T {
	if i = rule.Index(i, len(values)); i < 0 {
		return 0
	}
	return values[i]
}

// CheckStencil returns an error if an element of got is further from the true
// sum than 1e-5 of the sum of its terms' magnitudes, or 1e-12 for float64.
func CheckStencil[T Float](ctx context.Context, got, src, weights []T, rule border.Rule) error {
	want := make([]T, len(src))
	if err := Stencil(ctx, want, src, weights, rule); err != nil {
		return err
	}
	spare := make([]T, len(weights))
	return checkField(ctx, got, want, func(i int) (scale float64) {
		for k, v := range stencilWindow(spare, src, i, rule) {
			scale += math.Abs(float64(weights[k]) * float64(v))
		}
		return scale
	})
}

// checkField compares got with want, relative to each element's scale. What is
// not finite must match exactly, but any NaN is as good as another.
func checkField[T Float](ctx context.Context, got, want []T, scale func(i int) float64) error {
	if len(got) != len(want) {
		return Equal(got, want)
	}
	// A device may flush numbers under the smallest normal one to zero.
	tolerance, smallest := 1e-5, 0x1p-126
	if dtype.Of[T]() == dtype.Float64 {
		tolerance, smallest = 1e-12, 0x1p-1022
	}
	for i := range got {
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		g, w := float64(got[i]), float64(want[i])
		if g == w || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		off := math.Abs(g - w)
		if math.IsNaN(off) || math.IsInf(off, 0) {
			return fmt.Errorf("element %d is %v, and should be %v", i, got[i], want[i])
		}
		if allowed := tolerance*scale(i) + smallest; off > allowed {
			return fmt.Errorf("element %d is %v, and should be within %.3g of %v", i, got[i], allowed, want[i])
		}
	}
	return nil
}
