package formula

import (
	"context"
	"fmt"
	"math"
	"reflect"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

// tolerance is a share of the result's largest finite magnitude.
const tolerance = 1e-4

// Verify compares a device's result with that of plain Go. Integers and bools must be equal.
func (f *Formula) Verify(ctx context.Context, got *arrayfile.Array, inputs []Input) error {
	defer trace.Span(ctx, "verify")()
	result, err := f.On(ctx, work.Device{}, inputs)
	if err != nil {
		return err
	}
	want, err := result.Compute(ctx)
	if err != nil {
		return err
	}
	return compare(got.Values, want.Values)
}

func compare(got, want any) error {
	t, a := dtype.Memory(got)
	_, b := dtype.Memory(want)
	var i int
	switch t {
	case dtype.Float32, dtype.Complex64:
		i = firstApart(dtype.Cast[float32](a), dtype.Cast[float32](b)) * 4
	case dtype.Float64:
		i = firstApart(dtype.Cast[float64](a), dtype.Cast[float64](b)) * 8
	default:
		for i < len(a) && a[i] == b[i] {
			i++
		}
	}
	if i == len(a) {
		return nil
	}
	i /= t.Size()
	return fmt.Errorf("element %d is %v, and in plain Go %v", i, reflect.ValueOf(got).Index(i), reflect.ValueOf(want).Index(i))
}

// firstApart returns the index of the first pair that is not within the tolerance, or the length.
func firstApart[T float32 | float64](got, want []T) int {
	scale := 0.0
	for _, v := range want {
		if v-v == 0 {
			scale = max(scale, math.Abs(float64(v)))
		}
	}
	for i := range got {
		a, b := float64(got[i]), float64(want[i])
		if agree := a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= tolerance*scale; !agree {
			return i
		}
	}
	return len(got)
}
