package imageops

import (
	_ "embed"
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// This file has what the linear filters share.

//go:embed linear.cl
var linearSource string

// weightedSum returns the op that lays width × height weights over each
// sample's neighbourhood and sums the products.
func weightedSum(width, height int, weights []float32) *graph.Op {
	op := &graph.Op{
		Func: graph.Func{Name: "stage_weighted_sum", Source: linearSource},
		Args: weights, Window: true, Counted: true, RadiusX: width / 2, RadiusY: height / 2,
		Row: func(dst []float32, rows [][]float32) {
			clear(dst)
			at, k := func(k int) []float32 { return rows[k/width][k%width:] }, 0
			for ; k+3 <= len(weights); k += 3 {
				addThreeScaled(dst, at(k), at(k+1), at(k+2), weights[k], weights[k+1], weights[k+2])
			}
			for ; k < len(weights); k++ {
				addScaled(dst, at(k), weights[k])
			}
		},
		Rounding: graph.Rounding{Gain: sumOfMagnitudes(weights)},
	}
	if slices.Min(weights) < 0 {
		op.Rounding.Cancels = true
		op.Rounding.Spread = weightedSum(width, height, magnitudes(weights))
	}
	return op
}

// addScaled adds w × src to dst.
func addScaled(dst, src []float32, w float32) {
	src = src[:len(dst)]
	for x, v := range src {
		dst[x] += w * v
	}
}

// addThreeScaled is addScaled three times over, with one trip through dst.
func addThreeScaled(dst, a, b, c []float32, u, v, w float32) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	for x := range dst {
		dst[x] = dst[x] + u*a[x] + v*b[x] + w*c[x]
	}
}

func magnitudes(weights []float32) []float32 {
	out := make([]float32, len(weights))
	for k, w := range weights {
		out[k] = float32(math.Abs(float64(w)))
	}
	return out
}

func sumOfMagnitudes(weights []float32) (sum float64) {
	for _, w := range weights {
		sum += math.Abs(float64(w))
	}
	return sum
}

// normalized returns the weights scaled to sum to 1.
func normalized(weights []float64) []float32 {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	out := make([]float32, len(weights))
	for k, w := range weights {
		out[k] = float32(w / sum)
	}
	return out
}

const faintestAlpha = 1e-30 // as in linear.cl

var (
	weightOp = &graph.Op{
		Func: graph.Func{Name: "stage_weight", Source: linearSource},
		Row:  eachPair(func(colour, alpha float32) float32 { return colour * alpha }),
	}
	unweightOp = &graph.Op{
		Func: graph.Func{Name: "stage_unweight", Source: linearSource},
		Row: eachPair(func(weighted, alpha float32) float32 {
			if alpha > faintestAlpha {
				return weighted * (1 / alpha)
			}
			return 0
		}),
		Rounding: graph.Rounding{
			Averages: true,
			Pole:     func(low, high []float32) bool { return low[1] <= faintestAlpha && high[1] > faintestAlpha },
		},
	}
)

// weightedByAlpha returns the arithmetic of a filter, given as ops whose
// weights sum to 1, that weights colour by alpha and filters alpha.
func weightedByAlpha(filter ...*graph.Op) func(...graph.Image) graph.Image {
	return func(in ...graph.Image) graph.Image {
		m := in[0]
		if m.Alpha == nil || m.Alpha == graph.Opaque {
			return m.MapAll(filter...)
		}
		m = m.MapColour(weightOp, m.Alpha).MapAll(filter...)
		return m.MapColour(unweightOp, m.Alpha)
	}
}

// blur returns the node that applies the weights, which are symmetric and sum to 1, along the rows
// and along the columns. In a volume it then applies deep along z.
func blur(in *graph.Node, weights, deep []float32) *graph.Node {
	n := len(weights)
	inSlices := func(in *graph.Node, planes func(...graph.Image) graph.Image, weighted bool) *graph.Node {
		out := in.Then(planes)
		out.Kernel = resampling(sliding(in.Width, weights), sliding(in.Height, weights), weighted)
		return out.As(graph.Averages).Reaching()
	}
	return in.Averaged(0, func(in *graph.Node, _ bool) *graph.Node {
		filter := []*graph.Op{weightedSum(n, 1, weights), weightedSum(1, n, weights)}
		filter[0].Mean = n > 1 // a single weight leaves samples exactly as they are
		if in.Span.Peak() < 1e15 {
			filter[0].Func.Name, filter[1].Func.Name = "stage_mirrored_sum", "stage_mirrored_sum"
		}
		if !in.IsVolume() || len(deep) == 1 {
			return inSlices(in, weightedByAlpha(filter...), true)
		}
		flat := inSlices(byAlpha(in, weightOp), everyPlane(filter...), false)
		return byAlpha(flat.AlongZ(weightedSum(1, len(deep), deep)).As(graph.Averages).Reaching(), unweightOp)
	})
}

// byAlpha returns the node that applies op to each colour and alpha, if there is alpha.
func byAlpha(in *graph.Node, op *graph.Op) *graph.Node {
	if !in.Alpha {
		return in
	}
	return in.Then(func(m ...graph.Image) graph.Image {
		if m[0].Alpha == graph.Opaque {
			return m[0]
		}
		return m[0].MapColour(op, m[0].Alpha)
	}).As(graph.Averages).Reaching()
}

// evenWeights returns the weights of a plain mean.
func evenWeights(size int) []float32 { return normalized(slices.Repeat([]float64{1}, size)) }

func resampling(x, y graph.Taps, weighted bool) *graph.Kernel {
	return &graph.Kernel{Name: "resample", Params: graph.Resample{X: x, Y: y, Weighted: weighted}}
}

// sliding returns the taps that centre the weights on each of n positions.
func sliding(n int, weights []float32) graph.Taps {
	return graph.Taps{
		In: n, Out: n, Sliding: true,
		At: func(i int) (int, []float32) { return i - len(weights)/2, weights },
	}
}
