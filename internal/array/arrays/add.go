package arrays

import (
	"context"

	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Add sets dst[i] = a[i] + b[i]. dst may be a or b.
func Add[T Number](ctx context.Context, dst, a, b []T) error {
	return parallel.For(ctx, len(dst), 1<<16, func(from, to int) {
		dst, a, b := dst[from:to], a[from:to], b[from:to]
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	})
}

// AddConstant sets dst[i] = a[i] + c. dst may be a.
func AddConstant[T Number](ctx context.Context, dst, a []T, c T) error {
	return parallel.For(ctx, len(dst), 1<<16, func(from, to int) {
		dst, a := dst[from:to], a[from:to]
		for i := range dst {
			dst[i] = a[i] + c
		}
	})
}
