package arrays

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/dtype"
)

// CheckSum returns an error unless got is the sum of src: exactly for integers,
// within 1e-5 of the sum of the terms' magnitudes for float32, and within 1e-13
// of it for float64.
func CheckSum[S, T Number](ctx context.Context, got S, src []T) error {
	return checkSumOfTerms(ctx, got, src, nil)
}

// CheckDot is [CheckSum] for the products a[i] × b[i].
func CheckDot[S, T Number](ctx context.Context, got S, a, b []T) error {
	return checkSumOfTerms(ctx, got, a, b)
}

func checkSumOfTerms[S, T Number](ctx context.Context, got S, a, b []T) error {
	var want any
	if dtype.Of[T]().IsFloat() {
		starts, err := sumReferences(ctx, a, b)
		whole := starts[len(starts)-1]
		if err != nil || whole.allows(float64(got), sumLimitsOf[T]()) {
			return err
		}
		want = whole.value()
	} else {
		exact, err := sumOfTerms[S](ctx, a, b)
		if err != nil || got == exact {
			return err
		}
		want = exact
	}
	return fmt.Errorf("the result is %v, and should be %v", got, want)
}

// CheckScan is [CheckSum] at every place of a scan.
func CheckScan[T Number](ctx context.Context, got, src []T) error {
	if len(got) != len(src) || !dtype.Of[T]().IsFloat() {
		want := make([]T, len(src))
		if err := Scan(ctx, want, src); err != nil {
			return err
		}
		return Equal(got, want)
	}
	starts, err := sumReferences(ctx, src, nil)
	if err != nil {
		return err
	}
	limits := sumLimitsOf[T]()
	faults, err := reducePieces(ctx, len(src), func(from, to int) error {
		r := starts[from/reducePiece]
		for i := from; i < to; i++ {
			if r.add(float64(src[i])); !r.allows(float64(got[i]), limits) {
				return fmt.Errorf("element %d is %v, and should be %v", i, got[i], r.value())
			}
		}
		return nil
	})
	return cmp.Or(append(faults, err)...)
}

// sumLimits describes sums in one floating-point type.
type sumLimits struct{ tolerance, smallest, largest float64 }

func sumLimitsOf[T Number]() sumLimits {
	if dtype.Of[T]() == dtype.Float32 {
		return sumLimits{1e-5, 0x1p-126, math.MaxFloat32}
	}
	return sumLimits{1e-13, 0x1p-1022, math.MaxFloat64}
}

// A sumReference is a true sum, and what bounds the rounding of a computed one.
type sumReference struct {
	runningSum
	positive, negative float64 // the magnitudes of the terms of each sign
	terms              float64 // how many are not 0
}

func (r *sumReference) add(x float64) {
	r.runningSum = r.plus(x)
	magnitude := math.Abs(x)
	if x > 0 {
		r.positive += magnitude
	} else {
		r.negative += magnitude
	}
	if x != 0 {
		r.terms++
	}
}

// allows reports whether some order of addition could give got.
func (r *sumReference) allows(got float64, limits sumLimits) bool {
	want := r.value()
	if got-got == 0 {
		if math.IsNaN(r.negative) { // a term is NaN
			return false
		}
		// A device may take a term too small to be normal for 0.
		bound := limits.tolerance*r.positive + limits.tolerance*r.negative
		return want-want == 0 && (math.Abs(got-want) <= bound || math.Abs(got-want) <= bound+r.terms*limits.smallest)
	}
	// Whether finite terms overflow on the way depends on their order.
	mayRise := r.positive*(1+limits.tolerance) > limits.largest
	mayFall := r.negative*(1+limits.tolerance) > limits.largest
	if math.IsNaN(got) {
		return math.IsNaN(want) || mayRise && mayFall
	}
	return got == want || want-want == 0 && (got > 0 && mayRise || got < 0 && mayFall)
}

// sumReferences returns the sum before each piece, and then that of them all.
func sumReferences[T Number](ctx context.Context, a, b []T) ([]sumReference, error) {
	pieces, err := reducePieces(ctx, len(a), func(from, to int) (r sumReference) {
		for i := from; i < to; i++ {
			x := float64(a[i])
			if b != nil {
				x = float64(x * float64(b[i]))
			}
			r.add(x)
		}
		return r
	})
	starts := make([]sumReference, len(pieces)+1)
	for i, p := range pieces {
		r := starts[i]
		starts[i+1] = sumReference{r.plus(p.value()), r.positive + p.positive, r.negative + p.negative, r.terms + p.terms}
	}
	return starts, err
}
