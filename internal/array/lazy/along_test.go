package lazy_test

import (
	"errors"
	"math"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/expr"
	"github.com/clkit-go/clkit/internal/array/lazy"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestCheckedCumsumAndMatmulOverflow(t *testing.T) {
	for _, q := range []*cl.Queue{nil, cltest.Device(t).Queue()} {
		on := lazy.NewDevice(q)
		vector := func(values ...int64) lazy.Array {
			return lazy.From(on, dtype.Int64, dtype.Bytes(values), []int{len(values)})
		}
		last := func(values ...int64) lazy.Array { return vector(values...).CumsumChecked(0).Pick(0, -1) }
		const overflows = 0
		for i, c := range []struct {
			a    lazy.Array
			want int64
		}{
			{last(math.MaxInt64, math.MinInt64, -2), -3},
			{last(math.MaxInt64, 1, 1), overflows},
			{last(math.MinInt64, -1, 0), overflows},
			{lazy.MatmulChecked(vector(1<<31, -1), vector(1<<31, 1)), 1<<62 - 1},
			{lazy.MatmulChecked(vector(1<<32, 0), vector(1<<32, 0)), overflows},
			{lazy.MatmulChecked(vector(1<<32), vector(1<<31)), overflows},
			{lazy.MatmulChecked(vector(1<<32), vector(-1<<31)), math.MinInt64},
			{lazy.MatmulChecked(vector(0, math.MinInt64), vector(0, math.MinInt64)), overflows},
			{lazy.MatmulChecked(vector(1<<31, 1<<31), vector(1<<31, 1<<31)), overflows},
		} {
			got, err := lazy.Values[int64](t.Context(), c.a)
			if c.want == overflows && !errors.Is(err, expr.ErrOverflow) || c.want != overflows && (err != nil || got[0] != c.want) {
				t.Errorf("on %v, case %d: got %v, %v", on, i, got, err)
			}
		}
		on.Close()
	}
}
