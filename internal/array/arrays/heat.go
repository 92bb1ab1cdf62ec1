package arrays

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// HeatLimit returns the largest alpha at which heat is stable in so many
// dimensions. Past it a cell's own weight is negative, and ripples grow.
func HeatLimit(dimensions int) float64 { return 1 / float64(2*dimensions) }

// Heat takes steps of u ← u + alpha × (west + east − 2u) on n cells.
// dst does not overlap src.
func Heat[T Float](ctx context.Context, dst, src []T, n, steps int, alpha T, rule border.Rule) error {
	return heatSteps(ctx, dst, src, steps, func(next, u []T, from, to int) {
		for i := max(from, 1); i < min(to, n-1); i++ {
			next[i] = u[i] + alpha*(u[i-1]+u[i+1]-2*u[i])
		}
		for _, i := range [2]int{0, n - 1} {
			switch {
			case i < from || i >= to:
			case rule == border.Fixed:
				next[i] = u[i]
			default:
				next[i] = u[i] + alpha*(bordered(u, i-1, rule)+bordered(u, i+1, rule)-2*u[i])
			}
		}
	})
}

// Heat2D takes steps of u ← u + alpha × (north + south + west + east − 4u) on
// rows × cols cells. dst does not overlap src.
func Heat2D[T Float](ctx context.Context, dst, src []T, rows, cols, steps int, alpha T, rule border.Rule) error {
	var zeros []T
	if rule == border.Zero && len(src) > 0 {
		zeros = make([]T, cols)
	}
	rowOf := func(u []T, y int) []T {
		switch {
		case y >= 0 && y < rows:
		case rule == border.Zero:
			return zeros
		case rule == border.Wrap:
			y = (y + rows) % rows
		default:
			y = min(max(y, 0), rows-1)
		}
		return u[y*cols:][:cols]
	}
	return heatSteps(ctx, dst, src, steps, func(next, u []T, from, to int) {
		for y := from / cols; y*cols < to; y++ {
			left, right := max(from-y*cols, 0), min(to-y*cols, cols)
			if rule == border.Fixed && (y == 0 || y == rows-1) {
				copy(rowOf(next, y)[left:right], rowOf(u, y)[left:right])
				continue
			}
			heatRow(rowOf(next, y), rowOf(u, y-1), rowOf(u, y), rowOf(u, y+1), left, right, alpha, rule)
		}
	})
}

// heatRow takes one step on the cells left…right-1 of the row u.
func heatRow[T Float](next, north, u, south []T, left, right int, alpha T, rule border.Rule) {
	for x := max(left, 1); x < min(right, len(u)-1); x++ {
		next[x] = u[x] + alpha*((north[x]+south[x])+(u[x-1]+u[x+1])-4*u[x])
	}
	for _, x := range [2]int{0, len(u) - 1} {
		switch {
		case x < left || x >= right:
		case rule == border.Fixed:
			next[x] = u[x]
		default:
			next[x] = u[x] + alpha*((north[x]+south[x])+(bordered(u, x-1, rule)+bordered(u, x+1, rule))-4*u[x])
		}
	}
}

// heatSteps repeats step, which makes the cells from…to-1 of next out of u.
func heatSteps[T Float](ctx context.Context, dst, src []T, steps int, step func(next, u []T, from, to int)) error {
	if steps == 0 || len(src) == 0 {
		return Copy(ctx, dst, src)
	}
	fields := [2][]T{dst} // they take turns, so that the last step writes dst
	if steps > 1 {
		fields[1] = make([]T, len(src))
	}
	for left, u := steps-1, src; left >= 0; left-- {
		next := fields[left%2]
		if err := parallel.For(ctx, len(u), 1<<16, func(from, to int) { step(next, u, from, to) }); err != nil {
			return err
		}
		u = next
	}
	return nil
}

// CheckHeat returns an error if a cell of got is further from the result of
// [Heat] than 1e-5 of the largest finite magnitude in src, or 1e-12 for float64.
func CheckHeat[T Float](ctx context.Context, got, src []T, n, steps int, alpha T, rule border.Rule) error {
	want := make([]T, len(src))
	if err := Heat(ctx, want, src, n, steps, alpha, rule); err != nil {
		return err
	}
	return checkField(ctx, got, want, heatScale(src))
}

// CheckHeat2D is [CheckHeat] for [Heat2D].
func CheckHeat2D[T Float](ctx context.Context, got, src []T, rows, cols, steps int, alpha T, rule border.Rule) error {
	want := make([]T, len(src))
	if err := Heat2D(ctx, want, src, rows, cols, steps, alpha, rule); err != nil {
		return err
	}
	return checkField(ctx, got, want, heatScale(src))
}

// heatScale looks at src alone: a stable step is a mean, and makes no new extremes.
func heatScale[T Float](src []T) func(int) float64 {
	largest := 0.0
	for _, v := range src {
		if size := math.Abs(float64(v)); size > largest && !math.IsInf(size, 0) {
			largest = size
		}
	}
	return func(int) float64 { return largest }
}
