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

// factor declares a parameter that takes any reasonable number.
func factor(name string, fallback float64, help string) stage.Param {
	return stage.Param{Name: name, Min: -largestLevel, Max: largestLevel, Default: fallback, Help: help}
}

// level declares a parameter that is in the samples' own units, or in counts.
func level(name string, fallback float64, help string) stage.Param {
	p := factor(name, fallback, help)
	p.Type = stage.Level
	return p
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
	out.Span = spanOf(op, ends(in.Span))
	return out
}

func ends(s graph.Span) []float32 { return []float32{float32(s.Low), float32(s.High)} }

// spanOf returns the span of what op gives on the extreme inputs.
func spanOf(op *graph.Op, extremes ...[]float32) graph.Span {
	results := make([]float32, len(extremes[0]))
	op.Row(results, extremes)
	span := graph.Span{Low: math.Inf(1), High: math.Inf(-1)}
	for _, v := range results {
		span = span.With(float64(v))
	}
	return span
}

// symmetric returns the span of a sum of samples whose weights have either sign, and
// magnitudes that add up to gain.
func symmetric(s graph.Span, gain float64) graph.Span {
	return graph.Span{}.With(-s.Peak()*gain, s.Peak()*gain)
}

// asFractions notes that a node's samples mean 0…1, whatever its input's did.
func asFractions(n *graph.Node) *graph.Node {
	n.Units = graph.Fraction
	return n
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
