package host

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Mismatch counts the samples of a result that are too far from the Go form's,
// and locates the first. Got and Want are in the result's own units.
type Mismatch struct {
	Count            int
	X, Y, Z, Channel int
	Got, Want        float64
}

// Compare judges got, which has root's shape, as a result of root on input.
//
// Integer samples may be one level off, and floats 1e-5 of the largest finite
// magnitude on the way to them. A chain that only moves or selects samples must
// be exact. After a stage that magnifies rounding, a sample may also be what an
// input to that stage off by 1e-5 would give.
func Compare(ctx context.Context, root *graph.Node, input *imageops.Image, got *imageops.Image) (Mismatch, error) {
	p, m := lower(root, input), newMachine(ctx, root.Scope)
	// Planes may have two bounds, and the results are kept.
	if err := checkMemory(p, 3, 4*got.NumPixels()*got.Channels); err != nil {
		return Mismatch{}, err
	}
	results, magnitude := make([]estimate, len(p.outputs)), 0.0
	err := evaluate(p, evaluator[estimate]{
		load: func(c channel) (estimate, error) {
			f, err := m.load(c)
			return estimateOf(f), err
		},
		apply:   m.estimate,
		release: func(estimate) {}, // bounds share fields, so they are left to the collector
		result: func(c int, e estimate) error {
			results[c], magnitude = e, max(magnitude, e.magnitude)
			return nil
		},
	})
	if err != nil {
		return Mismatch{}, err
	}
	if root.Bits != 0 {
		return compare(dtype.Cast[uint32](got.Pix), results, math.Float32bits, 0), nil
	}
	slack := max(tolerance*magnitude, 1) // a large integer is no more exact than a float
	switch got.Depth {
	case imageops.Int16:
		return compare(dtype.Cast[int16](got.Pix), results, dtype.Saturate[int16], slack), nil
	case imageops.Int32:
		return compare(dtype.Cast[int32](got.Pix), results, dtype.Saturate[int32], slack), nil
	case imageops.Uint32:
		return compare(dtype.Cast[uint32](got.Pix), results, dtype.Saturate[uint32], slack), nil
	case imageops.Uint8:
		return compare(got.Pix, results, dtype.Round8, 1), nil
	case imageops.Uint16:
		return compare(dtype.Cast[uint16](got.Pix), results, dtype.Round16, 1), nil
	default:
		return compare(dtype.Cast[float32](got.Pix), results, func(v float32) float32 { return v }, tolerance*magnitude), nil
	}
}

func compare[T imageops.Sample](got []T, want []estimate, store func(float32) T, slack float64) (m Mismatch) {
	for i := range want[0].value.Pix {
		for c := range want {
			e, allowed := &want[c], slack
			if e.gain == 0 {
				allowed = 0
			}
			v, low, high := float64(got[i*len(want)+c]), float64(store(e.low.Pix[i])), float64(store(e.high.Pix[i]))
			if v >= low-allowed && v <= high+allowed {
				continue
			}
			expected := float64(store(e.value.Pix[i]))
			if math.IsNaN(v) && (math.IsNaN(expected) || math.IsInf(high-low, 1)) {
				continue
			}
			if m.Count++; m.Count == 1 {
				row := i / e.value.Width
				m.X, m.Y, m.Z, m.Channel, m.Got, m.Want = i%e.value.Width, row%e.value.Height, row/e.value.Height, c, v, expected
			}
		}
	}
	return m
}
