package imageops

import (
	"math"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// This file has the weights of the resizing filters, and their Go form.

// lanczosGain bounds the sum of the magnitudes of Lanczos weights.
const lanczosGain = 1.6

// taps aligns the outer edges of the first and last pixels of both sizes.
func (a axis) taps(filter string) graph.Taps {
	if a.in == a.out && a.factor == 1 {
		one := []float32{1}
		return graph.Taps{In: a.stored, Out: a.count, At: func(i int) (int, []float32) { return a.first + i, one }}
	}
	lobes, shape := 1.0, func(x float64) float64 { return 1 - math.Abs(x) }
	if filter == "lanczos" {
		lobes, shape = 3, func(x float64) float64 { return sinc(x) * sinc(x/3) }
	}
	step := a.step()
	stretch := max(step, 1)
	return graph.Taps{In: a.stored, Out: a.count, At: func(i int) (int, []float32) {
		centre := a.edge() + (float64(i)+0.5)*step - 0.5
		first, end := int(math.Floor(centre-lobes*stretch))+1, int(math.Ceil(centre+lobes*stretch))
		weights := make([]float64, end-first)
		for k := range weights {
			// This is (first+k − centre) ÷ stretch. In whole numbers, a weight of 0
			// is exactly that, and lends no colour to a transparent pixel.
			weights[k] = shape(float64(((2*(first+k)+1)*a.factor-2*a.before)*a.out-(2*(a.first+i)+1)*a.in) / float64(2*max(a.in, a.out*a.factor)))
		}
		return first, normalized(weights)
	}}
}

func sinc(x float64) float64 {
	switch {
	case x == 0:
		return 1
	case x == math.Trunc(x):
		return 0 // exactly, which the sine of a rounded multiple of π is not
	default:
		return math.Sin(math.Pi*x) / (math.Pi * x)
	}
}

// resampleOp returns the Go form of resampling along one axis.
func resampleOp(taps graph.Taps, along func(graph.Env, graph.Field, graph.Taps) (graph.Field, error), filter string) *graph.Op {
	op := func(taps graph.Taps) *graph.Op {
		return &graph.Op{Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) { return along(env, in[0], taps) }}
	}
	resample := op(taps)
	if filter == "lanczos" {
		unsigned := taps
		unsigned.At = func(i int) (int, []float32) {
			first, weights := taps.At(i)
			return first, magnitudes(weights)
		}
		resample.Rounding = graph.Rounding{Gain: lanczosGain, Cancels: true, Spread: op(unsigned)}
	}
	return resample
}

func resampleColumns(env graph.Env, src graph.Field, taps graph.Taps) (graph.Field, error) {
	return env.Fill(src.Width, taps.Out, func(y int, row []float32) {
		clear(row)
		first, weights := taps.At(y)
		for start, end := range taps.Stretches(first, len(weights)) {
			sums := row
			if start > 0 {
				sums = make([]float32, len(row))
			}
			for k := start; k < end; k++ {
				if from := first + k; from >= 0 && from+3 <= src.Height && k+3 <= end {
					addThreeScaled(sums, src.Row(from), src.Row(from+1), src.Row(from+2), weights[k], weights[k+1], weights[k+2])
					k += 2
					continue
				}
				if from := env.Border.Index(first+k, src.Height); from >= 0 {
					addScaled(sums, src.Row(from), weights[k])
				}
			}
			if start > 0 {
				addScaled(row, sums, 1)
			}
		}
	})
}

func resampleRows(env graph.Env, src graph.Field, taps graph.Taps) (graph.Field, error) {
	firsts, weights := make([]int, taps.Out), make([][]float32, taps.Out)
	for x := range firsts {
		firsts[x], weights[x] = taps.At(x)
	}
	isLong := taps.IsLong()
	return env.Fill(taps.Out, src.Height, func(y int, row []float32) {
		in := src.Row(y)
		clear(row)
		for x := range row {
			if first := firsts[x]; first >= 0 && first+len(weights[x]) <= len(in) && !isLong {
				row[x] = dot(weights[x], in[first:])
				continue
			}
			for start, end := range taps.Stretches(firsts[x], len(weights[x])) {
				var sum float32
				for k, w := range weights[x][start:end] {
					if from := env.Border.Index(firsts[x]+start+k, len(in)); from >= 0 {
						sum += w * in[from]
					}
				}
				row[x] += sum
			}
		}
	})
}

// dot keeps four sums, so that no addition waits for the one before it.
func dot(weights, samples []float32) float32 {
	var a, b, c, d float32
	for ; len(weights) >= 4 && len(samples) >= 4; weights, samples = weights[4:], samples[4:] {
		a, b, c, d = a+weights[0]*samples[0], b+weights[1]*samples[1], c+weights[2]*samples[2], d+weights[3]*samples[3]
	}
	for k, w := range weights {
		a += w * samples[k]
	}
	return a + b + (c + d)
}
