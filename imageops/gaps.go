package imageops

import (
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/rank"
)

// This file has how window stages pass over cells without data. The chain then puts the
// gaps back into the result of any stage that leaves pixels in their places.

// bridged returns in with the gaps within radius of data filled by the mean of the data
// around them. A window whose weights do not average, such as a gradient's, can read that.
func bridged(in *graph.Node, radius int) *graph.Node {
	if !in.Gaps || radius == 0 {
		return in
	}
	return in.GapsFrom(blur(in, evenWeights(2*radius+1), evenWeights(2*radius+1)))
}

// rankedAmongData is ranked for an image with gaps.
func rankedAmongData(in *graph.Node, op rank.Op, size int) *graph.Node {
	if op != rank.Median {
		return ranked(in.GapsAsExtreme(op == rank.Erode), op, size)
	}
	mend := &graph.Op{
		Whole: func(env graph.Env, planes ...graph.Field) (graph.Field, error) {
			return mendMedian(env, in.Scope, size/2, planes[0], planes[1], planes[2])
		},
		Local: true, RadiusY: size / 2, Rounding: graph.Rounding{Exact: true},
	}
	kernel := graph.Kernel{Name: "gap median", Params: graph.Rank{Window: rank.Window{Op: op, Size: size}, Gap: in.Gap}, AsStored: true}
	return in.Alone(kernel, func(m ...graph.Image) graph.Image {
		out := graph.Image{Alpha: m[1].Alpha}
		for c, samples := range m[0].Colour {
			out.Colour = append(out.Colour, mend.Of(samples, m[1].Colour[c], m[2].Colour[c]))
		}
		return out
	}, ranked(in, op, size), ranked(in.GapMask(), rank.Dilate, size)).As(graph.Selects).Reaching()
}

// mendMedian is the Go form of gapmedian.cl.
func mendMedian(env graph.Env, scope *graph.Scope, radius int, src, plain, near graph.Field) (graph.Field, error) {
	order := rank.Order(scope.Bits)
	return env.Fill(src.Width, src.Height, func(y int, row []float32) {
		copy(row, plain.Row(y))
		var keys []uint32
		for x, v := range src.Row(y) {
			if near.Row(y)[x] == 0 || scope.IsGap(v) {
				continue
			}
			keys = keys[:0]
			for dy := -radius; dy <= radius; dy++ {
				for dx := -radius; dx <= radius; dx++ {
					if v := env.At(src, x+dx, y+dy); !scope.IsGap(v) {
						keys = append(keys, order.Key(v))
					}
				}
			}
			slices.Sort(keys)
			row[x] = order.Value(keys[len(keys)/2])
		}
	})
}
