package arrayop

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestIntegersNeverWrap(t *testing.T) {
	const top, bottom = math.MaxInt64, math.MinInt64
	devices := []work.Device{{}, {CL: cltest.Device(t)}}
	for _, c := range []struct {
		op, constant string
		in           []any
		want         string
	}{
		{"scan", "", []any{slices.Repeat([]uint8{1}, 1000)}, " 999 1000]"},
		{"scan", "", []any{[]int32{math.MinInt32, -1}}, "int64 [-2147483648 -2147483649]"},
		{"scan", "", []any{[]int64{top, 1, -5}}, "running sum at element 1 does not fit int64"},
		{"add", "55", []any{[]uint8{200, 0}}, "uint8 [255 55]"},
		{"add", "100", []any{[]uint8{200, 0}}, "int32 [300 100]"},
		{"add", "-1", []any{[]uint8{200, 0}}, "int32 [199 -1]"},
		{"add", "-1", []any{[]uint32{math.MaxUint32, 0}}, "int64 [4294967294 -1]"},
		{"add", "-1", []any{[]int64{bottom}}, "does not fit int64"},
		{"add", "", []any{[]int32{math.MaxInt32}, []int32{1}}, "int64 [2147483648]"},
		{"add", "", []any{[]int64{top}, []int64{bottom}}, "int64 [-1]"},
		{"add", "", []any{[]int64{top}, []int64{1}}, "does not fit int64"},
		{"sum", "", []any{[]int64{top, top}}, "18446744073709551614, does not fit int64"},
		{"sum", "", []any{[]int64{top, top, bottom}}, "int64 [9223372036854775806]"},
		{"dot", "", []any{[]uint32{math.MaxUint32}, []uint32{math.MaxUint32}}, "18446744065119617025, does not fit int64"},
		{"dot", "", []any{[]int32{math.MinInt32, math.MinInt32}, []int32{math.MinInt32, math.MinInt32}}, "does not fit int64"},
		{"dot", "", []any{[]int64{top, top, 2}, []int64{top, -top, 3}}, "int64 [6]"},
	} {
		job := Job{Constant: c.constant, Format: "npy"}
		job.Op = c.op
		var in []Operand
		for _, values := range c.in {
			a := &arrayfile.Array{Values: values}
			a.Shape = []int{a.Len()}
			in = append(in, Operand{Array: a})
		}
		for _, dev := range devices {
			var out Outcome
			task, err := job.Plan(in)
			if err == nil {
				out, err = task(t.Context(), dev)
			}
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(out.Array.Type(), " ", out.Array.Values)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("%s of %.60s on %s: got %.100s, want %s", c.op, fmt.Sprint(c.in, c.constant), dev.Name(), got, c.want)
			}
		}
	}
}
