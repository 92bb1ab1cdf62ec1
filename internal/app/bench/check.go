package bench

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// tolerance is how far a float may be off, as a share of the magnitudes behind it.
func tolerance[T arrays.Float]() float64 {
	if dtype.SizeOf[T]() == 8 {
		return 1e-13
	}
	return 1e-5
}

// checkInPieces runs check on pieces of 0…n on all cores, and returns one of its errors.
func checkInPieces(ctx context.Context, n int, check func(from, to int) error) error {
	var fault atomic.Pointer[error]
	err := parallel.For(ctx, n, grain, func(from, to int) {
		if fault.Load() != nil {
			return
		}
		if err := check(from, to); err != nil {
			fault.CompareAndSwap(nil, &err)
		}
	})
	if found := fault.Load(); found != nil {
		return *found
	}
	return err
}

func equalTo[T arrays.Number](want []T) checker[T] {
	return func(ctx context.Context, got []T) error {
		return checkInPieces(ctx, len(want), func(from, to int) error {
			for i := from; i < to; i++ {
				if got[i] != want[i] {
					return fmt.Errorf("element %d is %v, and should be %v", i, got[i], want[i])
				}
			}
			return nil
		})
	}
}

// A run is a stretch of a result, with its true values.
type run struct {
	offset    int
	want      []float64
	magnitude []float64 // that the tolerance is a share of; nil for 1
}

// nearRuns checks the runs closely. Of all other elements it asks only that they
// lie within ± bound, which those left unwritten do not.
func nearRuns[T arrays.Float](runs []run, bound float64) checker[T] {
	return func(ctx context.Context, got []T) error {
		for _, r := range runs {
			for i, want := range r.want {
				allowed := tolerance[T]()
				if r.magnitude != nil {
					allowed *= r.magnitude[i]
				}
				if v := got[r.offset+i]; !(math.Abs(float64(v)-want) <= allowed) {
					return fmt.Errorf("element %d is %v, and should be within %.2g of %v", r.offset+i, v, allowed, want)
				}
			}
		}
		return checkInPieces(ctx, len(got), func(from, to int) error {
			for i := from; i < to; i++ {
				if !(math.Abs(float64(got[i])) <= bound) {
					return fmt.Errorf("element %d is %v, and cannot be past ±%v", i, got[i], bound)
				}
			}
			return nil
		})
	}
}

// heatBands checks three bands of rows, at the top, middle and bottom, against
// the Go form in float64. Heat moves a row a step, so a band needs only that
// many rows on either side. The field is within [0, 1).
func heatBands[T arrays.Float](ctx context.Context, field []T, s WorkloadSpec) (checker[T], error) {
	height := min(s.Rows, checkedRows)
	var runs []run
	for _, top := range []int{0, (s.Rows - height) / 2, s.Rows - height} {
		from, to := max(top-s.Steps-1, 0), min(top+height+s.Steps+1, s.Rows)
		before, after := make([]float64, (to-from)*s.Cols), make([]float64, (to-from)*s.Cols)
		for i, v := range field[from*s.Cols : to*s.Cols] {
			before[i] = float64(v)
		}
		if err := arrays.Heat2D(ctx, after, before, to-from, s.Cols, s.Steps, float64(T(s.Alpha)), border.ForArrays[s.Border]); err != nil {
			return nil, err
		}
		runs = append(runs, run{offset: top * s.Cols, want: after[(top-from)*s.Cols:][:height*s.Cols]})
	}
	return nearRuns[T](runs, 1+tolerance[T]()), nil
}

// productRows checks 64 rows, evenly spread from the first to the last, against
// sums in float64. The elements of a and b are within ±1.
func productRows[U arrays.Float, T any](ctx context.Context, a, b []T, m, k, n int, widen func(T) float64) (checker[U], error) {
	runs := make([]run, min(m, 64))
	left := make([]float64, k*len(runs)) // those rows of a, transposed
	for r := range runs {
		row := r * (m - 1) / max(len(runs)-1, 1)
		runs[r] = run{offset: row * n, want: make([]float64, n), magnitude: make([]float64, n)}
		for p, v := range a[row*k:][:k] {
			left[p*len(runs)+r] = widen(v)
		}
	}
	err := parallel.For(ctx, n, 128, func(from, to int) {
		right := make([]float64, to-from)
		for p := range k {
			for c, v := range b[p*n+from : p*n+to] {
				right[c] = widen(v)
			}
			for r, x := range left[p*len(runs):][:len(runs)] {
				want, magnitude := runs[r].want[from:][:len(right)], runs[r].magnitude[from:][:len(right)]
				for c, y := range right {
					want[c] += x * y
					magnitude[c] += math.Abs(x * y)
				}
			}
		}
	})
	return nearRuns[U](runs, float64(k)), err
}
