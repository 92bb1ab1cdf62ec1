package imageops

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// This file has what the declarations of point stages share.

// largestLevel bounds levels, gains and offsets. It leaves room for images
// that hold unscaled 32-bit integers.
const largestLevel = 1e12

// steep is the gain of an op with a step or a pole.
var steep = math.Inf(1)

// level declares a parameter that takes any reasonable number.
func level(name string, fallback float64, help string) stage.Param {
	return stage.Param{Name: name, Min: -largestLevel, Max: largestLevel, Default: fallback, Help: help}
}

// eachSample makes a point op's Go form from a function of one sample.
func eachSample(f func(v float32) float32) func(dst []float32, in [][]float32) {
	return func(dst []float32, in [][]float32) {
		for x, v := range in[0] {
			dst[x] = f(v)
		}
	}
}

// eachPair makes a point op's Go form from a function of two samples.
func eachPair(f func(a, b float32) float32) func(dst []float32, in [][]float32) {
	return func(dst []float32, in [][]float32) {
		b := in[1]
		for x, a := range in[0] {
			dst[x] = f(a, b[x])
		}
	}
}

// pointwise returns the node that applies a monotonic op to each colour sample.
func pointwise(in *graph.Node, op *graph.Op) *graph.Node {
	out := in.Then(func(m ...graph.Image) graph.Image { return m[0].MapColour(op) })
	p := float32(in.Peak)
	out.Peak = peakOf(op, []float32{-p, p})
	return out
}

// peakOf returns the largest magnitude that op gives on the extreme inputs, and
// no less than the 1 of alpha.
func peakOf(op *graph.Op, extremes ...[]float32) float64 {
	results := make([]float32, len(extremes[0]))
	op.Row(results, extremes)
	peak := 1.0
	for _, v := range results {
		if math.IsNaN(float64(v)) {
			return math.Inf(1)
		}
		peak = max(peak, math.Abs(float64(v)))
	}
	return peak
}

// fma returns a × b + c without rounding the product, as OpenCL's fma does.
func fma(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }

// fmin and fmax are OpenCL's: where one argument is NaN they return the other.
func fmin(a, b float32) float32 {
	if b < a || math.IsNaN(float64(a)) {
		return b
	}
	return a
}

func fmax(a, b float32) float32 { return -fmin(-a, -b) }
